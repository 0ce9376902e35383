"""The relay in this process, with real state, a clock that can be moved, and no servers."""

import asyncio
import json
import os
import tempfile
from contextlib import ExitStack
from email import message_from_bytes, policy
from unittest import mock

from afk import clock, paths
from afk.config import Settings
from afk.mail.compose import compose
from afk.mail.imap_syntax import Fetched, Mailbox
from afk.protocol import Hello, Report
from afk.relay import letters
from afk.relay.clients import Stream
from afk.relay.relay import Relay
from afk.sandbox.imap import USER
from afk.sandbox.mail_app import reply_to
from afk.store.records import Ask
from afk.store.state import State
from tests.support.bench import SESSION, SHOP


class Desk(ExitStack):
    def __init__(self, **config):
        super().__init__()
        folder = self.enter_context(tempfile.TemporaryDirectory())
        env = {"XDG_STATE_HOME": folder, "OPENCODE_CONFIG_DIR": folder}
        self.enter_context(mock.patch.dict(os.environ, env))
        self.now, self.uid, self.events = clock.now(), 0, []
        self.enter_context(mock.patch.object(clock, "now", lambda: self.now))
        server = {"host": "127.0.0.1", "port": 1}
        login = {"email": USER, "password": "unused", "imap": server, "smtp": server}
        paths.config_file().write_text(json.dumps(login | config))
        self.state = State()
        self.callback(self.state.close)
        self.relay = Relay(self.state, Settings())
        self.relay.inbox.resume(Mailbox("account", "1", 0, True))
        self.relay.mode.switch("on")
        self.stream = self.connect()

    def connect(self, name="client", directory=SHOP):
        hello = Hello(instance_id=name, directory=directory)
        self.relay.join(stream := Stream(hello, lambda *event: self.events.append(event)))
        self.relay.report(Report(instance_id=name, sessions=[]))
        return stream

    def report(self, activity="working", client="client", **more):
        session = {"id": SESSION, "directory": SHOP, "activity": activity, "since": self.now} | more
        self.relay.report(Report(instance_id=client, sessions=[session]))

    def mails(self, after=0):
        """What is sent now, once that much time has passed."""
        self.now += after
        self.relay.review()
        assert not self.relay.problem
        outbox, mails = self.relay.outbox, []
        for key in outbox.queued():
            if prepared := asyncio.run(outbox.prepare(key, self.relay.settings.config)):
                mails.append(message_from_bytes(compose(*prepared), policy=policy.default))
                outbox.went(key)
        return mails

    def decision(self, subject="Which one?", question="A or B?", context="", options=(), advice=""):
        letter = letters.decision(
            self.relay.text, subject, question, context, list(options), advice
        )
        ask = Ask(key="", session_id=SESSION, kind="decision", options=list(options))
        self.relay.outbox.ask(letter, ask)
        return self.mails()[-1]

    def receive(self, mail, arrived=None):
        raw = mail if isinstance(mail, bytes) else mail.as_bytes()
        self.uid += 1
        self.relay.inbox.take([Fetched(self.uid, len(raw), arrived or self.now, raw, True)])

    def reply(self, mail, text, **headers):
        self.receive(reply_to(mail, text, **headers))

    @property
    def deliveries(self):
        return [entry.delivery for entry in self.state.backlog.pending.find()]

    @property
    def bodies(self):
        return [delivery.body for delivery in self.deliveries]

    @property
    def offers(self):
        return [data for event, data in self.events if event == "delivery"]

    @property
    def asks(self):
        return [ask.kind for ask in self.relay.asks.open()]

    @property
    def last_gate(self):
        return list(self.relay.inbox.refused.values())[-1].gate
