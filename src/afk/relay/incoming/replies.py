"""What a reply from the owner does."""

import logging
import re
from dataclasses import dataclass

from afk.config import Settings
from afk.letter import Letter, text
from afk.protocol import Answer
from afk.relay.core import Asks, Outbox
from afk.relay.delivery.dispatch import Dispatch
from afk.relay.delivery.frame import SEE_FIRST_ANSWER, file_list
from afk.relay.incoming import questions, words
from afk.relay.incoming.commands import Commands
from afk.relay.incoming.holds import Holds
from afk.relay.letters import notices
from afk.store.backlog import Backlog
from afk.store.records import (
    MACHINE,
    Action,
    Ask,
    Decision,
    Hold,
    PermissionAsk,
    Probe,
    QuestionAsk,
    Reply,
)

log = logging.getLogger(__name__)

_NEW = re.compile(r"/new\s+(.+)", re.DOTALL | re.IGNORECASE)


@dataclass
class Replies:
    """Each rule gives what opencode must do with the reply's message, or None for nothing."""

    settings: Settings
    backlog: Backlog
    asks: Asks
    outbox: Outbox
    holds: Holds
    commands: Commands
    dispatch: Dispatch

    def take(self, reply: Reply) -> None:
        message, ask = reply.message, self.asks.get(reply.ask)
        decides = isinstance(ask, Decision) and ask.state == "open"
        if not (action := self._action(reply, ask)):
            self.backlog.finish(message.key)
            return
        if action == "write" and not ask:  # it wakes the agent, which must be free to ask again
            decides = self.asks.end_decisions(message.session_id, "answer", by_other_text=True)
        self.dispatch.add(message, action, decides and action == "write")

    def _action(self, reply: Reply, ask: Ask | None) -> Action | None:
        message, command = reply.message, words.command(reply.own_words)
        if reply.doubted:
            return self._answer(reply, ask)
        # In its own words, so that "/new" above a signature is still a bare one.
        task = _NEW.fullmatch(reply.own_words)
        settles_a_hold = isinstance(ask, Hold) and not (command or task)
        needs_session = command not in ("status", "help") and not settles_a_hold
        if needs_session and message.session_id == MACHINE:
            if not isinstance(ask, Probe):
                self.outbox.tell(MACHINE, "noSession", message.body)
            return None
        if task:
            message.body = (_NEW.fullmatch(message.body) or task)[1]
            return "new"
        if command == "stop":
            self.asks.end_decisions(message.session_id, "withdraw")
            return "stop"
        if command:
            self.commands.answer(command, message.session_id)
            return None
        return self._answer(reply, ask)

    def _answer(self, reply: Reply, ask: Ask | None) -> Action | None:
        if not (reply.message.body or reply.message.files or isinstance(ask, PermissionAsk)):
            self.outbox.tell(reply.message.session_id, "empty")
            return None
        match ask:
            case PermissionAsk():
                return self._permit(reply, ask)
            case QuestionAsk():
                return self._answer_questions(reply, ask)
            case Decision():
                self._decide(reply, ask)
            case Hold():
                if released := self.holds.settle(ask, reply):
                    self.take(released)
                return None
        return "write"

    def _decide(self, reply: Reply, decision: Decision) -> None:
        message = reply.message
        if choice := words.picked(reply.own_words, decision.options):
            message.body, message.remark = "\n\n".join(filter(None, choice)), "picked"
        if decision.ended_by_other_text:
            decision.ended_by_other_text = False
            self.asks.save(decision)
        elif not self.asks.close(decision, "answer"):
            message.remark = "late"

    def _permit(self, reply: Reply, ask: PermissionAsk) -> Answer | None:
        body, verdict = reply.message.body, words.verdict(reply.own_words)
        shown = self.outbox.get(reply.mail)
        if ask.state != "open":
            notice = "lost" if ask.state == "lost" else "late"
            self.outbox.tell(ask.session_id, notice, body, what=ask.subject)
        elif reply.ambiguous:
            self.outbox.tell(ask.session_id, "ambiguous", body)
        elif verdict != "reject" and not (shown and shown.letter.is_whole):
            letter = notices.notice(self.settings.text, "notShown", body)
            letter.is_whole, letter.hint = False, ""
            self._ask_again(letter, ask, body)
        elif verdict != "unclear":
            ask.verdict = verdict
            self.asks.close(ask, "answer")
            return ask.answer(decision=verdict)
        elif shown:
            self._say_how_to_answer(ask, shown.letter, body)
        return None

    def _say_how_to_answer(self, ask: PermissionAsk, letter: Letter, body: str) -> None:
        log.info("the answer to permission %s was not clear", ask.key)
        say = self.settings.text
        if not ask.hinted:
            ask.hinted = True
            letter.blocks[0] = text(say("permission.unclear"))
            letter.topic = say("permission.unclearSubject", what=ask.subject)
            self._ask_again(letter, ask, body)

    def _ask_again(self, letter: Letter, ask: PermissionAsk, returned: str) -> None:
        mail = self.outbox.ask(letter, ask)
        mail.returned = returned
        self.outbox.save(mail)

    def _answer_questions(self, reply: Reply, ask: QuestionAsk) -> Action | None:
        message = reply.message
        if matched := questions.match(reply.own_words, message.body, ask.questions):
            message.body = "\n".join(", ".join(answer) for answer in matched)
        if not self.asks.close(ask, "answer"):
            message.remark = "late"
            return "write"
        given = matched or [[message.body], *[[SEE_FIRST_ANSWER]] * (len(ask.questions) - 1)]
        if message.files:  # an answer can hold only text
            given[0] = [*given[0], file_list(message)]
        return ask.answer(answers=given)
