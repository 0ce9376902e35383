"""The real relay and state, with the loops that `afk.daemon` puts round them."""

import asyncio
import json
import os
import tempfile
from contextlib import contextmanager
from unittest import mock

from afk import paths
from afk.clock import DAY, MINUTE, SECOND
from afk.config import Settings
from afk.daemon.postman import LONGEST_WAIT_S
from afk.mail.errors import MailError, Rejected
from afk.mail.imap_syntax import Mailbox
from afk.relay.relay import Relay
from afk.store.state import State
from tests.simulation.timeline import sleep, wait

ADDRESS = "owner@example.test"


class Unavailable(Exception):
    """The daemon is down, or answered with an error."""


class Daemon:
    def __init__(self, world):
        self.world, self.time = world, world.time
        self.relay = None
        self.is_up = asyncio.Event()

    @contextmanager
    def home(self):
        with tempfile.TemporaryDirectory() as folder:
            env = {"XDG_STATE_HOME": folder, "OPENCODE_CONFIG_DIR": folder}
            with mock.patch.dict(os.environ, env):
                server = {"host": "127.0.0.1", "port": 1}
                config = {"email": ADDRESS, "password": "unused", "imap": server, "smtp": server}
                paths.config_file().write_text(json.dumps(config))
                self.settings = Settings()
                try:
                    yield
                finally:
                    if self.relay:
                        self.state.close()

    async def start(self):
        while not self.relay and not self.world.faults.daemon_stays_down:
            try:
                self._open()
            except Exception as error:
                self._excuse(error)
                await sleep(MINUTE)

    def _open(self):
        self._changed, self._has_mail = asyncio.Event(), asyncio.Event()
        self.state = State(self.time.now)
        try:
            relay = Relay(self.state, self.settings, self.time.now, self._changed.set)
            relay.cursor.resume(Mailbox("account", "1", 0, False))
        except Exception:
            self.state.close()
            raise
        self.relay = relay
        self.state.on_change.append(self._has_mail.set)
        self.state.on_failure = self._has_mail.set
        self._tasks = [self.world.spawn(job()) for job in (self._review, self._send, self._watch)]
        self.world.note("the daemon starts")
        self.is_up.set()

    def kill(self):
        if not self.relay:
            return
        self.relay = None
        self.is_up.clear()
        for task in self._tasks:
            task.cancel()
        self.state.close()
        for opencode in self.world.opencodes:
            opencode.disconnect()

    def _excuse(self, error):
        """Only a fault that was planned may escape from the relay."""
        if self.world.faults.calm_since:
            raise error
        self.world.note(f"the daemon meets {error!r}")

    def ask(self, request):
        if not self.relay:
            raise Unavailable
        try:
            return request(self.relay)
        except Exception as error:
            self._excuse(error)
            raise Unavailable from error

    def claim(self, claim):
        def as_the_route_does(relay):
            client = relay.clients.connected.get(claim.instance_id)
            return bool(client) and relay.dispatch.claim(claim, client)

        return self.ask(as_the_route_does)

    def leave(self, client):
        if self.relay:
            self.relay.clients.leave(client)

    async def call_tool(self, call):
        async def answer(relay):
            try:
                return await relay.tools.call(call)
            except Exception as error:
                self._excuse(error)

        task = self.world.spawn(self.ask(answer))
        self._tasks.append(task)  # it dies with the daemon, not with its caller
        await asyncio.wait([task])
        if task.cancelled() or task.result() is None:
            raise Unavailable
        return task.result()

    def notice_the_clock(self):
        """The real loops never sleep for long, so they see a jump soon."""
        if self.relay:
            for event in (self._changed, self._has_mail):
                self.time.call_later(LONGEST_WAIT_S, event.set)

    def _until(self, deadline):
        return min(max(deadline - self.time.now(), 1), 7 * DAY)

    async def _review(self):
        """Only after a change or at the deadline, so that a deadline that is missing shows."""
        while True:
            self._changed.clear()
            try:
                deadline = self.relay.review()
            except Exception as error:
                self._excuse(error)
                deadline = 0
            await wait(self._changed, self._until(deadline))
            await self._rest()

    async def _rest(self):
        """While a fault lasts the relay tries again every few seconds, which is slow to follow."""
        problems = self.relay.faults.problems()
        assert not (problems and self._is_long_calm()), problems
        await sleep(self.world.some_time(5 * SECOND, 3 * MINUTE) if problems else 0)

    def _is_long_calm(self):
        calm_since = self.world.faults.calm_since
        return calm_since and self.time.true_now() - calm_since > 30 * MINUTE

    async def _send(self):
        while True:
            self._has_mail.clear()
            try:
                pause = await self._send_what_is_due()
            except Exception as error:
                self._excuse(error)
                await sleep(MINUTE)
            else:
                await wait(self._has_mail, pause)
                await self._rest()

    async def _send_what_is_due(self):
        """Says how long to wait."""
        sending, smtp = self.relay.sending, self.world.smtp
        keys, next_try_at = sending.due()
        for key in keys:
            try:
                smtp.check_link()
                if data := await sending.build(key, self.settings.config):
                    await smtp.send(data)
                    sending.went(key)
            except Rejected as error:
                sending.failed(key, error)
            except MailError as error:
                for waiting in keys[keys.index(key) :]:
                    sending.failed(waiting, error)
                await sleep(MINUTE)
                break
        return 1 if keys else self._until(next_try_at)

    async def _watch(self):
        mailbox, outages = self.world.mailbox, self.relay.outages
        while True:
            mailbox.has_news.clear()
            try:
                if mailbox.problem:
                    outages.mailbox_failed(mailbox.problem, mailbox.refuses_login)
                    await sleep(2 * MINUTE)
                    continue
                outages.mailbox_works()
                if batch := list(mailbox.unread):
                    self.relay.intake.take(batch)
                    await sleep(SECOND)  # a daemon that is killed now reads them again
                    del mailbox.unread[: len(batch)]
            except Exception as error:
                self._excuse(error)
                await sleep(MINUTE)
            else:
                await mailbox.has_news.wait()
