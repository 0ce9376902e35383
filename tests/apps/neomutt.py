"""neomutt in tmux, on the sandbox's servers."""

import shlex
import sys
from contextlib import closing
from html.parser import HTMLParser

from afk.sandbox.imap import PASSWORD, USER
from afk.sandbox.smtp import text_of
from tests.apps import draft
from tests.apps.app import NAME, App
from tests.support.terminal import Terminal

CONFIG = """
set from="{name} <{address}>" hostname=example.test reply_self=yes
set folder=imap://127.0.0.1:{imap}/ spoolfile=+INBOX imap_user={user} imap_pass={password}
set imap_authenticators=login smtp_url=smtp://127.0.0.1:{smtp} ssl_force_tls=no ssl_starttls=no
set sort=mailbox-order copy=no postponed="" sleep_time=0 tmpdir={folder}
set fast_reply=yes include=yes autoedit=yes abort_unmodified=no
set signature="{signature}" editor="{editor}"
"""


class Links(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found, self._target = [], None  # (a piece of a link's text, its target)
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        if tag == "a":
            self._target = dict(attributes)["href"]

    def handle_endtag(self, tag):
        if tag == "a":
            self._target = None

    def handle_data(self, text):
        if self._target:
            self.found.append((text.strip(), self._target))


class Neomutt(App):
    _signature = ""

    def sign(self, signature):
        self._signature = self.folder / "signature"
        self._signature.write_text(f"{signature}\n")

    def reply(self, mail, words, where="above", after=""):
        editor = shlex.join([sys.executable, draft.__file__, words, where, after])
        self._send(editor, "-e", f"push <jump>{self.find(mail)[0]}<enter><reply>")

    def tap(self, mail, label):
        """neomutt shows no buttons: a browser hands it the link."""
        [link] = [to for text, to in Links(text_of(mail, "html")).found if text == label]
        self._send("true", link)

    def _send(self, editor, *arguments):
        home, config = self.home, self.folder / "neomuttrc"
        ports = {"imap": home.imap.port, "smtp": home.smtp.port}
        owner = {"name": NAME, "address": USER, "user": home.imap.user, "password": PASSWORD}
        files = {"folder": self.folder, "signature": self._signature, "editor": editor}
        config.write_text(CONFIG.format(**ports, **owner, **files))
        command = ["neomutt", "-n", "-F", config, *arguments]
        with closing(Terminal(command, self.folder, home.env)) as terminal, self.sending():
            terminal.shows("y:Send")
            terminal.press("y")
