"""Knows how to start opencode in each directory, and keeps track of those that it has started."""

import asyncio
import logging
import os
import time
from collections.abc import Callable
from typing import NamedTuple

from afk.config import Settings
from afk.daemon.streams import BACKGROUND
from afk.daemon.waking.runs import PrivateServer, ServiceCall
from afk.daemon.waking.wire import Launch
from afk.relay.core import Client
from afk.relay.core.waker import Prospect
from afk.store.records import Session

log = logging.getLogger(__name__)

MOST_SERVERS = 3
CONNECT_S = 45
RETRY_S = 300
SILENT = "afk's plugin did not connect"


class Place(NamedTuple):
    directory: str
    storage: str

    @classmethod
    def of(cls, it: Session | Client) -> Place:
        return cls(it.directory if isinstance(it, Client) else it.report.directory, it.storage)


class Failure(NamedTuple):
    reason: str
    at: float


class ProcessWaker:
    def __init__(self, settings: Settings, changed: Callable[[], object]) -> None:
        self._settings, self._changed = settings, changed
        self.servers: dict[Place, PrivateServer] = {}
        self._calls: dict[Place, ServiceCall] = {}
        self._launches: dict[Place, Launch] = {}
        self._failures: dict[Place, Failure] = {}

    def learn(self, client: Client, launch: Launch) -> None:
        place = Place.of(client)
        self._launches[place] = launch
        self._failures.pop(place, None)
        if call := self._calls.pop(place, None):
            call.close()
        if launch.background:
            client.priority = BACKGROUND  # an opencode that the user can see comes first
            server = self.servers.get(place)
            is_ours = server and server.mark == launch.background
            if server and is_ours:
                server.client = client
            # One that a killed daemon started is about to end.
            client.listening = bool(server and is_ours and not server.ending_since)
        self._changed()

    @property
    def is_full(self) -> bool:
        return len(self.servers) >= MOST_SERVERS

    def prospect(self, session: Session) -> Prospect | None:
        place, config = Place.of(session), self._settings.config
        if not (place.directory and config):
            return None
        if not config.wake:
            return Prospect("off")
        if place in self.servers or place in self._calls:
            return Prospect("underway")
        if not os.path.isdir(place.directory):  # noqa: PTH112 - Path.is_dir may raise
            return Prospect("noDirectory")
        if not (launch := self._launches.get(place)):
            return Prospect("unknown")
        failure = self._failures.get(place)
        if failure and time.monotonic() - failure.at < RETRY_S:
            return Prospect("failed", failure.reason)
        return Prospect("full" if launch.kind == "private" and self.is_full else "ready")

    def wake(self, session: Session) -> None:
        place = Place.of(session)
        launch = self._launches[place]
        log.info("starting opencode in %s", place.directory)
        try:
            if launch.kind == "private":
                self.servers[place] = PrivateServer(launch, place.directory)
            else:
                self._calls[place] = ServiceCall(launch, place.directory)
        except (OSError, ValueError) as error:  # its own words might quote the environment
            self._failed(place, getattr(error, "strerror", "") or type(error).__name__)

    def _failed(self, place: Place, reason: str) -> None:
        log.warning("opencode did not start in %s: %s", place.directory, reason)
        self._failures[place] = Failure(reason, time.monotonic())
        self._changed()

    def check(self) -> None:
        """Clears away what has ended, and gives up on what does not start."""
        late = time.monotonic() - CONNECT_S
        for place, call in list(self._calls.items()):
            if call.failure() or call.started < late:
                self._failed(place, call.failure() or SILENT)
                self._calls.pop(place).close()
        for place, server in list(self.servers.items()):
            if server.is_over:
                last_words = self.servers.pop(place).close()
                log.info("the background opencode in %s has ended", place.directory)
                if not (server.client or server.ending_since):
                    self._failed(place, last_words)
                self._changed()
            elif not (server.client or server.ending_since) and server.started < late:
                self._failed(place, SILENT)
                server.end()

    async def close(self) -> None:
        for call in self._calls.values():
            call.close()
        self._calls.clear()
        for server in self.servers.values():
            server.end()
        while self.servers:  # `is_over` has a deadline
            await asyncio.sleep(0.02)
            self.check()
