"""An ask's life."""

from typing import Literal

from afk.clock import DAY, TOKEN_LIFE, Clock
from afk.store.records import Ask, AskState, Decision, Hold, Sent
from afk.store.state import State

Event = Literal["answer", "withdraw", "lose", "expire"]

# What is not listed changes nothing, so the first answer wins and no ask opens again.
LIFE: dict[tuple[AskState, Event], AskState] = {
    ("open", "answer"): "answered",
    ("open", "withdraw"): "withdrawn",
    ("open", "lose"): "lost",  # with its opencode
    ("open", "expire"): "expired",
}

REGISTRATION_LIFE = DAY
MAX_REGISTRATIONS = 10_000


class Asks:
    def __init__(self, state: State, now: Clock) -> None:
        self._table, self._backlog, self._now = state.asks, state.backlog, now
        self.get = state.asks.get

    def of(self, mail: Sent) -> list[Ask]:
        """Those that a mail carries."""
        return [ask for key in mail.asks if (ask := self.get(key))]

    def save(self, ask: Ask) -> None:
        ask.at = ask.at or self._now()
        self._table.put(ask)

    def open(self, session_id: str | None = None) -> list[Ask]:
        where = {} if session_id is None else {"session": session_id}
        return self._table.find(-1, state="open", **where)

    def open_keys(self, session_id: str | None = None) -> list[str]:
        """Much cheaper than `open`: an ask can hold long questions."""
        where = {} if session_id is None else {"session": session_id}
        return self._table.keys(-1, state="open", **where)

    def close(self, ask: Ask, event: Event) -> bool:
        """Saves it as ended. False if it was not open."""
        if (ask.state, event) not in LIFE:
            return False
        ask.state, ask.closed_at = LIFE[ask.state, event], self._now()
        self.save(ask)
        if isinstance(ask, Hold) and event != "answer":
            self._backlog.finish(ask.held.message.key)
        return True

    def answers_on_their_way(self, session_id: str) -> set[str]:
        """The ids of the prompts that they answer."""
        return {p.answer.prompt_id for p in self._backlog.waiting_for(session_id) if p.answer}

    def decisions(self, session_id: str) -> list[Decision]:
        return [ask for ask in self.open(session_id) if isinstance(ask, Decision)]

    def end_decisions(self, session_id: str, event: Event, by_other_text: bool = False) -> bool:
        decisions = self.decisions(session_id)
        for decision in decisions:
            decision.ended_by_other_text = by_other_text
            self.close(decision, event)
        return bool(decisions)

    def withdraw_all(self, session_id: str) -> None:
        for ask in self.open(session_id):
            self.close(ask, "withdraw")

    def awaits_decision(self, session_id: str) -> bool:
        """Also while the answer is on its way: asking again would cross it."""
        waiting = self._backlog.waiting_for(session_id)
        on_its_way = any(pending.decides and not pending.lease for pending in waiting)
        return on_its_way or bool(self.decisions(session_id))

    def register(self, session_id: str) -> bool:
        """Opens a decision that the caller mails itself. False if there are too many."""
        if len(self.open_keys()) >= MAX_REGISTRATIONS:
            return False
        self.save(Decision(key=f"registered:{session_id}", session_id=session_id, registered=True))
        return True

    def expire(self) -> None:
        for ask in self.open():
            is_registered = isinstance(ask, Decision) and ask.registered
            if self._now() > ask.at + (REGISTRATION_LIFE if is_registered else TOKEN_LIFE):
                self.close(ask, "expire")
