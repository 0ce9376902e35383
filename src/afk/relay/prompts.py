"""Permission prompts and questions: mails them, and turns a reply into their answer."""

import logging

from afk.letter import Letter, text
from afk.protocol import Answer, Delivery, Permission, Prompt, Questions
from afk.relay import answers, prompt_letters, words
from afk.relay.context import Context
from afk.relay.frame import SEE_FIRST_ANSWER, file_list
from afk.relay.privacy import Privacy
from afk.store.records import Ask, Reply, Session

log = logging.getLogger(__name__)


class Prompts:
    def __init__(self, context: Context) -> None:
        self._cx = context

    def mail_new(self, session: Session) -> None:
        """Also at the screen, if a reply waits behind them: its writer must be able to go on."""
        cx, open_ids = self._cx, [prompt.id for prompt in session.report.prompts]
        new = [p for p in session.report.prompts if p.id not in session.mailed_prompts]
        if not new or not (cx.away or cx.state.backlog.pending.keys(1, session=session.session_id)):
            return
        session.mailed_prompts = open_ids
        cx.sessions.save(session)
        for prompt in new:
            if isinstance(prompt, Questions) and prompt.needs_keyboard:
                cx.notice(session.session_id, "needsKeyboard", what=prompt_letters.summary(prompt))
                continue
            asked = prompt.questions if isinstance(prompt, Questions) else []
            ask = Ask(
                key="",
                session_id=session.session_id,
                kind=prompt.kind,
                prompt_id=prompt.id,
                prompt_session=session.key,
                client=session.owner,
                questions=asked,
                options=asked[0].labels if len(asked) == 1 else [],
            )
            cx.outbox.ask(self._letter(session, prompt), ask)

    def _letter(self, session: Session, prompt: Prompt) -> Letter:
        if not isinstance(prompt, Permission):
            return prompt_letters.questions(self._cx.text, prompt)
        privacy = Privacy(session.report.directory, self._cx.settings.config)
        by_subagent = session.key != session.session_id
        return prompt_letters.permission(self._cx.text, prompt, privacy, by_subagent)

    def withdraw_closed(self) -> None:
        """Those that were answered at the keyboard, aborted, or lost with their opencode."""
        for ask in self._cx.asks.open():
            if ask.prompt_id:
                session = self._cx.sessions.get(ask.prompt_session)
                if ask.prompt_id not in (prompt.id for prompt in session.report.prompts):
                    self._cx.asks.close(ask.key, "withdraw")

    def permit(self, reply: Reply, ask: Ask) -> Delivery | None:
        cx, delivery, verdict = self._cx, reply.delivery, words.verdict(reply.own_words)
        if ask.state != "open":
            cx.notice(ask.session_id, "late", delivery.body, what=ask.subject)
        elif reply.ambiguous:
            cx.notice(ask.session_id, "ambiguous", delivery.body)
        elif verdict == "unclear":
            self._say_how_to_answer(ask)
        else:
            cx.asks.close(ask.key, "answer", verdict)
            return _answering(delivery, ask, decision=verdict)
        return None

    def _say_how_to_answer(self, ask: Ask) -> None:
        log.info("the answer to permission %s was not clear", ask.key)
        first = self._cx.state.sent.get(ask.key)
        if first and not ask.hinted:
            ask.hinted = True
            letter = first.letter
            letter.blocks[0] = text(self._cx.text("permission.unclear"))
            letter.topic = self._cx.text("permission.unclearSubject", what=ask.subject)
            self._cx.outbox.ask(letter, ask)

    def answer(self, reply: Reply, ask: Ask) -> Delivery | None:
        delivery = reply.delivery
        if not (delivery.body or delivery.files):
            self._cx.notice(ask.session_id, "empty")
            return None
        matched = answers.match(reply.own_words, delivery.body, ask.questions)
        if matched:
            delivery.body = "\n".join(", ".join(answer) for answer in matched)
        if not self._cx.asks.close(ask.key, "answer"):
            delivery.remark = "late"
            return delivery
        unmatched = [[delivery.body], *[[SEE_FIRST_ANSWER]] * (len(ask.questions) - 1)]
        given = matched or unmatched
        if delivery.files:  # an answer can hold only text
            given[0] = [*given[0], file_list(delivery)]
        return _answering(delivery, ask, answers=given)


def _answering(delivery: Delivery, ask: Ask, **how: object) -> Delivery:
    target = {"client": ask.client, "session_id": ask.prompt_session, "prompt_id": ask.prompt_id}
    delivery.command = "answer"
    delivery.answer = Answer.model_validate({"ask": ask.key} | target | how)
    return delivery
