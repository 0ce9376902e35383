"""Who is listening on GET /events."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from afk import clock
from afk.config import Settings
from afk.protocol import Hello
from afk.relay.alarm import Alarm

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Stream:
    """A client's, or with no `hello` a plain one, which speaks the original's protocol."""

    hello: Hello | None
    send: Callable[[str, dict[str, Any]], None]
    only_mode: bool = False  # a front end that shows the mode, and takes no deliveries
    reported: bool = False
    version: str = ""
    active_at: float = field(default_factory=time.monotonic)  # likeliest to be on screen
    offered: dict[str, int] = field(default_factory=dict)  # when, by uid

    @property
    def id(self) -> str:
        return self.hello.instance_id if self.hello else ""


class Clients:
    def __init__(self, settings: Settings, alarm: Alarm) -> None:
        self._settings, self._alarm = settings, alarm
        self.started = clock.now()
        self.named: dict[str, Stream] = {}
        self.plain: list[Stream] = []
        self.onlookers: list[Stream] = []
        self._left: dict[str, int] = {}

    @property
    def streams(self) -> list[Stream]:
        return [*self.named.values(), *self.plain]

    def join(self, stream: Stream) -> None:
        log.debug("a stream has opened: %s", stream.hello)
        if stream.only_mode:
            self.onlookers.append(stream)
        elif stream.hello:
            self.named[stream.id] = stream
        else:
            self.plain.append(stream)
        self._alarm.ring()

    def leave(self, stream: Stream) -> None:
        if not stream.hello:
            (self.onlookers if stream.only_mode else self.plain).remove(stream)
        elif self.named.get(stream.id) is stream:
            del self.named[stream.id]
            self.heard_from(stream.id)
        self._alarm.ring()

    def heard_from(self, client: str) -> None:
        now = clock.now()
        forgettable = now - self._settings.tuning.client_grace_ms
        self._left = {one: at for one, at in self._left.items() if at > forgettable} | {client: now}

    def has_reported(self, client: str, version: str) -> None:
        if stream := self.named.get(client):
            stream.reported, stream.version = True, version or stream.version
            stream.active_at = time.monotonic()
        self._alarm.ring()

    def ready(self, client: str) -> Stream | None:
        stream = self.named.get(client)
        return stream if stream and stream.reported else None

    def storage_of(self, client: str) -> str:
        stream = self.named.get(client)
        return stream.hello.storage if stream and stream.hello else ""

    def is_gone(self, client: str) -> bool:
        """A client that drops, or was there before the daemon started, has a while to return."""
        if client in self.named:
            return False
        left = self._left.get(client, self.started)
        return not client or self._alarm.is_past(left + self._settings.tuning.client_grace_ms)
