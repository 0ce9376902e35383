"""The mode: whether the user has left the screen."""

import logging

from afk import clock
from afk.protocol import Mode
from afk.relay.clients import Stream
from afk.relay.context import Context
from afk.store import mode

log = logging.getLogger(__name__)


class Away:
    def __init__(self, context: Context) -> None:
        self._cx = context

    @property
    def mode(self) -> Mode:
        return "on" if self._cx.away else "off"

    def switch(self, to: Mode) -> None:
        mode.write(to == "on")
        if to != self.mode:
            log.info("email mode is %s", to)
            self._cx.state.note(away_since=clock.now() if to == "on" else 0)
        self.announce(*self._cx.clients.streams, *self._cx.clients.onlookers)
        self._cx.alarm.ring()

    def announce(self, *streams: Stream) -> None:
        tuning, now = self._cx.tuning, {"mode": self.mode}
        for_clients = {
            "notice": self._cx.text("tool.away") if self._cx.away else "",
            "badge": self._cx.text("switch.badge") if self._cx.away else "",
            "reconnectBaseMs": tuning.reconnect_base_ms,
            "reconnectMaxMs": tuning.reconnect_max_ms,
        }
        for stream in streams:
            stream.send("mode", now | for_clients if stream.hello or stream.only_mode else now)
