"""The mode: whether the user has left the screen."""

import logging
from collections.abc import Callable

from afk.clock import Clock
from afk.config import Settings
from afk.protocol import Mode, ModeEvent
from afk.store.state import State

log = logging.getLogger(__name__)


class Away:
    def __init__(self, state: State, settings: Settings, now: Clock) -> None:
        self._state, self._settings, self._now = state, settings, now
        self.on_switch: Callable[[], object] = lambda: None

    @property
    def since(self) -> int:
        return self._state.facts.away_since

    @property
    def is_on(self) -> bool:
        return bool(self.since)

    @property
    def mode(self) -> Mode:
        return "on" if self.is_on else "off"

    def switch(self, to: Mode) -> None:
        if to != self.mode:
            self._state.note(away_since=self._now() if to == "on" else 0)
            log.info("email mode is %s", to)
        self._state.after_commit(self.on_switch)

    def event(self) -> ModeEvent:
        say, tuning, is_on = self._settings.text, self._settings.tuning, self.is_on
        return ModeEvent(
            mode=self.mode,
            notice=say("tool.away") if is_on else "",
            badge=say("switch.badge") if is_on else "",
            reconnect_base_ms=tuning.reconnect_base_ms,
            reconnect_max_ms=tuning.reconnect_max_ms,
            output_report_ms=tuning.stall_notify_ms // 20,
        )
