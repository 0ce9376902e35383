"""The mail commands that afk answers itself: /status, /diff and /help."""

from dataclasses import dataclass

from afk.config import Settings
from afk.letter import Block, Letter, text
from afk.relay.core import Asks, Clients, Outbox, Sessions
from afk.relay.letters import prompts, stops
from afk.store.records import Session
from afk.text import one_line


@dataclass
class Commands:
    settings: Settings
    clients: Clients
    asks: Asks
    sessions: Sessions
    outbox: Outbox

    def answer(self, command: str, session_id: str) -> None:
        say = self.settings.text
        blocks = self._status() if command == "status" else []
        letter = Letter(
            want=say("want.notice"),
            topic=say(f"command.{command}Subject"),
            blocks=[text(say("command.help"))] if command == "help" else blocks,
            hint=say("command.hint" if self.asks.open(session_id) else "notice.replyHint"),
        )
        self.outbox.notice(session_id, letter, "patch" if command == "diff" else "branch")

    def _status(self) -> list[Block]:
        live = [
            session
            for session in self.sessions.all()
            if session.owner in self.clients.connected
            and not session.report.parent_id
            and session.report.activity != "deleted"
        ]
        live.sort(key=lambda session: (not session.report.busy, -session.report.since))
        count = text(self.settings.text("command.status", count=len(live)))
        return [count, *map(self._describe, live)]

    def _describe(self, session: Session) -> Block:
        say, report = self.settings.text, session.report
        waits_on = [prompts.summary(prompt) for prompt in self.sessions.prompts(session.key)]
        waits_on += [decision.subject for decision in self.asks.decisions(session.key)]
        state = "state.waiting" if waits_on else f"state.{report.activity}"
        lines = [
            f"{session.key}: {say(state, problem=report.problem)}",
            *(say("state.waitsOn", what=what) for what in waits_on),
            *stops.todo_lines(report),
        ]
        return text("\n".join(lines), one_line(f"{session.project}: {report.title}"))
