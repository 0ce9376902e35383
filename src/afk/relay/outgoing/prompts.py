"""Mails permission prompts and questions, and withdraws those that have closed."""

from dataclasses import dataclass

from afk.config import Settings
from afk.protocol import Permission, Prompt
from afk.relay.core import Asks, Away, Outbox, Sessions
from afk.relay.letters import prompts as letters
from afk.relay.letters.privacy import Privacy
from afk.store.backlog import Backlog
from afk.store.records import PermissionAsk, PromptAsk, QuestionAsk, Session


@dataclass
class Prompts:
    settings: Settings
    away: Away
    backlog: Backlog
    asks: Asks
    sessions: Sessions
    outbox: Outbox

    def mail_new(self, session_id: str) -> None:
        """Also at the screen, if a reply waits behind them: its writer must be able to go on."""
        session = self.sessions.get(session_id)
        new = [p for p in session.report.prompts if p.id not in session.mailed_prompts]
        if new and (self.away.is_on or self.backlog.has_waiting(session.session_id)):
            session.mailed_prompts = [prompt.id for prompt in session.report.prompts]
            self.sessions.save(session)
            for prompt in new:
                self._mail(session, prompt)

    def _mail(self, session: Session, prompt: Prompt) -> None:
        say, main_id = self.settings.text, session.session_id
        place = PromptAsk(
            session_id=main_id,
            prompt_id=prompt.id,
            prompt_session=session.key,
            client=session.owner,
        )
        if isinstance(prompt, Permission):
            privacy = Privacy(session.report.directory, self.settings.config)
            letter = letters.permission(say, prompt, privacy, by_subagent=session.key != main_id)
            self.outbox.ask(letter, PermissionAsk(**dict(place)))
        elif prompt.needs_keyboard:
            self.outbox.tell(main_id, "needsKeyboard", what=letters.summary(prompt))
        else:
            ask = QuestionAsk(**dict(place), questions=prompt.questions)
            self.outbox.ask(letters.questions(say, prompt), ask)

    def withdraw_closed(self) -> None:
        """Those that were answered at the keyboard, aborted, or lost with their opencode."""
        for ask in self.asks.open():
            if isinstance(ask, PromptAsk):
                still_open = self.sessions.get(ask.prompt_session).report.prompts
                if all(prompt.id != ask.prompt_id for prompt in still_open):
                    self.asks.close(ask, "withdraw")
