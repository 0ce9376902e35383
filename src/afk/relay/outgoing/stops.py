"""Mails the user, once, when a session has stopped while they are away."""

from dataclasses import dataclass

from afk.clock import NEVER, Clock
from afk.config import Settings
from afk.relay.core import Asks, Away, Clients, Outbox, Sessions
from afk.relay.letters import stops as letters
from afk.relay.outgoing.due import Due, Situation, what_is_due
from afk.store.records import Session


@dataclass
class Stops:
    settings: Settings
    away: Away
    clients: Clients
    asks: Asks
    sessions: Sessions
    outbox: Outbox
    now: Clock

    def review(self, session_id: str) -> int:
        """Does all that is due for a session, and says when to look again."""
        while True:
            session = self.sessions.get(session_id)
            due, deadline = what_is_due(self._situation(session), self.settings.tuning, self.now())
            match due:
                case Due.WATCH:
                    return deadline
                case Due.SETTLE:
                    session.state = "settled"
                    self.sessions.save(session)
                    return NEVER
                case Due.MARK_GONE:
                    session.gone_at, session.mailed_prompts = self.now(), []
                    session.report.activity, session.report.prompts = "aborted", []
                case Due.MAIL | Due.PASS_OVER:
                    session.told = session.phase
            self.sessions.save(session)
            if due is Due.MAIL:
                kind = session.phase.kind
                letter = letters.stop(self.settings.text, kind, session.report)
                self.outbox.notice(
                    session.session_id, letter, "files" if kind == "idle" else "branch"
                )

    def _situation(self, session: Session) -> Situation:
        return Situation(
            session=session,
            away=self.away.is_on,
            owner_gone_at=self.clients.gone_at(session.owner),
            has_decision=bool(self.asks.decisions(session.key)),
            subagent_is_busy=any(one.report.busy for one in self.sessions.family(session.key)),
        )
