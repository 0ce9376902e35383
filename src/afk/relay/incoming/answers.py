"""A reply as the answer to a decision, a permission or the question tool.

Each rule gives what opencode must do with the reply's message, or None for nothing.
"""

import logging
from dataclasses import dataclass

from afk.config import Settings
from afk.protocol import Questions, Verdict
from afk.relay.core import Asks, Outbox
from afk.relay.delivery.frame import SEE_FIRST_ANSWER, file_list
from afk.relay.incoming import words
from afk.relay.incoming.words import questions
from afk.relay.letters import notices, prompts
from afk.store.records import Action, Decision, PermissionAsk, QuestionAsk, Reply

log = logging.getLogger(__name__)


@dataclass
class Answers:
    settings: Settings
    asks: Asks
    outbox: Outbox

    def decide(self, reply: Reply, decision: Decision) -> Action:
        message = reply.message
        if choice := words.picked(reply.own_words, decision.options):
            message.body, message.remark = "\n\n".join(filter(None, choice)), "picked"
        if decision.ended_by_other_text:
            decision.ended_by_other_text = False
            self.asks.save(decision)
        elif not self.asks.close(decision, "answer"):
            message.remark = "late"
        return "write"

    def permit(self, reply: Reply, ask: PermissionAsk) -> Action | None:
        say, message = self.settings.text, reply.message
        meaning, shown = words.meaning(reply.own_words), self.outbox.get(reply.mail)
        if ask.state != "open":
            return self._after_its_end(reply, ask)
        if reply.ambiguous:
            self.outbox.tell(ask.session_id, "ambiguous", message.body)
        elif meaning == "reject" or meaning == "question":
            message.remark = "asks" if meaning == "question" else None
            return self._settle(ask, "reject")
        elif not (shown and shown.letter.is_whole):
            letter = notices.notice(say, "notShown", message.body)
            letter.is_whole, letter.hint = False, ""
            self.outbox.ask_again(letter, ask, message.body)
        elif meaning == "unclear":
            log.info("the answer to permission %s was not clear", ask.key)
            shown.letter.topic = ask.subject
            self.outbox.ask_again(notices.unclear(say, shown.letter, reply), ask, message.body)
        else:
            return self._settle(ask, meaning)
        return None

    def _settle(self, ask: PermissionAsk, verdict: Verdict) -> Action:
        ask.verdict = verdict
        self.asks.close(ask, "answer")
        return ask.answer(decision=verdict)

    def _after_its_end(self, reply: Reply, ask: PermissionAsk) -> Action | None:
        """People reply to a session's newest mail, whatever that was about."""
        said, message = reply.own_words, reply.message
        is_yes = words.meaning(said) in ("once", "always") and not words.below_the_yes(said)
        if (is_yes or words.is_no(said) or not said) and not message.files:
            notice = "lost" if ask.state == "lost" else "late"
            self.outbox.tell(ask.session_id, notice, message.body, what=ask.subject)
            return None
        message.remark = "approvesNothing"
        return "write"

    def answer_questions(self, reply: Reply, ask: QuestionAsk) -> Action | None:
        message, asked, said = reply.message, ask.questions, reply.own_words
        if tap := questions.tapped(said, asked):
            ask.so_far[tap[0]] = tap[1]
            if ask.state == "open" and len(ask.so_far) < len(asked):
                prompt = Questions(id=ask.prompt_id, questions=asked)
                letter = prompts.questions(self.settings.text, prompt, ask.so_far)
                self.outbox.ask_again(letter, ask, ", ".join(tap[1]))
                return None
        so_far = [ask.so_far.get(place, []) for place in range(len(asked))]
        matched = so_far if tap else questions.match_the_rest(said, message.body, asked, ask.so_far)
        if matched:
            message.body = "\n".join(", ".join(answer) for answer in matched)
        if not self.asks.close(ask, "answer"):
            message.remark = "late"
            return "write"
        given = matched or [answer or [SEE_FIRST_ANSWER] for answer in so_far]
        if not matched:
            given[0] = [*so_far[0], message.body]
        if message.files:  # an answer can hold only text
            given[0] = [*given[0], file_list(message)]
        return ask.answer(answers=given)
