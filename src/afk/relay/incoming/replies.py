"""What a reply from the owner does: a command, an answer to an ask, or text for the session."""

from collections.abc import Sequence
from dataclasses import dataclass

from afk.protocol import Answer, Steer
from afk.relay.core import Asks, Outbox, Sessions
from afk.relay.delivery.dispatch import Dispatch
from afk.relay.incoming import words
from afk.relay.incoming.answers import Answers
from afk.relay.incoming.commands import Commands
from afk.relay.incoming.holds import Holds
from afk.store.backlog import Backlog
from afk.store.records import (
    Action,
    Ask,
    Decision,
    Hold,
    Message,
    PermissionAsk,
    Probe,
    QuestionAsk,
    Reply,
    Sent,
)


@dataclass
class Replies:
    backlog: Backlog
    asks: Asks
    sessions: Sessions
    outbox: Outbox
    holds: Holds
    answers: Answers
    commands: Commands
    dispatch: Dispatch

    def take(self, reply: Reply) -> None:
        message, ask, shown = reply.message, self.asks.get(reply.ask), self.outbox.get(reply.mail)
        typed = _command(reply, shown)
        decides = isinstance(ask, Decision) and ask.state == "open"
        actions: Sequence[Action | None]
        if typed and not typed.is_answer and not reply.doubted:
            actions = [self.commands.carry_out(typed, message)]
        elif shown and isinstance(ask, PermissionAsk):
            actions = self.answers.permit(reply, shown)
        else:
            actions = [self._answer(reply, ask)]

        first, *others = actions or [None]
        if not first:
            self.backlog.finish(message.key)
        elif first == "write" and isinstance(ask, Decision | QuestionAsk):
            self.dispatch.add(message, first, decides)
        elif first == "write" or (isinstance(first, Steer) and message.body):
            self._write(message, first)
        else:
            self.dispatch.add(message, first)
        for number, answer in enumerate(others, 2):
            assert isinstance(answer, Answer)
            # With no sender there is no notice: "always" may settle the others before their turn.
            sender = message.sender if answer.decision == "reject" else ""
            self.dispatch.add(_part_of(message, str(number), sender=sender), answer)
        if isinstance(first, Answer) and first.decision:
            self._pass_on_the_rest(reply)

    def _write(self, message: Message, action: Action = "write") -> None:
        """Any text wakes the agent, which must then be free to ask again."""
        decides = self.asks.end_decisions(message.session_id, "answer", by_other_text=True)
        self.dispatch.add(message, action, decides)

    def _pass_on_the_rest(self, reply: Reply) -> None:
        """What came with a yes follows it, as a message of its own."""
        said, message = reply.own_words, reply.message
        rest = words.below_the_yes(said)
        if not ((rest or message.files) and words.meaning(said) in ("once", "always")):
            return
        if self.sessions.is_real(message.session_id):
            self._write(_part_of(message, "more", body=rest, remark="belowYes"))
        else:
            self.outbox.tell(message.session_id, "noSession", rest)

    def _answer(self, reply: Reply, ask: Ask | None) -> Action | None:
        """What opencode must do with the reply's message. None for nothing."""
        message = reply.message
        if isinstance(ask, Hold):
            if released := self.holds.settle(ask, reply):
                self.take(released)
                self._pass_on_the_rest(reply)
        elif not self.sessions.is_real(message.session_id):
            if not isinstance(ask, Probe):
                self.outbox.tell(message.session_id, "noSession", message.body)
        elif message.is_empty:
            self.outbox.tell(message.session_id, "empty")
        elif isinstance(ask, QuestionAsk):
            return self.answers.answer_questions(reply, ask)
        else:
            return self.answers.decide(reply, ask) if isinstance(ask, Decision) else "write"
        return None


def _part_of(message: Message, name: str, **changes: str) -> Message:
    """For a reply that causes several deliveries."""
    names = {"key": f"{message.key}{name}", "uid": f"{message.uid}-{name}"}
    return message.model_copy(update=names | changes)


def _command(reply: Reply, shown: Sent | None) -> words.Command | None:
    """The one that was typed, or that the picked button stands for."""
    choices = [choice for choice in shown.letter.choices if choice.stands_for] if shown else []
    if pick := words.picked(reply.own_words, [choice.stands_for for choice in choices]):
        return words.command("\n".join(pick))
    names = [choice.label for choice in choices]
    if pick := words.picked(reply.own_words, names):
        return words.command(choices[names.index(pick[0])].stands_for)
    return words.command(reply.own_words)
