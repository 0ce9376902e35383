"""Checks a mail against the state just before it goes, as it may have waited for hours."""

from dataclasses import dataclass

from afk.config import Settings
from afk.relay.core import Asks, Away, Clients, Outbox, Sessions
from afk.relay.core.waker import Waker
from afk.relay.letters import stops
from afk.store.backlog import Backlog
from afk.store.records import Sent, Session


@dataclass
class Freshness:
    settings: Settings
    backlog: Backlog
    away: Away
    clients: Clients
    asks: Asks
    sessions: Sessions
    outbox: Outbox
    waker: Waker

    def is_still_true(self, mail: Sent) -> bool:
        if asks := self.asks.of(mail):
            return any(ask.state == "open" for ask in asks)
        if mail.waiting_reply:
            return bool(self.backlog.pending.get(mail.waiting_reply))
        if mail.stop:
            session = self.sessions.get(mail.stop.session_id)
            is_current = mail.stop.phase in (session.phase, session.silence)
            return is_current and self.away.covers(mail.session_id)
        return True

    def withdraw(self, mail: Sent) -> None:
        mail.state = "dropped"
        self.outbox.save(mail)
        if mail.returned and (ask := self.asks.get(mail.ask)):
            self.outbox.tell(mail.session_id, "late", mail.returned, what=ask.subject)
        # It is news again if they leave without seeing it.
        if mail.stop and not self.away.covers(mail.session_id):
            session = self.sessions.get(mail.stop.session_id)
            session.told = [phase for phase in session.told if phase != mail.stop.phase]
            session.state = "watched"
            self.sessions.save(session)

    def update(self, mail: Sent) -> None:
        """Says what a reply will do, now that opencode may have closed or come back."""
        say, session = self.settings.text, self.sessions.get(mail.session_id)
        is_open = self._is_open(session)
        if mail.stop and mail.stop.phase.kind == "gone":
            kind = "back" if is_open else "gone"
            self.outbox.rewrite(mail, stops.stop(say, kind, session.report))
        elif not is_open and mail.letter.hint and not mail.notice:
            mail.letter.hint = say("stop.closedHint")
        prospect = None if is_open or mail.notice else self.waker.prospect(session)
        if prospect and prospect.will_wake and mail.letter.hint:
            mail.letter.hint = say("stop.wakeHint")

    def _is_open(self, session: Session) -> bool:
        has_run = session.owner or session.report.since
        return not has_run or self.clients.can_reach(session)
