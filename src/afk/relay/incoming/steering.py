"""The commands that name an agent, a model or a project. Each name is checked first."""

from dataclasses import dataclass

from afk.config import Settings
from afk.letter import Block, Choice
from afk.protocol import Steer
from afk.relay.core import Outbox, Sessions
from afk.relay.incoming.words import Command, names
from afk.relay.incoming.words.meaning import is_courtesy
from afk.relay.letters import notices, status
from afk.store.records import MACHINE, Action, Message

NAMES = ("plan", "build", "agent", "model", "compact")
BUTTONS = 40


@dataclass
class Steering:
    settings: Settings
    sessions: Sessions
    outbox: Outbox

    def steer(self, typed: Command, message: Message) -> Steer | None:
        project = self.sessions.project_of(self.sessions.get(message.session_id))
        if not (project and project.agents is not None):
            self.outbox.tell(message.session_id, "cannotSteer", message.body)
            return None
        steer, text = Steer(compact=True), typed.rest
        if typed.name != "compact":
            kind, said = "model" if typed.name == "model" else "agent", typed.name
            if typed.name == kind:
                said, beside = names.first_word(typed.beside)
                text = f"{beside}\n{typed.below}".strip()
            known = (project.models or []) if kind == "model" else project.agents
            found = names.matching(said, known, by_part=kind == "model")
            if len(found) != 1:
                self._list(kind, found or known, message, returned=bool(said or text))
                return None
            steer = Steer.model_validate({kind: found[0]})
        message.body = "" if is_courtesy(text) else text
        return steer

    def _list(self, kind: str, listed: list[str], message: Message, returned: bool) -> None:
        say = self.settings.text
        current = getattr(self.sessions.get(message.session_id).report, kind)
        choices = [
            Choice(
                label=name,
                answer=f"/pick {number}",
                stands_for=f"/{kind} {name}",
                badge=say("steer.current") if name == current else "",
            )
            for number, name in enumerate(listed[:BUTTONS], 1)
        ]
        letter = notices.notice(say, f"{kind}s", message.body if returned else "")
        letter.blocks.insert(1, Block(kind="options", choices=choices))
        if more := listed[BUTTONS:]:
            letter.blocks.insert(
                2, Block(kind="text", text=", ".join(more), label=say("steer.more"))
            )
        self.outbox.notice(message.session_id, letter)

    def new(self, task: str, message: Message) -> Action | None:
        """With @PROJECT, the message moves to the session that stands for that project."""
        projects = self.sessions.projects()
        if not (task.startswith(("@", "＠")) or message.session_id == MACHINE):
            message.body = task
            return "new"
        directories = [project.directory for project in projects]
        found, rest = names.project_and_task(task[1:], directories)
        if task.startswith(("@", "＠")) and len(found) == 1 and rest.strip():
            message.session_id, message.body = projects[directories.index(found[0])].key, rest
            return "new"
        letter = notices.notice(self.settings.text, "projects", message.body)
        letter.blocks.insert(1, status.projects_listed(self.settings.text, projects))
        self.outbox.notice(message.session_id, letter)
        return None
