"""What the owner does in any mail app."""

from contextlib import ExitStack, contextmanager

from afk.sandbox.processes import wait_for

NAME = "Sam Lee"
SIGNATURE = f"{NAME}\nPlatform team, Example Ltd\n+1 555 0100"


class App(ExitStack):
    """Each has `reply(mail, words, where, after)`, `tap(mail, label)` and `sign(signature)`."""

    def __init__(self, home, folder):
        super().__init__()
        self.home, self.folder = home, folder
        folder.mkdir()

    def open(self):
        """Starts what must keep running."""

    def find(self, mail):
        """Its place in the inbox, and its UID."""
        query = ("HEADER", "Message-ID", f'"{mail["Message-ID"]}"')
        with self.home.imap.session() as client:
            client.select("INBOX", readonly=True)
            return int(client.search(None, *query)[1][0]), int(client.uid("SEARCH", *query)[1][0])

    @contextmanager
    def sending(self):
        """Waits until the app's mail is out, and afk has dealt with it."""
        before = len(self.home.smtp.mails)
        yield
        [sent] = wait_for(
            lambda: [mail for mail in self.home.smtp.mails[before:] if NAME in mail["From"]],
            "the app's mail",
        )
        assert (sent["Cc"], sent["Bcc"]) == (None, None)
        afk = self.home.config.get("email") or self.home.config["smtp"]["user"]
        assert [to.addr_spec for to in sent["To"].addresses] == [afk]
        self.home.settle(self.find(sent)[1])
