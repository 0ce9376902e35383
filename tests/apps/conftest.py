import shutil
from contextlib import closing

import pytest
from playwright.sync_api import sync_playwright

from afk.sandbox.smtp import SmtpServer
from tests.apps.neomutt import Neomutt
from tests.apps.roundcube import Roundcube
from tests.support.bench import SESSION, SHOP

ONLY_LOOPBACK = [
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


class Provider(SmtpServer):
    """Delivers me+tag@ to me@, and keeps each mail in a file, to look at after a failure."""

    def __init__(self, mailbox, folder):
        super().__init__(mailbox)
        self._folder = folder

    async def handle_DATA(self, server, session, envelope):
        (self._folder / f"{len(self.attempts)}.eml").write_bytes(envelope.original_content)
        envelope.rcpt_tos = [to.replace("+afk@", "@") for to in envelope.rcpt_tos]
        return await super().handle_DATA(server, session, envelope)


@pytest.fixture
def smtp(imap, tmp_path):
    with closing(Provider(imap, tmp_path)) as server:
        yield server


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        # With no Chromium on the PATH, it is the one from `playwright install`.
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=ONLY_LOOPBACK
        )


@pytest.fixture(params=["roundcube-plain", "roundcube-html", "neomutt"])
def app(request, home, tmp_path):
    if request.param == "neomutt":
        app = Neomutt(home, tmp_path / "app")
    else:
        is_html = request.param == "roundcube-html"
        app = Roundcube(home, tmp_path / "app", request.getfixturevalue("browser"), is_html)
    with app:
        app.open()
        yield app


@pytest.fixture
def client(daemon):
    daemon.switch("on")
    return daemon.client(SHOP, SESSION)
