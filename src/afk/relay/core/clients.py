"""Who can carry out deliveries."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from afk.clock import NEVER, Clock, after
from afk.config import Settings
from afk.protocol import Delivery
from afk.store.records import Lease, Message, Pending, Session

# Before it, afk's message id sorts after opencode's own, and one reply starts an endless loop.
LEAST_OPENCODE = (1, 18, 15)
LEAST_OPENCODE_TEXT = ".".join(map(str, LEAST_OPENCODE))


@dataclass(eq=False)
class Client:
    """One loaded plugin. The daemon adapts any other kind of listener to this."""

    id: str
    send: Callable[[Delivery], None]
    directory: str = ""
    storage: str = ""  # clients with the same one see the same sessions
    version: str = ""
    priority: int = 1  # among those that serve a delivery, the highest gets it
    listening: bool = True
    ready: bool = False  # it has reported its sessions
    turn: int = 0  # the one that spoke last is likeliest to be on screen
    offered: dict[str, int] = field(default_factory=dict)  # when, by uid

    @property
    def is_too_old(self) -> bool:
        name, _, version = self.version.partition(" ")
        numbers = tuple(map(int, re.findall(r"\d{1,9}", version)[:3]))
        return name == "opencode" and numbers < LEAST_OPENCODE

    def serves(self, pending: Pending, session: Session) -> bool:
        """Any client will do for an unknown session: it can say where that lives."""
        if not session.report.directory:
            return True
        in_storage = pending.action == "new" or self.storage == session.storage
        return in_storage and self.directory == session.report.directory

    def offer(self, delivery: Delivery, lapsed: Lease | None) -> None:
        self.send(delivery)

    def forget(self, uid: str) -> None:
        self.offered.pop(uid, None)


class Clients:
    def __init__(self, settings: Settings, now: Clock, changed: Callable[[], object]) -> None:
        self._settings, self._now, self._changed = settings, now, changed
        self.started = now()
        self.connected: dict[str, Client] = {}
        self._last_heard: dict[str, int] = {}
        self._turns = 0

    def join(self, client: Client) -> None:
        self.connected[client.id] = client
        self._changed()

    def leave(self, client: Client) -> None:
        if self.connected.get(client.id) is client:
            del self.connected[client.id]
            self.heard_from(client.id)
        self._changed()

    def heard_from(self, client_id: str) -> None:
        now = self._now()
        forgettable = now - self._settings.tuning.client_grace_ms
        recent = {one: at for one, at in self._last_heard.items() if at > forgettable}
        self._last_heard = recent | {client_id: now}

    def has_reported(self, client_id: str, version: str) -> None:
        if client := self.connected.get(client_id):
            self._turns += 1
            client.ready, client.turn, client.version = True, self._turns, version or client.version
        self._changed()

    def storage_of(self, client_id: str) -> str:
        return client.storage if (client := self.connected.get(client_id)) else ""

    def can_reach(self, session: Session) -> bool:
        """Whether a reply to it would find an opencode."""
        text = Pending.of(Message(key="", uid="", session_id=session.key))
        serving = (c.listening and c.serves(text, session) for c in self.connected.values())
        return session.owner in self.connected or any(serving)

    def gone_at(self, client_id: str) -> int:
        """A client that drops, or was there before the daemon started, has a while to return."""
        if client_id in self.connected:
            return NEVER
        left = self._last_heard.get(client_id, self.started)
        return after(left, self._settings.tuning.client_grace_ms, self._now()) if client_id else 0
