"""The installed daemon on Dovecot, behind a proxy that adds a round trip."""

import socket
import ssl
import statistics
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from afk.mail.token import sign
from afk.sandbox.imap import PASSWORD, USER
from afk.sandbox.mail_app import new_mail
from afk.sandbox.processes import wait_for
from afk.sandbox.smtp import SmtpServer
from tests.support.bench import Bench
from tests.support.listener import Listener
from tests.support.proxy import Distance, Proxy
from tests.support.tls import certificate

ROUND_TRIP_S = 0.05
REPORT = "## Done\n\n- Moved `orders` to **SQLite**\n\n```diff\n-old\n+new\n```\n\n"
SESSION = "ses_benchmark"
PHONE = "phone@example.test"


def install(folder):
    """The command of a user's install: no demo servers, and not the checkout."""
    venv, checkout = Path(folder, "venv"), Path(__file__).parents[1]
    subprocess.run(["uv", "venv", "-q", venv], check=True)
    options = ["-q", "--compile-bytecode", "--reinstall-package", "opencode-afk", "--python", venv]
    subprocess.run(["uv", "pip", "install", *options, checkout], check=True)
    return [str(venv / "bin/afk")]


class Rig(ExitStack):
    """With `tls`, both servers are as a provider's: encrypted, and SMTP as far away as IMAP."""

    def __init__(self, dovecot, command, tls=False):
        super().__init__()
        root = Path(self.enter_context(tempfile.TemporaryDirectory()))
        context, self.ca_file = certificate(root) if tls else (None, None)
        self.mailbox = dovecot.mailbox()
        with self.mailbox.session() as client:
            for folder in ("Junk", "Archive"):  # which afk watches too
                client.create(folder)
        self.proxy = self.enter_context(closing(Proxy(self.mailbox.port, ROUND_TRIP_S, context)))
        self.smtp = self.enter_context(closing(SmtpServer(self.mailbox, context)))
        imap, smtp = {"port": self.proxy.port, "secure": tls}, {"secure": tls}
        if tls:
            self.smtp_proxy = self.enter_context(closing(Distance(self.smtp.port, ROUND_TRIP_S)))
            smtp["port"] = self.smtp_proxy.port
        self.home = self.enter_context(closing(Bench(root, self.mailbox, self.smtp)))
        self.home.command, self.home.config["tuning"] = command, {}  # the defaults
        self.home.configure(imap=imap, smtp=smtp, caFile=self.ca_file, recipient=PHONE)

    def trust(self):
        """The TLS context of a client."""
        return ssl.create_default_context(cafile=self.ca_file)

    def listen(self, directory=None):
        return self.enter_context(closing(Listener(self.home, directory)))

    def reply(self, text="Use SQLite.", session=SESSION):
        return new_mail(f"Re: {sign(self.home.secret, session, None)}", text, USER).as_bytes()

    def wait_until_idle(self):
        def is_idle():
            before = len(self.proxy.commands)
            time.sleep(3 * ROUND_TRIP_S)
            return len(self.proxy.commands) == before and self.proxy.commands[-1].endswith(
                b"IDLE\r\n"
            )

        wait_for(is_idle, timeout=300)


class Floor:
    """The least that IMAP allows: a bare socket that answers a push with DONE and one FETCH."""

    def __init__(self, rig):
        self._socket = socket.create_connection(("127.0.0.1", rig.proxy.port))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if rig.ca_file:
            self._socket = rig.trust().wrap_socket(self._socket, server_hostname="127.0.0.1")
        self._lines = self._socket.makefile("rb")
        self._next = 1
        self._say(f"a LOGIN {rig.mailbox.user} {PASSWORD}", b"a OK")
        self._say("b SELECT INBOX", b"b OK")
        self._say("c IDLE", b"+ ")

    def _say(self, command, until):
        self._socket.sendall(f"{command}\r\n".encode() if command else b"")
        while until not in self._lines.readline():
            pass

    def fetch_next(self):
        """When the mail was here."""
        self._say("", b" EXISTS")
        self._say(f"DONE\r\nd UID FETCH {self._next} (BODY.PEEK[])", b"d OK ")
        self._next += 1
        fetched = time.monotonic()
        self._socket.sendall(b"c IDLE\r\n")
        return fetched


def unrelated(size):
    mail = new_mail("Holiday photos", "", "friend@example.org")
    return mail.as_bytes() + (b"x" * 76 + b"\r\n") * (size // 78)


def timed(action):
    started = time.monotonic()
    action()
    return time.monotonic() - started


def median_ms(seconds):
    return 1000 * statistics.median(seconds)


def against_floor(ms, least):
    return f"{ms / least:.2f} × floor ({ms:.0f} ms against {least:.0f})"


def show(work, result):
    print(f"| {work} | {result} |", flush=True)
