"""One item's failure stays that item's: it is tried again, and the user hears if it lasts."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from afk.clock import MINUTE, SECOND, Clock
from afk.errors import StorageError
from afk.relay.core.away import Away
from afk.relay.core.outbox import Outbox
from afk.relay.core.sessions import Sessions
from afk.store.ledger import Transaction
from afk.store.records import MACHINE

log = logging.getLogger(__name__)

RETRY = 2 * SECOND
TELL_AFTER = 5 * SECOND
FORGET_AFTER = 2 * MINUTE  # an item that is no longer tried has gone


@dataclass
class _Fault:
    problem: str
    first_at: int
    last_at: int = 0
    told: bool = False


@dataclass
class Faults:
    transaction: Transaction
    away: Away
    sessions: Sessions
    outbox: Outbox
    now: Clock
    _current: dict[str, _Fault] = field(default_factory=dict)

    def attempt(
        self, item: str, rule: Callable[[], int], session_id: str = MACHINE, returned: str = ""
    ) -> int:
        """Runs a rule as one transaction, and gives its deadline or the time to try it again."""
        try:
            with self.transaction():
                deadline = rule()
        except Exception as error:
            fault = self.note(item, error)
            is_lasting = abs(fault.last_at - fault.first_at) >= TELL_AFTER
            with suppress(Exception):  # as on a full disk, which has a warning of its own
                if is_lasting and not fault.told and (returned or self.away.is_anywhere):
                    with self.transaction():
                        main_id = self.sessions.get(session_id).session_id  # not a subagent's
                        self.outbox.tell(main_id, "fault", returned, reason=fault.problem)
                    fault.told = True
            return self.now() + RETRY
        self.clear(item)
        return deadline

    def note(self, item: str, error: Exception) -> _Fault:
        if item not in self._current:
            # Any other error's text might quote a mail.
            known = isinstance(error, StorageError)
            problem = str(error) if known else f"{type(error).__name__} in {item}"
            log.error("set aside for now: %s", problem, exc_info=not known)
            self._current[item] = _Fault(problem, self.now())
        self._current[item].last_at = self.now()
        return self._current[item]

    def clear(self, item: str) -> None:
        self._current.pop(item, None)

    def problems(self) -> list[str]:
        recent = self.now() - FORGET_AFTER
        self._current = {item: f for item, f in self._current.items() if f.last_at > recent}
        return list(dict.fromkeys(fault.problem for fault in self._current.values()))
