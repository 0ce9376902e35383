"""An ask's life."""

from typing import Literal

from afk import clock
from afk.store.records import Ask, AskState
from afk.store.state import State

Event = Literal["answer", "withdraw", "expire"]

# What is not listed changes nothing, so the first answer wins and no ask opens again.
LIFE: dict[tuple[AskState, Event], AskState] = {
    ("open", "answer"): "answered",
    ("open", "withdraw"): "withdrawn",
    ("open", "expire"): "expired",
}

REGISTRATION_LIFE = clock.DAY
MAX_REGISTRATIONS = 10_000


class Asks:
    def __init__(self, state: State) -> None:
        self._table, self._backlog = state.asks, state.backlog

    def get(self, mail: str | None) -> Ask | None:
        return self._table.get(mail) if mail else None

    def save(self, ask: Ask) -> None:
        ask.at = ask.at or clock.now()
        self._table.put(ask)

    def open(self, session_id: str | None = None) -> list[Ask]:
        where = {} if session_id is None else {"session": session_id}
        return self._table.find(-1, state="open", **where)

    def close(self, key: str, event: Event, outcome: str = "") -> bool:
        """False if the ask was not open."""
        ask = self.get(key)
        if not ask or (ask.state, event) not in LIFE:
            return False
        ask.state, ask.outcome = LIFE[ask.state, event], outcome
        self.save(ask)
        if ask.held and event != "answer":
            self._backlog.finish(ask.held.delivery.key)
        return True

    def forget_outcome(self, key: str) -> None:
        if ask := self.get(key):
            ask.outcome = ""
            self.save(ask)

    def answered_prompts(self, session_id: str) -> set[str]:
        return {ask.prompt_id for ask in self._table.find(state="answered", session=session_id)}

    def decisions(self, session_id: str) -> list[Ask]:
        return [ask for ask in self.open(session_id) if ask.kind == "decision"]

    def end_decisions(self, session_id: str, event: Event, outcome: str = "") -> bool:
        decisions = self.decisions(session_id)
        for ask in decisions:
            self.close(ask.key, event, outcome)
        return bool(decisions)

    def awaits_decision(self, session_id: str) -> bool:
        """Also while the answer is on its way: asking again would cross it."""
        waiting = self._backlog.pending.find(session=session_id)
        on_its_way = any(entry.decides and not entry.delivery.claimed_by for entry in waiting)
        return on_its_way or bool(self.decisions(session_id))

    def register(self, session_id: str) -> bool:
        """Opens a decision that the caller mails itself. False if there are too many."""
        if len(self._table.keys(state="open")) >= MAX_REGISTRATIONS:
            return False
        self.save(Ask(key=f"registered:{session_id}", session_id=session_id, kind="decision"))
        return True

    def expire(self) -> None:
        for ask in self.open():
            life = REGISTRATION_LIFE if ask.key.startswith("registered:") else clock.TOKEN_LIFE
            if clock.now() > ask.at + life:
                self.close(ask.key, "expire")
