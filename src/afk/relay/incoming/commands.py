"""Commands by mail."""

from dataclasses import dataclass

from afk.config import Settings
from afk.letter import Block, Letter, quote, text
from afk.relay.core import Asks, Clients, Outbox, Sessions
from afk.relay.incoming.words.meaning import is_courtesy
from afk.relay.incoming.words.slash import MISTYPED, Command, command
from afk.relay.letters import prompts, stops
from afk.relay.letters.notices import TEST_BUTTON
from afk.store.records import MACHINE, Action, Message, Session
from afk.text import one_line


@dataclass
class Commands:
    settings: Settings
    clients: Clients
    asks: Asks
    sessions: Sessions
    outbox: Outbox

    def carry_out(self, typed: Command, message: Message) -> Action | None:
        """What opencode must do for a command. None if afk has answered it."""
        session_id = message.session_id
        more = "" if is_courtesy(typed.rest) else typed.rest
        if session_id == MACHINE and TEST_BUTTON in message.body:
            return None  # tapped again
        if session_id == MACHINE and typed.name in ("new", "stop", "diff"):
            self.outbox.tell(MACHINE, "noSession", message.body)
        elif typed.name == "new" and typed.rest:
            # From the whole text where it can be, which has the lines that the task answers.
            whole = command(message.body)
            message.body = (whole if whole and whole.name == "new" else typed).rest
            return "new"
        elif typed.name == "stop":
            self.asks.end_decisions(session_id, "withdraw")
            message.body = more
            return "stop"
        elif typed.name in ("new", MISTYPED):
            self._answer("help", session_id, message.body, "command.notUnderstood")
        else:
            self._answer(typed.name, session_id, more, "command.notPassedOn")
        return None

    def _answer(self, name: str, session_id: str, returned: str, why_returned: str) -> None:
        say = self.settings.text
        blocks = [quote(returned, say(why_returned))] if returned else []
        blocks += self._status() if name == "status" else []
        blocks += [text(say("command.help"))] if name == "help" else []
        letter = Letter(
            want=say("want.notice"),
            topic=say(f"command.{name}Subject"),
            blocks=blocks,
            hint=say("command.hint" if self.asks.open(session_id) else "notice.replyHint"),
        )
        self.outbox.notice(session_id, letter, "patch" if name == "diff" else "branch")

    def _status(self) -> list[Block]:
        live = [
            session
            for session in self.sessions.since(0)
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
