"""The released afk, taken from git and run in a home in place of the current one."""

import re
import subprocess
from contextlib import contextmanager
from html import unescape
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from afk import paths
from afk.sandbox.mail_app import new_mail
from afk.sandbox.smtp import text_of

COMMIT = "2882fea"
REPOSITORY = Path(__file__).parents[2]


class Released:
    def __init__(self, folder):
        command = ["git", "-C", REPOSITORY, "archive", COMMIT, "src", "commands"]
        archive = subprocess.run(command, capture_output=True)
        assert archive.stdout, f"these tests need the whole git history: {archive.stderr.decode()}"
        subprocess.run(["tar", "-xC", folder], input=archive.stdout, check=True)
        self.package = folder / "src/afk"

    @contextmanager
    def commands(self, home):
        """Inside, the home's `afk` is the released one."""
        home.env["PYTHONPATH"] = str(self.package.parent)
        try:
            yield
        finally:
            del home.env["PYTHONPATH"]

    @contextmanager
    def daemon(self, home):
        """The same with its daemon running. No plugin revives that afterwards."""
        with self.commands(home):
            home.start()
            assert home.status()["daemon"]["package"] == str(self.package)
            yield
            assert home.afk("stop").returncode == 0
            home.process.wait(10)


def start_current(home):
    home.start()
    assert home.status()["daemon"]["package"] == str(paths.PACKAGE)


def tap(home, mail, label):
    """Sends what the mail's button writes: a new mail, in no thread. Gives the UID."""
    buttons = re.findall(r'<a href="(mailto:.*?)"(.*?)</a>', text_of(mail, "html"))
    [link] = [urlsplit(unescape(href)) for href, face in buttons if f">{label}<" in face]
    fields = dict(parse_qsl(link.query))
    written = new_mail(fields["subject"], fields["body"], mail["To"], To=unquote(link.path))
    return home.imap.deliver(written.as_bytes())
