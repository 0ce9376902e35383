"""Tells a user who is away that afk cannot hear them, and then that it can again."""

from collections.abc import Callable
from dataclasses import dataclass

from afk.clock import MINUTE, NEVER, Clock, after
from afk.relay.core import Away, Outbox
from afk.store.records import MACHINE
from afk.store.state import State

PATIENCE = 5 * MINUTE


@dataclass
class Outages:
    state: State
    away: Away
    outbox: Outbox
    now: Clock
    changed: Callable[[], object]
    _problem: str | None = None  # None until the first try has ended
    _since: int = 0
    _login_refused: bool = False

    def mailbox_failed(self, problem: str, login_refused: bool) -> None:
        if (problem, login_refused) != (self._problem, self._login_refused):
            self._since = self._since if self._problem else self.now()
            self._problem, self._login_refused = problem, login_refused
            self.changed()

    def mailbox_works(self) -> None:
        self.mailbox_failed("", False)

    def review(self) -> int:
        warning = self.outbox.get(self.state.facts.outage_mail)
        if self._problem and not warning and self.away.is_anywhere:
            due_at = after(self._since, 0 if self._login_refused else PATIENCE, self.now())
            if due_at > self.now():
                return due_at
            self.state.note(outage_mail=self.outbox.tell(MACHINE, "deaf", reason=self._problem).key)
        elif warning and self._problem == "":
            self.state.note(outage_mail=None)
            if warning.state != "sent":
                warning.state = "dropped"
                self.outbox.save(warning)
            elif self.away.is_anywhere:
                self.outbox.tell(MACHINE, "hearsAgain")
        return NEVER
