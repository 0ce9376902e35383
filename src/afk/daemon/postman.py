"""Carries the outbox to the SMTP server."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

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
        while True:
            self._has_news.clear()
            async with self._lock:
                pause = await self._round()
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._has_news.wait()

    async def _round(self) -> float:
        """How long to wait before the next."""
        try:
            try:
                next_try_at = await self._send_all()
                self._backoff.reset()
                return min((next_try_at - clock.now()) / 1000, LONGEST_WAIT_S)
            except MailError as error:
                log.warning("sending: %s", error)
                for key in self._sending.due()[0]:
                    self._sending.failed(key, error)
        except Exception as error:
            log.error("sending: %s", error, exc_info=not isinstance(error, AfkError))
        return max(self._refused_until - time.monotonic(), 0) or self._backoff.next()

    async def _send_all(self) -> int:
        keys, next_try_at = self._sending.due()
        if keys:
            async with self._connection() as send:
                while keys:
                    for key in keys:
                        await self._send(send, key)
                    keys, next_try_at = self._sending.due()
        return next_try_at

    @asynccontextmanager
    async def _connection(self) -> AsyncIterator[smtp.Send]:
        if self._refusal and time.monotonic() < self._refused_until:
            raise self._refusal
        config = self._config
        try:
            async with smtp.connect(config) as send:
                yield send
        except LoginRefused as error:
            if config is self._config:
                self._refusal = error
                self._refused_until = time.monotonic() + self._backoff.next(slowly=True)
            raise

    async def _send(self, send: smtp.Send, key: str) -> None:
        if not (mail := await self._sending.build(key, self._config)):
            return
        try:
            await send(mail)
        except Rejected as error:
            log.warning("sending mail %s: %s", key, error)
            self._sending.failed(key, error)
        else:
            self._sending.went(key)

    async def check(self) -> str:
        """What keeps mail from going, found by logging in. Empty if nothing does."""
        try:
            async with self._connection():
                self._sending.problem = ""
        except MailError as error:
            self._sending.problem = str(error)
        return self._sending.problem
