"""What the daemon knows of each session, from its clients' reports."""

from afk.clock import Clock
from afk.protocol import Prompt, SessionReport
from afk.relay.core.asks import Asks
from afk.relay.core.clients import Clients
from afk.store.records import Session
from afk.store.state import State


class Sessions:
    def __init__(self, state: State, asks: Asks, clients: Clients, now: Clock) -> None:
        self._table, self._asks, self._clients, self._now = state.sessions, asks, clients, now
        self.all = state.sessions.find

    def get(self, session_id: str) -> Session:
        """A blank one if no client has spoken of it."""
        return self._table.get(session_id) or Session(
            key=session_id, session_id=session_id, report=SessionReport(id=session_id)
        )

    def save(self, session: Session) -> None:
        session.at = self._now()
        self._table.put(session)

    def watched(self) -> list[Session]:
        return self._table.find(state="watched")

    def family(self, main_id: str) -> list[Session]:
        """A main session and its subagents, where there is anything to watch."""
        return self._table.find(state="watched", session=main_id)

    def prompts(self, main_id: str) -> list[Prompt]:
        return [prompt for one in self.family(main_id) for prompt in one.report.prompts]

    def take_report(self, client: str, report: SessionReport) -> None:
        self._clients.heard_from(client)
        session, now = self.get(report.id), self._now()
        if session.owner != client and report.since < session.report.since <= now:
            return  # another client has run it since
        if report.typed_at not in (0, session.report.typed_at):
            session.exchanges, session.loop_confirms = [], 0  # a person is there
            for decision in self._asks.decisions(report.id):
                if report.typed_at > decision.at or decision.at > now:
                    self._asks.close(decision, "answer")
        if report.activity == "deleted":
            self._asks.end_decisions(report.id, "withdraw")
        report.directory = report.directory or session.report.directory
        # It is back, so its next end is news, even in the same turn.
        session.told = [phase for phase in session.told if phase.kind != "gone"]
        has_changed = report != session.report
        session.report, session.gone_at, session.state = report, 0, "watched"
        session.storage = self._clients.storage_of(client) or session.storage
        session.seen_at, session.output_at = now, now if has_changed else session.output_at
        if report.since:
            session.owner = client
        if report.parent_id:
            session.session_id = self.get(report.parent_id).session_id
        self.save(session)
        if has_changed and session.session_id != session.key:
            main = self.get(session.session_id)
            main.output_at, main.state = now, "watched"
            self.save(main)
