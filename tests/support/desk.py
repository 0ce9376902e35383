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
from afk.mail.errors import Rejected
from afk.mail.imap_syntax import Fetched, Mailbox
from afk.protocol import Ack, Claim, Report
from afk.relay.core import Client
from afk.relay.letters import agent
from afk.relay.outgoing.prompts import GATHER
from afk.relay.relay import Relay
from afk.sandbox.imap import USER
from afk.sandbox.mail_app import reply_to
from afk.store.copies import Entry
from afk.store.records import Decision
from afk.store.state import State
from tests.support.bench import SESSION, SHOP


class Desk(ExitStack):
    def __init__(self, **config):
        super().__init__()
        folder = self.enter_context(tempfile.TemporaryDirectory())
        env = {"XDG_STATE_HOME": folder, "OPENCODE_CONFIG_DIR": folder}
        self.enter_context(mock.patch.dict(os.environ, env))
        self.now, self.uid, self.offers = clock.now(), 0, []
        server = {"host": "127.0.0.1", "port": 1}
        login = {"email": USER, "password": "unused", "imap": server, "smtp": server}
        paths.config_file().write_text(json.dumps(login | config))
        self.state = State(lambda: self.now)
        self.callback(self.state.close)
        self.settings = Settings()
        self.tries, self.refusal = [], lambda mail: ""  # what the SMTP server says to a mail
        self.relay = Relay(self.state, self.settings, lambda: self.now, lambda: None)
        self.relay.cursor.resume(Mailbox("account", "1", 0, True))
        self.relay.away.switch("on")
        self.client = self.connect()

    def connect(self, name="client", directory=SHOP):
        client = Client(name, lambda delivery: self.offers.append(delivery.wire()), directory)
        self.relay.clients.join(client)
        self.relay.report(Report(instance_id=name, sessions=[]))
        return client

    def report(self, activity="working", client="client", **more):
        session = {"id": SESSION, "directory": SHOP, "activity": activity, "since": self.now} | more
        self.relay.report(Report(instance_id=client, sessions=[session]))

    def mails(self, after=0, faulty=False):
        """What is sent now, once that much time has passed."""
        self.now += after
        deadline = self.relay.review()
        if deadline <= self.now + GATHER:
            self.now = deadline
            self.relay.review()
        assert faulty or not any(self.relay.problems())
        sending, mails = self.relay.sending, []
        for key in sending.due()[0]:
            if not (raw := asyncio.run(sending.build(key, self.settings.config))):
                continue
            self.tries.append(mail := message_from_bytes(raw, policy=policy.default))
            if refusal := self.refusal(mail):
                sending.failed(key, Rejected(refusal))
            else:
                mails.append(mail)
                sending.went(key)
        return mails

    def decision(self, subject="Which one?", question="A or B?", context="", options=(), advice=""):
        letter = agent.decision(
            self.settings.text, subject, question, context, list(options), advice
        )
        ask = Decision(session_id=SESSION, options=list(options))
        self.relay.outbox.ask(letter, ask)
        return self.mails()[-1]

    def receive(self, mail, arrived=None, folder="watched"):
        raw = mail if isinstance(mail, bytes) else mail.as_bytes()
        self.uid += 1
        self.relay.intake.take(
            [Fetched(self.uid, len(raw), arrived or self.now, raw, True, folder)]
        )

    def reply(self, mail, text, **headers):
        self.receive(reply_to(mail, text, **headers))

    def claim(self, uid="1", client=None):
        client = client or self.client
        claim = Claim(uid=uid, session_id=SESSION, instance_id=client.id)
        return self.relay.dispatch.claim(claim, client)

    def take(self, uid="1", **more):
        assert self.claim(uid)
        ack = Ack(uid=uid, session_id=SESSION, instance_id=self.client.id, **more)
        assert self.relay.dispatch.ack(ack)

    @property
    def deliveries(self):
        return [Entry.of(pending) for pending in self.state.backlog.pending.find()]

    @property
    def bodies(self):
        return [delivery.body for delivery in self.deliveries]

    @property
    def asks(self):
        return [ask.kind for ask in self.relay.asks.open()]

    @property
    def last_gate(self):
        return list(self.relay.intake.refused.values())[-1].gate
