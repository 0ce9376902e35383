"""Mails the user, once, when a session has stopped while they are away."""

from dataclasses import dataclass

from afk.clock import NEVER, Clock
from afk.config import Settings
from afk.letter import Letter
from afk.relay.core import Asks, Away, Clients, Outbox, Sessions
from afk.relay.letters import stops as letters
from afk.relay.outgoing.due import Due, Situation, what_is_due
from afk.store.records import GitSummary, Phase, Session, Stop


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
            it = self._situation(session := self.sessions.get(session_id))
            due, deadline = what_is_due(it, self.settings.tuning, self.now())
            match due:
                case Due.WATCH:
                    return deadline
                case Due.SETTLE:
                    session.state = "settled"
                    self.sessions.save(session)
                    return NEVER
                case Due.MARK_GONE:
                    session.gone_at, session.report.activity = self.now(), "aborted"
                    self.sessions.set_prompts(session, [])
                    self.sessions.save(session)
                case Due.PASS_OVER:
                    self._mark_told(session, session.phase)
                case Due.MAIL:
                    letter = letters.stop(self.settings.text, session.phase.kind, session.report)
                    self._mail(session, session.phase, letter)
                case Due.MAIL_SILENCE if session.silence:
                    reports = [one.report for one in it.family]
                    letter = letters.silent(self.settings.text, session.output_at, reports)
                    self._mail(session, session.silence, letter)

    def _mark_told(self, session: Session, phase: Phase) -> None:
        if phase.kind != "silent" and phase.since >= session.written_at:
            session.written_at = 0
        current = (session.phase, session.silence)
        session.told = [phase, *(told for told in session.told if told in current)]
        self.sessions.save(session)

    def _mail(self, session: Session, phase: Phase, letter: Letter) -> None:
        self._mark_told(session, phase)
        git: GitSummary = "files" if phase.kind == "idle" else "branch"
        mail = self.outbox.draft(session.session_id, letter, git)
        mail.stop = Stop(session_id=session.key, phase=phase)
        self.outbox.queue(mail)

    def _situation(self, session: Session) -> Situation:
        return Situation(
            session=session,
            away=self.away.covers(session.session_id),
            owner_gone_at=self.clients.gone_at(session.owner),
            has_decision=bool(self.asks.decisions(session.key)),
            family=self.sessions.family(session.key),
        )
