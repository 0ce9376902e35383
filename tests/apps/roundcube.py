"""Debian's Roundcube under PHP's own web server, in a browser, on the sandbox's servers."""

import json
import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from afk.sandbox.imap import PASSWORD, USER
from afk.sandbox.processes import end, free_port, is_listening, wait_for
from tests.apps.app import NAME, App
from tests.apps.draft import typed_into

CONFIG = "<?php $config = json_decode(file_get_contents(__DIR__ . '/config.json'), true);"
# A link's body opens in the plain editor, whatever the setting.
READY = """window.rcmail?.commands.send && !rcmail.busy &&
    ($("[name=_is_html]").val() != 1 || window.tinymce?.activeEditor?.initialized)"""
CARET_TO_THE_END = """element => {
    const editor = parent.tinymce.activeEditor;
    editor.focus();
    editor.selection.select(element, true);
    editor.selection.collapse(false);
}"""


class Roundcube(App):
    def __init__(self, home, folder, browser, html):
        super().__init__(home, folder)
        self._browser, self._html, self._port = browser, html, free_port()

    def open(self):
        self._configure()
        server = subprocess.Popen(
            ["php", "-S", f"127.0.0.1:{self._port}", "-t", "/var/lib/roundcube/public_html"],
            env=self.home.env
            | {"ROUNDCUBE_CONFIG_DIR": str(self.folder), "PHP_CLI_SERVER_WORKERS": "3"},
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self.callback(end, server)
        wait_for(lambda: is_listening(self._port), "PHP")
        self._page = self._browser.new_page(base_url=f"http://127.0.0.1:{self._port}")
        self.callback(self._page.close)
        self._page.set_default_timeout(20_000)
        self._log_in()
        self._set_identity("name", NAME)
        self._set_identity("email", USER)

    def _configure(self):
        for name in ("defaults.inc.php", "mimetypes.php"):
            (self.folder / name).symlink_to(Path("/etc/roundcube", name))
        config = {
            "db_dsnw": f"sqlite:///{self.folder}/roundcube.db",
            "imap_host": f"127.0.0.1:{self.home.imap.port}",
            "smtp_host": f"127.0.0.1:{self.home.smtp.port}",
            "des_key": "twenty-four-characters!!",
            "temp_dir": str(self.folder),
            "log_dir": str(self.folder),
            "sent_mbox": "",
            "htmleditor": int(self._html),
            "reply_mode": 1,  # the caret and the signature are above the quote
        }
        (self.folder / "config.json").write_text(json.dumps(config))
        (self.folder / "config.inc.php").write_text(CONFIG)

    def _log_in(self):
        """With no pages drawn, which is quicker."""
        token = re.search(r'name="_token" value="(\w+)"', self._page.request.get("/").text())[1]
        form = {"_token": token, "_user": self.home.imap.user, "_pass": PASSWORD}
        self._page.request.post("/?_task=login&_action=login", form=form)

    def _set_identity(self, column, value):
        with closing(sqlite3.connect(self.folder / "roundcube.db")) as database, database:
            assert database.execute(f"UPDATE identities SET {column} = ?", [value]).rowcount

    def sign(self, signature):
        self._set_identity("signature", signature)

    def reply(self, mail, words, where="above", after=""):
        self._page.goto(f"/?_task=mail&_action=compose&_mbox=INBOX&_reply_uid={self.find(mail)[1]}")
        self._wait_for_the_editor()
        if self._html:
            self._type_html(words, where, after)
        else:
            box = self._page.locator("#composebody")
            box.fill(typed_into(box.input_value(), words, where, after))
        self._send()

    def _type_html(self, words, where, after):
        body, keys = (
            self._page.frame_locator("#composebody_ifr").locator("body"),
            self._page.keyboard,
        )
        if where == "inside":
            body.get_by_text(after).last.evaluate(CARET_TO_THE_END)
            keys.press("Enter")
        elif where == "below":  # in a paragraph of its own, as after leaving the quote
            new_paragraph = "body => body.insertAdjacentHTML('beforeend', '<p><br></p>')"
            body.evaluate(new_paragraph)
            body.locator("p").last.click()
        else:
            body.locator("p").first.click()
        keys.insert_text(words)

    def tap(self, mail, label):
        page = self._page
        page.goto(f"/?_task=mail&_action=show&_mbox=INBOX&_uid={self.find(mail)[1]}")
        page.locator("#messagebody a").filter(has=page.get_by_text(label, exact=True)).click()
        page.locator("#mailto-menu a.compose").dispatch_event("click")
        page.wait_for_url(re.compile("_action=compose"))
        self._wait_for_the_editor()
        self._send()

    def _wait_for_the_editor(self):
        self._page.wait_for_function(READY)

    def _send(self):
        with self.sending():
            self._page.locator("button.send").click()
            self._page.wait_for_url(lambda url: "_action=compose" not in url, wait_until="commit")
