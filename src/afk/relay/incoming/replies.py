"""What a reply from the owner does: a command, an answer to an ask, or text for the session."""

from dataclasses import dataclass

from afk.relay.core import Asks, Outbox
from afk.relay.delivery.dispatch import Dispatch
from afk.relay.incoming import words
from afk.relay.incoming.answers import Answers
from afk.relay.incoming.commands import Commands
from afk.relay.incoming.holds import Holds
from afk.store.backlog import Backlog
from afk.store.records import (
    MACHINE,
    Action,
    Ask,
    Decision,
    Hold,
    Message,
    PermissionAsk,
    Probe,
    QuestionAsk,
    Reply,
)


@dataclass
class Replies:
    backlog: Backlog
    asks: Asks
    outbox: Outbox
    holds: Holds
    answers: Answers
    commands: Commands
    dispatch: Dispatch

    def take(self, reply: Reply) -> None:
        message, ask = reply.message, self.asks.get(reply.ask)
        decides = isinstance(ask, Decision) and ask.state == "open"
        if not (action := self._action(reply, ask)):
            self.backlog.finish(message.key)
        elif action == "write" and not isinstance(ask, Decision | QuestionAsk):
            self._write(message)
        else:
            self.dispatch.add(message, action, decides and action == "write")
        if isinstance(ask, PermissionAsk) and action == ask.answer(ask.verdict):
            self._pass_on_the_rest(reply)

    def _write(self, message: Message) -> None:
        """Any text wakes the agent, which must then be free to ask again."""
        decides = self.asks.end_decisions(message.session_id, "answer", by_other_text=True)
        self.dispatch.add(message, "write", decides)

    def _pass_on_the_rest(self, reply: Reply) -> None:
        """What came with a yes follows it, as a message of its own."""
        said, message = reply.own_words, reply.message
        rest = words.below_the_yes(said)
        if (rest or message.files) and words.meaning(said) in ("once", "always"):
            names = {"key": f"{message.key}b", "uid": f"{message.uid}-more"}
            self._write(message.model_copy(update=names | {"body": rest, "remark": "belowYes"}))

    def _action(self, reply: Reply, ask: Ask | None) -> Action | None:
        """What opencode must do with the reply's message. None for nothing."""
        message, typed = reply.message, words.command(reply.own_words)
        if typed and not typed.is_answer and not reply.doubted:
            return self.commands.carry_out(typed, message)
        if isinstance(ask, PermissionAsk):
            return self.answers.permit(reply, ask)
        if isinstance(ask, Hold):
            if released := self.holds.settle(ask, reply):
                self.take(released)
                self._pass_on_the_rest(reply)
        elif message.session_id == MACHINE:
            if not isinstance(ask, Probe):
                self.outbox.tell(MACHINE, "noSession", message.body)
        elif not (message.body or message.files):
            self.outbox.tell(message.session_id, "empty")
        elif isinstance(ask, QuestionAsk):
            return self.answers.answer_questions(reply, ask)
        else:
            return self.answers.decide(reply, ask) if isinstance(ask, Decision) else "write"
        return None
