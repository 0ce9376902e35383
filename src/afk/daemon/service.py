"""The daemon's running parts, kept in step with the config."""

import asyncio
import logging
import time
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from afk import clock
from afk.config import Settings
from afk.daemon.awake import Awake
from afk.daemon.postman import LONGEST_WAIT_S, Postman
from afk.daemon.streams import Streams
from afk.daemon.upgrade import Upgrade
from afk.daemon.waking.background import Background
from afk.daemon.waking.waker import ProcessWaker
from afk.mail.watcher import Watcher
from afk.relay.relay import Relay
from afk.store.state import State

log = logging.getLogger(__name__)

LAST_MAIL_S = 1.5
REST = 4


class Service:
    def __init__(self) -> None:
        self.state = State()
        self.settings = Settings()
        self._changed = asyncio.Event()
        self.waker = ProcessWaker(self.settings, self._changed.set)
        self.relay = Relay(self.state, self.settings, clock.now, self._changed.set, self.waker)
        self.streams = Streams(self.relay.clients, self.relay.away)
        self.background = Background(
            self.state, self.settings, self.relay.sessions, self.streams, self.waker
        )
        self.awake = Awake()
        self.watcher: Watcher | None = None
        self.postman: Postman | None = None
        self.stopping = asyncio.Event()
        self.hands_over = False
        self._awake_until = 0
        self._sending = asyncio.Lock()  # held while a mail is on its way
        self._upgrade = Upgrade(self.state.secret)
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._start("relay", self._reviews())
        self._start("chores", self._chores())
        self._start("background", self._tend_background())
        self._apply_config()

    def _start(self, name: str, job: Coroutine[Any, Any, None]) -> None:
        if running := self._tasks.get(name):
            running.cancel()
        self._tasks[name] = asyncio.create_task(job)

    def refresh(self) -> None:
        if self.settings.refresh():
            log.info("the config has changed")
            self._apply_config()
            self.streams.announce(to_plain=False)
            self._changed.set()

    def _apply_config(self) -> None:
        for complaint in filter(None, (self.settings.problem, *self.settings.warnings)):
            log.warning("config: %s", complaint)
        if not self.settings.problem:
            self.reconnect()

    def reconnect(self) -> None:
        """Starts both mail links afresh, with no back-off left to wait out."""
        if config := self.settings.config:
            self.watcher = Watcher(config, self.relay.intake, self.relay.cursor)
            self._start("watcher", self.watcher.run())
            if self.postman:
                self.postman.switch_to(config)
            else:
                self.postman = Postman(config, self.relay.outbox, self.relay.sending, self._sending)
                self.state.on_change.append(self.postman.look)
                self.state.on_failure = self.postman.wake
                self._start("postman", self.postman.run())

    async def _reviews(self) -> None:
        while True:
            self._changed.clear()
            started = time.monotonic()
            try:
                deadline = self.relay.review()
            except Exception:
                log.exception("a review failed")
                deadline = clock.now() + clock.SECOND
            # A review looks at every waiting reply. With thousands, it must not follow each ack.
            await asyncio.sleep(REST * (time.monotonic() - started))
            with suppress(TimeoutError):
                async with asyncio.timeout(min((deadline - clock.now()) / 1000, LONGEST_WAIT_S)):
                    await self._changed.wait()
            await asyncio.sleep(0)  # a push goes out first

    async def _chores(self) -> None:
        while True:
            await asyncio.sleep(1)
            try:
                self.keep_awake()
                self._pass_on_mailbox_state()
                self.refresh()
                if await self._upgrade.is_ready() and not self._sending.locked():
                    log.info("afk or its secret has been replaced; handing over")
                    self.hands_over = True
                    self.stopping.set()
            except Exception:
                log.exception("a chore failed")

    async def _tend_background(self) -> None:
        while True:
            await asyncio.sleep(1)
            try:
                self.waker.check()
                self.background.end_idle()
            except Exception:
                log.exception("tending the background servers failed")

    def keep_awake(self) -> None:
        config = self.settings.config
        if not (config and config.keep_awake and self.relay.away.is_anywhere):
            self._awake_until = 0
        elif self._awake_until <= clock.now():
            self._awake_until = self.relay.awake_until()
        self.awake.want(self._awake_until > clock.now())

    def _pass_on_mailbox_state(self) -> None:
        if self.watcher and self.watcher.state == "down":
            self.relay.outages.mailbox_failed(self.watcher.problem, self.watcher.login_refused)
        elif self.watcher and self.watcher.state != "connecting":
            self.relay.outages.mailbox_works()

    async def close(self) -> None:
        with suppress(TimeoutError):  # a mail cut off in mid-send would go twice
            async with asyncio.timeout(LAST_MAIL_S):
                await self._sending.acquire()
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)
        if not self.hands_over:  # else they linger, and tell the new daemon their environment
            await self.waker.close()
        self.awake.want(False)
        try:
            self.state.copy()
        finally:
            self.state.close()
