"""A home whose daemon is driven over its own protocol, with no opencode."""

import hmac
import imaplib
import json
import resource
import time
from pathlib import Path

from afk.sandbox.home import Home
from afk.sandbox.imap import USER
from afk.sandbox.mail_app import new_mail, reply_to
from afk.sandbox.processes import wait_for
from tests.support.forked import ForkedDaemon
from tests.support.listener import Listener

SESSION = "ses_abc123XYZ"
SHOP = "/nowhere/shop"


class Bench(Home):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.configure(tuning={"backoffInitialMs": 20, "autoIdleDelayMs": 100})
        self.listeners, self._this_checkout = [], self.command

    def spawn_daemon(self):
        is_another_afk = self.command != self._this_checkout or "PYTHONPATH" in self.env
        return super().spawn_daemon() if is_another_afk else ForkedDaemon(self.env)

    def listen(self, directory=None, name=""):
        self.listeners.append(listener := Listener(self, directory, name))
        return listener

    def client(self, directory=SHOP, *sessions, name=""):
        client = self.listen(directory, name)
        client.report(*(client.session(session) for session in sessions))
        return client

    def switch(self, mode):
        self.call("POST", "/mode", {"mode": mode})

    def flags(self, uid):
        with self.imap.session() as client:
            client.select("INBOX", readonly=True)
            _, [answer, *_] = client.uid("FETCH", str(uid), "(FLAGS)")
        return {flag.decode() for flag in imaplib.ParseFlags(answer)} - {"\\Recent"}

    def token(self, session=SESSION, n=None):
        """Signed here, from the contract, and not by the code under test."""
        signed = f"{session}.{n}" if n else session
        signature = hmac.new(self.secret.encode(), signed.encode(), "sha256").hexdigest()[:32]
        return f"[omo:{signed}.{signature}]"

    def mail(self, text, session=SESSION, **headers):
        return new_mail(f"Re: {self.token(session)} hello", text, USER, **headers).as_bytes()

    def write(self, text, session=SESSION, **headers):
        """Mails a session with the original's token. Gives the UID."""
        return self.imap.deliver(self.mail(text, session, **headers))

    def reply(self, mail, text, **headers):
        return self.imap.deliver(reply_to(mail, text, **headers).as_bytes())

    def ask(self, client, subject="Which one?", session=SESSION, **more):
        self.switch("on")
        arguments = {"subject": subject, "question": "A or B?"} | more
        result = client.tool(client.session(session), "request_decision", **arguments)
        assert result.startswith("Decision requested"), result
        return self.smtp.mails[-1]

    def stored(self, name):
        path = self.state_dir / name
        return json.loads(path.read_text()) if path.exists() else None

    def settle(self, uid=0):
        """Until that mail has been dealt with, and every mail that it caused has gone out."""
        wait_for(
            lambda: (self.stored("last-uid.json") or {}).get("lastUid", -1) >= uid, "the cursor"
        )
        wait_for(lambda: not self.status()["outbox"]["queued"], "the outbox")

    def waiting(self):
        return [entry["body"] for entry in self.call("GET", "/pending")["pending"]]

    def refusals(self):
        return {refused["gate"]: refused for refused in self.status()["refused"]}

    def limit_files(self, size):
        """Stands in for a full disk. Linux only, as is `memory_mib`."""
        resource.prlimit(self.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    def memory_mib(self, field):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0]) / 1024

    def log(self):
        return (self.state_dir / "afk.log").read_text()

    def close(self):
        for listener in self.listeners:
            listener.close()
        super().close()


def ago(seconds):
    return int((time.time() - seconds) * 1000)


def other_mail(size=100):
    return new_mail("Lunch?", "words\n" * (size // 7 + 1), "friend@example.org").as_bytes()
