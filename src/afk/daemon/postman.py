"""Carries the outbox to the SMTP server."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from afk import clock
from afk.config import Config
from afk.errors import AfkError
from afk.mail import smtp
from afk.mail.backoff import Backoff
from afk.mail.errors import LoginRefused, MailError, Rejected
from afk.relay.core import Outbox
from afk.relay.outgoing.sending import Sending

log = logging.getLogger(__name__)

LONGEST_WAIT_S = 30  # the loop's clock stands still while a laptop sleeps


class Postman:
    def __init__(
        self, config: Config, outbox: Outbox, sending: Sending, lock: asyncio.Lock
    ) -> None:
        self._outbox, self._sending, self._lock = outbox, sending, lock
        self._has_news = asyncio.Event()
        self._known: set[str] = set()
        self._connection = smtp.Connection()
        self.switch_to(config)

    def switch_to(self, config: Config) -> None:
        self._config, self._sending.problem = config, ""
        self._backoff = Backoff(1000, 60_000)
        self._refusal: LoginRefused | None = None
        self._refused_until = 0.0
        self._has_news.set()

    def look(self) -> None:
        """Starts a round if there is new mail."""
        before, self._known = self._known, set(self._outbox.queued())
        if self._known - before:
            self.wake()

    def wake(self) -> None:
        self._has_news.set()

    async def run(self) -> None:
        try:
            while True:
                async with self._lock:
                    pause = await self._round()
                await self._wait_for_news(pause)
                await self._connection.close_if_unused()
        finally:
            self._connection.drop()

    async def _wait_for_news(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._has_news.wait()

    async def _round(self) -> float:
        """How long to wait before the next."""
        try:
            try:
                pause = await self._send_all()
                self._backoff.reset()
                return pause
            except MailError as error:
                log.warning("sending: %s", error)
                for key in self._sending.due()[0]:
                    self._sending.failed(key, error)
        except Exception as error:
            log.error("sending: %s", error, exc_info=not isinstance(error, AfkError))
        return max(self._refused_until - time.monotonic(), 0) or self._backoff.next()

    async def _send_all(self) -> float:
        """Each session's mail keeps its order, and none waits for another session's diff."""
        underway: set[str] = set()
        turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

        async def carry(key: str) -> None:
            async with turns[self._sending.session_of(key)]:
                await self._send(key)
            underway.remove(key)
            if not underway:
                self.wake()

        try:
            async with asyncio.TaskGroup() as carriers:  # a broken link ends them all
                while True:
                    self._has_news.clear()
                    keys, next_try_at = self._sending.due()
                    for key in (key for key in keys if key not in underway):
                        underway.add(key)
                        carriers.create_task(carry(key))
                    pause = min((next_try_at - clock.now()) / 1000, LONGEST_WAIT_S)
                    if not underway:
                        break
                    await self._wait_for_news(pause)
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        return pause

    @contextmanager
    def _unless_login_was_refused(self, config: Config) -> Iterator[None]:
        if self._refusal and time.monotonic() < self._refused_until:
            raise self._refusal
        try:
            yield
        except LoginRefused as error:
            if config is self._config:
                self._refusal = error
                self._refused_until = time.monotonic() + self._backoff.next(slowly=True)
            raise

    async def _send(self, key: str) -> None:
        config = self._config
        with self._unless_login_was_refused(config):
            await self._connection.open(config)  # first, so that an outage costs no diffs
            if not (mail := await self._sending.build(key, config)):
                return
            try:
                await self._connection.send(config, mail)
            except Rejected as error:
                log.warning("sending mail %s: %s", key, error)
                self._sending.failed(key, error)
            else:
                self._sending.went(key)

    async def check(self) -> str:
        """What keeps mail from going, found by logging in. Empty if nothing does."""
        try:
            with self._unless_login_was_refused(self._config):
                await smtp.check(self._config)
            self._sending.problem = ""
        except MailError as error:
            self._sending.problem = str(error)
        return self._sending.problem
