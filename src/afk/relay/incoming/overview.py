"""Gathers what /status shows."""

from dataclasses import dataclass

from afk.clock import DAY, Clock
from afk.config import Settings
from afk.letter import Block
from afk.relay.core import Asks, Away, Clients, Sessions
from afk.relay.letters import prompts, status
from afk.store.backlog import Backlog
from afk.store.records import PromptAsk, Session

RECENT = 2 * DAY
SHOWN = 20


@dataclass
class Overview:
    settings: Settings
    backlog: Backlog
    away: Away
    clients: Clients
    asks: Asks
    sessions: Sessions
    now: Clock

    def blocks(self) -> list[Block]:
        waiting = {ask.session_id for ask in self.asks.open()} | set(
            self.backlog.pending.sessions()
        )
        recent = [*self.sessions.since(self.now() - RECENT), *self.sessions.watched()]
        found = {one.key: one for one in (*recent, *map(self.sessions.get, waiting))}
        listed = [
            session
            for session in found.values()
            if self.sessions.is_real(session.key)
            and not session.report.parent_id
            and (session.key in waiting or session.report.since)
            and session.report.activity != "deleted"
        ]
        listed.sort(key=lambda s: (s.key not in waiting, not s.report.busy, -s.report.since))
        entries = [self._entry(session) for session in listed[:SHOWN]]
        say, projects = self.settings.text, self.sessions.projects()
        return status.status(say, self.away.mode, entries, projects, self.now())

    def _entry(self, session: Session) -> status.Entry:
        say, asks = self.settings.text, self.asks.open(session.key)
        mailed = {ask.prompt_id for ask in asks if isinstance(ask, PromptAsk)}
        unmailed = [one for one in self.sessions.prompts(session.key) if one.id not in mailed]
        return status.Entry(
            session=session,
            is_open=self.clients.can_reach(session),
            prompts=[prompts.summary(say, one, session.report.directory) for one in unmailed],
            asks=asks,
            waiting=self.backlog.waiting_for(session.key),
        )
