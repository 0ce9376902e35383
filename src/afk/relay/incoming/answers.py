"""A reply as the answer to a decision, a permission or the question tool.

Each rule gives what opencode must do with the reply's message, or None for nothing.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from afk.config import Settings
from afk.protocol import Answer, Questions, Verdict
from afk.relay.core import Asks, Outbox
from afk.relay.delivery.frame import SEE_FIRST_ANSWER, file_list
from afk.relay.incoming import words
from afk.relay.incoming.words import questions
from afk.relay.letters import notices, prompts
from afk.store.records import Action, Decision, PermissionAsk, QuestionAsk, Reply, Sent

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

    def permit(self, reply: Reply, shown: Sent) -> Sequence[Action]:
        """One action for each prompt that it answers, of those that the mail showed."""
        say, message, meaning = self.settings.text, reply.message, words.meaning(reply.own_words)
        asks = [ask for ask in self.asks.of(shown) if isinstance(ask, PermissionAsk)]
        numbers = words.numbers(reply.own_words)
        if not all(0 < number <= len(asks) for number in numbers):
            meaning, numbers = "unclear", []
        meant = [asks[number - 1] for number in numbers] or asks
        if not (still_open := [ask for ask in meant if ask.state == "open"]):
            return self._after_its_end(reply, meant[0])
        if reply.ambiguous:
            self.outbox.tell(message.session_id, "ambiguous", message.body)
        elif meaning == "reject" or meaning == "question":
            message.remark = "asks" if meaning == "question" else None
            answers = [self._settle(ask, "reject") for ask in still_open]
            # opencode rejects a session's other prompts along with one.
            return list({answer.session_id: answer for answer in reversed(answers)}.values())
        elif not shown.letter.is_whole:
            letter = notices.notice(say, "notShown", message.body)
            letter.is_whole, letter.hint = False, ""
            self.outbox.ask(letter, *asks, returned=message.body)
        elif meaning == "unclear":
            log.info("the answer to permission %s was not clear", shown.ask)
            self.outbox.ask(notices.unclear(say, shown.letter, reply), *asks, returned=message.body)
        else:
            return [self._settle(ask, meaning) for ask in still_open]
        return []

    def _settle(self, ask: PermissionAsk, verdict: Verdict) -> Answer:
        ask.verdict = verdict
        self.asks.close(ask, "answer")
        return ask.answer(decision=verdict)

    def _after_its_end(self, reply: Reply, ask: PermissionAsk) -> list[Action]:
        """People reply to a session's newest mail, whatever that was about."""
        said, message = reply.own_words, reply.message
        is_yes = words.meaning(said) in ("once", "always") and not words.below_the_yes(said)
        if (is_yes or words.is_no(said) or not said) and not message.files:
            notice = "lost" if ask.state == "lost" else "late"
            self.outbox.tell(ask.session_id, notice, message.body, what=ask.subject)
            return []
        message.remark = "approvesNothing"
        return ["write"]

    def answer_questions(self, reply: Reply, ask: QuestionAsk) -> Action | None:
        message, asked, said = reply.message, ask.questions, reply.own_words
        if tap := questions.tapped(said, asked):
            ask.so_far[tap[0]] = tap[1]
            if ask.state == "open" and len(ask.so_far) < len(asked):
                prompt = Questions(id=ask.prompt_id, questions=asked)
                letter = prompts.questions(self.settings.text, prompt, ask.so_far)
                self.outbox.ask(letter, ask, returned=", ".join(tap[1]))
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
