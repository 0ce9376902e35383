"""GET /events, as the relay sees it: each named stream is a client, and so are all plain ones."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from afk.daemon.waking.wire import Toast
from afk.protocol import Delivery, Hello, PlainDelivery
from afk.relay.core import Away, Client, Clients
from afk.store.records import Lease, Pending, Session

Send = Callable[[str, dict[str, Any]], None]

PLAIN, BACKGROUND, NAMED = range(3)  # the priorities of clients


class PlainStreams(Client):
    """The original's protocol: all streams get each text, and anyone may claim it.

    It is always connected, as a program may poll /pending with no stream at all.
    """

    def __init__(self) -> None:
        name = "plain streams"
        super().__init__(name, lambda _: None, storage=name, priority=PLAIN, ready=True)
        self.listening = False
        # For each stream, the deliveries that it has had, with the claim that had lapsed by then.
        self.streams: dict[Send, dict[str, Lease | None]] = {}

    def serves(self, pending: Pending, session: Session) -> bool:
        return pending.action in ("write", "new")

    def offer(self, delivery: Delivery, lapsed: Lease | None) -> None:
        for send, had in self.streams.items():
            if (delivery.uid, lapsed) not in had.items():
                had[delivery.uid] = lapsed
                send("delivery", PlainDelivery(**dict(delivery)).wire())

    def forget(self, uid: str) -> None:
        super().forget(uid)
        for had in self.streams.values():
            had.pop(uid, None)


class Streams:
    def __init__(self, clients: Clients, away: Away) -> None:
        self._clients, self._away = clients, away
        self.plain = PlainStreams()
        # They show the mode and toasts, and take no deliveries. Each with its directory.
        self.front_ends: dict[Send, str] = {}
        self._named: dict[Client, Send] = {}
        clients.join(self.plain)
        away.on_switch = self.announce

    @property
    def named(self) -> list[Client]:
        return [client for client in self._clients.connected.values() if client is not self.plain]

    def client_of(self, instance_id: str) -> Client:
        return self._clients.connected.get(instance_id, self.plain)

    def tell(self, instance_id: str, event: str, data: dict[str, Any]) -> None:
        if send := self._named.get(self.client_of(instance_id)):
            send(event, data)

    def toast(self, directory: str, toast: Toast) -> None:
        for send, shown in self.front_ends.items():
            if shown == directory:
                send("toast", toast.wire())

    def announce(self, to_plain: bool = True) -> None:
        event = self._away.event()
        for send in (*self._named.values(), *self.front_ends):
            send("mode", event.wire())
        for send in self.plain.streams if to_plain else ():
            send("mode", {"mode": event.mode})

    @contextmanager
    def open_named(self, hello: Hello, send: Send) -> Iterator[None]:
        def deliver(delivery: Delivery) -> None:
            send("delivery", delivery.wire())

        client = Client(hello.instance_id, deliver, hello.directory, hello.storage, priority=NAMED)
        send("mode", self._away.event().wire())
        self._named[client] = send
        self._clients.join(client)
        try:
            yield
        finally:
            del self._named[client]
            self._clients.leave(client)

    @contextmanager
    def open_plain(self, send: Send) -> Iterator[None]:
        send("mode", {"mode": self._away.mode})
        self.plain.streams[send] = {}
        self._plain_changed()
        try:
            yield
        finally:
            del self.plain.streams[send]
            self._plain_changed()

    def _plain_changed(self) -> None:
        self.plain.listening = bool(self.plain.streams)
        self.plain.offered.clear()  # a new stream has yet to hear of what waits
        self._clients.join(self.plain)

    @contextmanager
    def open_front_end(self, send: Send, directory: str, toasts: list[Toast]) -> Iterator[None]:
        send("mode", self._away.event().wire())
        for toast in toasts:
            send("toast", toast.wire())
        self.front_ends[send] = directory
        try:
            yield
        finally:
            del self.front_ends[send]
