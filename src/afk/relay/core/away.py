"""The mode: whether the user has left the screen."""

import logging
from collections.abc import Callable

from afk.clock import HOUR, MINUTE, TOKEN_LIFE, Clock
from afk.config import Settings
from afk.protocol import Mode, ModeEvent
from afk.store.state import State

log = logging.getLogger(__name__)

STILL_AWAY = 12 * HOUR  # after their last mail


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

    def covers(self, session_id: str) -> bool:
        """A main session that the owner has written to by mail counts as away in either mode."""
        facts = self._state.facts
        return bool(facts.away_since) or session_id in facts.away_sessions

    @property
    def is_anywhere(self) -> bool:
        """Whether they are away from any session."""
        written_at = max(self._state.facts.away_sessions.values(), default=0)
        return self.is_on or self._now() - written_at < STILL_AWAY

    @property
    def back_at(self) -> int:
        return self._state.facts.back_at

    def cover(self, session_id: str) -> None:
        now, covered = self._now(), self._state.facts.away_sessions
        if now - covered.get(session_id, 0) > MINUTE:
            recent = {one: at for one, at in covered.items() if now - at < TOKEN_LIFE}
            self._state.note(away_sessions=recent | {session_id: now})

    def uncover(self, session_id: str) -> None:
        covered = self._state.facts.away_sessions
        self._state.note(away_sessions={k: at for k, at in covered.items() if k != session_id})

    def switch(self, to: Mode) -> None:
        if to == "off":
            self._state.note(away_sessions={}, back_at=self._now())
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
