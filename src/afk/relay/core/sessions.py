"""What the daemon knows of each session, from its clients' reports."""

import logging

from afk.clock import DAY, Clock
from afk.protocol import Prompt, Report, SessionReport
from afk.relay.core.asks import Asks
from afk.relay.core.away import Away
from afk.relay.core.clients import Clients
from afk.store.backlog import key_of
from afk.store.records import MACHINE, Pending, Project, Session
from afk.store.state import State

log = logging.getLogger(__name__)


def _project_key(directory: str, storage: str) -> str:
    return f"ses_afkdir{key_of(directory, storage)}"


class Sessions:
    def __init__(self, state: State, away: Away, asks: Asks, clients: Clients, now: Clock) -> None:
        self._table, self._asks, self._clients, self._now = state.sessions, asks, clients, now
        self._away, self._projects, self._prompts = away, state.projects, state.prompts

    def get(self, session_id: str) -> Session:
        """A blank one if no client has spoken of it."""
        if session := self._table.get(session_id):
            return session
        session = Session(
            key=session_id, session_id=session_id, report=SessionReport(id=session_id)
        )
        if project := self._projects.get(session_id):
            session.report.directory, session.storage = project.directory, project.storage
        return session

    def save(self, session: Session) -> None:
        session.at = self._now()
        self._table.put(session)

    def took_mail(self, session_id: str, at: int, pending: Pending) -> None:
        session = self.get(session_id)
        session.written_at = at
        if pending.goes_into_the_session:
            session.maybe_unread = [*session.maybe_unread, pending.message.body[:4000]][-10:]
        elif pending.action == "stop":
            session.maybe_unread = []
        self.save(session)

    def since(self, moment: int) -> list[Session]:
        return self._table.find(since=moment)

    def projects(self) -> list[Project]:
        """One for each directory, the last used first."""
        newest = {one.directory: one for one in sorted(self._projects.find(), key=lambda p: p.at)}
        return sorted(newest.values(), key=lambda project: -project.at)

    def project_of(self, session: Session) -> Project | None:
        return self._projects.get(_project_key(session.report.directory, session.storage))

    def is_real(self, session_id: str) -> bool:
        """Mail about afk itself, or about a project, has an id that stands for a session."""
        return session_id != MACHINE and not self._projects.get(session_id)

    def note_project(self, report: Report) -> None:
        if not (client := self._clients.connected.get(report.instance_id)):
            return
        key, now = _project_key(client.directory, client.storage), self._now()
        known = self._projects.get(key)
        project = known or Project(key=key, directory=client.directory, storage=client.storage)
        if report.agents is not None:
            project.agents, project.models = report.agents, report.models or []
        if report.agents is not None or not client.ready or abs(now - project.at) > DAY:
            project.at = now
            self._projects.put(project)

    def watched(self) -> list[Session]:
        return self._table.find(state="watched")

    def family(self, main_id: str) -> list[Session]:
        """A main session and its subagents, where there is anything to watch."""
        return self._table.find(state="watched", session=main_id)

    def prompt(self, session: Session, prompt_id: str) -> Prompt | None:
        stored = self._prompts.get(session.prompt_key(prompt_id))
        return stored.prompt if stored else None

    def prompts(self, main_id: str) -> list[Prompt]:
        family = self.family(main_id)
        found = (self.prompt(one, prompt_id) for one in family for prompt_id in one.prompts_since)
        return [prompt for prompt in found if prompt]

    def set_prompts(self, session: Session, prompts: list[Prompt]) -> bool:
        """Whether they have changed. The caller saves the session."""
        before, now = session.prompts_since, self._now()
        session.prompts_since = {prompt.id: before.get(prompt.id, now) for prompt in prompts}
        ended = before.keys() - session.prompts_since.keys()
        for prompt_id in ended:
            self._prompts.delete(session.prompt_key(prompt_id))
            session.prompt_asks.pop(prompt_id, None)
        changed = [prompt for prompt in prompts if prompt != self.prompt(session, prompt.id)]
        for prompt in changed:
            self._prompts.put(session.open_prompt(prompt))
        return bool(ended or changed)

    def take_report(self, client: str, report: SessionReport) -> None:
        self._clients.heard_from(client)
        session, now = self.get(report.id), self._now()
        if session.owner != client and report.since < session.report.since <= now:
            return  # another client has run it since
        if report.typed_at not in (0, session.report.typed_at):
            session.exchanges, session.loop_confirms = [], 0  # a person is there
            session.written_at = 0
            self._away.uncover(session.session_id)
            for decision in self._asks.decisions(report.id):
                if report.typed_at > decision.at or decision.at > now:
                    self._asks.close(decision, "answer")
        if report.activity == "deleted":
            self._asks.end_decisions(report.id, "withdraw")
        report.directory = report.directory or session.report.directory
        # It is back, so its next end is news, even in the same turn.
        session.told = [phase for phase in session.told if phase.kind != "gone"]
        if report.since != session.report.since:
            log.info("session %s is %s", report.id, report.activity)
            if report.activity in ("idle", "failed"):
                session.maybe_unread = []
        if report.parent_id:
            session.session_id = self.get(report.parent_id).session_id
        prompts, report = report.prompts, report.model_copy(update={"prompts": []})
        has_changed = self.set_prompts(session, prompts) or report != session.report
        session.report, session.gone_at, session.state = report, 0, "watched"
        session.storage = self._clients.storage_of(client) or session.storage
        session.seen_at, session.output_at = now, now if has_changed else session.output_at
        if report.since:
            session.owner = client
        self.save(session)
        if has_changed and session.session_id != session.key:
            main = self.get(session.session_id)
            main.output_at, main.state = now, "watched"
            self.save(main)
