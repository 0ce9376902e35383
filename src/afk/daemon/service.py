"""The daemon's running parts, kept in step with the config."""

import asyncio
import logging
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from afk.config import Settings
from afk.daemon.postman import Postman
from afk.mail.watcher import Watcher
from afk.relay.relay import Relay
from afk.store.state import State

log = logging.getLogger(__name__)

LAST_MAIL_S = 1.5


class Service:
    def __init__(self) -> None:
        self.state = State()
        self.settings = Settings()
        self.relay = Relay(self.state, self.settings)
        self.watcher: Watcher | None = None
        self.postman: Postman | None = None
        self.stopping = asyncio.Event()
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._start("relay", self.relay.run())
        self._start("chores", self._chores())
        self._apply_config()

    def _start(self, name: str, job: Coroutine[Any, Any, None]) -> None:
        if running := self._tasks.get(name):
            running.cancel()
        self._tasks[name] = asyncio.create_task(job)

    def _apply_config(self) -> None:
        for complaint in filter(None, (self.settings.problem, *self.settings.warnings)):
            log.warning("config: %s", complaint)
        if (config := self.settings.config) and not self.settings.problem:
            self.watcher = Watcher(config, self.relay.inbox)
            self._start("watcher", self.watcher.run())
            self.postman = Postman(config, self.relay.outbox)
            self._start("postman", self.postman.run())

    async def _chores(self) -> None:
        while True:
            await asyncio.sleep(1)
            if self.state.backlog.copies_stale:
                self.relay.alarm.ring()

    async def close(self) -> None:
        if self.postman:  # a mail cut off in mid-send would go twice
            with suppress(TimeoutError):
                async with asyncio.timeout(LAST_MAIL_S):
                    await self.postman.busy.acquire()
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)
        try:
            self.state.backlog.copy()
        finally:
            self.state.close()
