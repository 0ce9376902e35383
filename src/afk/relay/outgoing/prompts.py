"""Mails permission prompts and questions, and withdraws those that have closed."""

import logging
from dataclasses import dataclass

from afk.clock import MINUTE, NEVER, Clock, after
from afk.config import Settings
from afk.letter import Letter
from afk.protocol import Permission, Prompt
from afk.relay.core import Asks, Away, Outbox, Sessions
from afk.relay.letters import forms, notices
from afk.relay.letters import prompts as letters
from afk.relay.letters.privacy import Privacy
from afk.store.backlog import Backlog
from afk.store.records import Ask, FormAsk, PermissionAsk, PromptAsk, QuestionAsk, Session

log = logging.getLogger(__name__)

ANSWER_TAKES = MINUTE


@dataclass
class Prompts:
    settings: Settings
    away: Away
    backlog: Backlog
    asks: Asks
    sessions: Sessions
    outbox: Outbox
    now: Clock

    def review(self, session_id: str) -> int:
        """Sees that each open prompt has a live mail, and says when to look again.

        Also at the screen, if a reply waits behind it: its writer must be able to go on.
        """
        session, deadline = self.sessions.get(session_id), NEVER
        prompts, main_id = session.report.prompts, session.session_id
        if not (prompts and (self.away.is_on or self.backlog.has_waiting(main_id))):
            return deadline
        asks = {p.id: session.prompt_asks.get(p.id, "") for p in prompts}
        underway = self.asks.answers_on_their_way(main_id)
        for prompt in (prompt for prompt in prompts if prompt.id not in underway):
            if (due_at := self._mail_due_at(self.asks.get(asks[prompt.id]))) <= self.now():
                asks[prompt.id] = self._mail(session, prompt).key
            else:
                deadline = min(deadline, due_at)
        if asks != session.prompt_asks:
            session = self.sessions.get(session_id)
            session.prompt_asks = asks
            self.sessions.save(session)
        return deadline

    def _mail_due_at(self, ask: Ask | None) -> int:
        if ask and ask.state == "open":
            return NEVER
        if ask and ask.state == "answered":  # the report of its end follows, unless it did not take
            return after(ask.closed_at, ANSWER_TAKES, self.now())
        return 0

    def _mail(self, session: Session, prompt: Prompt) -> Ask:
        place = PromptAsk(
            session_id=session.session_id,
            prompt_id=prompt.id,
            prompt_session=session.key,
            client=session.owner,
        )
        ask: Ask
        if isinstance(prompt, Permission):
            ask = PermissionAsk(**dict(place))
        elif prompt.needs_keyboard:
            ask = FormAsk(**dict(place))
        else:
            ask = QuestionAsk(**dict(place), questions=prompt.questions)
        try:
            letter = self._letter(session, prompt)
        except Exception as error:
            log.exception("prompt %s is mailed bare", prompt.id)
            say = self.settings.text
            letter = forms.bare(say, say(f"want.{prompt.kind}"), type(error).__name__)
        self.outbox.ask(letter, ask)
        return ask

    def _letter(self, session: Session, prompt: Prompt) -> Letter:
        say = self.settings.text
        if isinstance(prompt, Permission):
            privacy = Privacy(session.report.directory, self.settings.config)
            return letters.permission(say, prompt, privacy, session.key != session.session_id)
        if prompt.needs_keyboard:
            return notices.notice(say, "needsKeyboard", what=letters.summary(prompt))
        return letters.questions(say, prompt, {})

    def close_ended(self) -> int:
        """Those that were answered at the keyboard, aborted, or lost with their opencode."""
        for ask in self.asks.open():
            if isinstance(ask, PromptAsk):
                session = self.sessions.get(ask.prompt_session)
                if all(prompt.id != ask.prompt_id for prompt in session.report.prompts):
                    is_lost = session.gone_at or session.owner != ask.client
                    self.asks.close(ask, "lose" if is_lost else "withdraw")
        return NEVER
