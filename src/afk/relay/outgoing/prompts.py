"""Mails permission prompts and questions, and withdraws those that have closed."""

import logging
from dataclasses import dataclass
from typing import NamedTuple

from afk.clock import MINUTE, NEVER, Clock, after
from afk.config import Settings
from afk.letter import Letter
from afk.messages import Messages
from afk.protocol import Permission, Prompt
from afk.relay.core import Asks, Away, Outbox, Sessions
from afk.relay.letters import forms, notices
from afk.relay.letters import prompts as letters
from afk.relay.letters.permissions import Asked, permission_letter
from afk.relay.letters.privacy import Privacy
from afk.store.backlog import Backlog
from afk.store.records import Ask, FormAsk, PermissionAsk, PromptAsk, QuestionAsk, Session

log = logging.getLogger(__name__)

ANSWER_TAKES = MINUTE
GATHER = 250  # ms, for permissions that open together
DIFFS_PER_MAIL = 5_000_000  # characters


class Open(NamedTuple):
    session: Session
    prompt: Prompt

    @property
    def since(self) -> int:
        return self.session.prompts_since[self.prompt.id]

    def ask(self, say: Messages) -> PermissionAsk | FormAsk | QuestionAsk:
        place = PromptAsk(
            session_id=self.session.session_id,
            subject=letters.summary(say, self.prompt, self.session.report.directory),
            prompt_id=self.prompt.id,
            prompt_session=self.session.key,
            client=self.session.owner,
        )
        if isinstance(self.prompt, Permission):
            return PermissionAsk(**dict(place))
        if self.prompt.needs_keyboard:
            return FormAsk(**dict(place))
        return QuestionAsk(**dict(place), questions=self.prompt.questions)


def _batches(permissions: list[Open]) -> list[list[Open]]:
    """One, unless no server would take it."""
    batches: list[list[Open]] = []
    room = 0
    for one in permissions:
        assert isinstance(one.prompt, Permission)
        size = sum(len(change.diff) for change in one.prompt.changes)
        if not batches or size > room:
            batches.append([])
            room = DIFFS_PER_MAIL
        batches[-1].append(one)
        room -= size
    return batches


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
        """Sees that each open prompt of a session and its subagents has a live mail.

        Also at the screen, if a reply waits behind it: its writer must be able to go on.
        """
        main_id, now = self.sessions.get(session_id).session_id, self.now()
        asking = [one for one in self.sessions.family(main_id) if one.has_prompts]
        if not asking or asking[0].key != session_id:
            return NEVER  # each family once
        if not (self.away.covers(main_id) or self.backlog.has_waiting(main_id)):
            if (away_at := self._away_at(asking)) > now:
                return away_at
            self.away.switch("on")
        due, deadline = self._without_a_live_mail(main_id, asking)
        mails = [[one] for one in due if not isinstance(one.prompt, Permission)]
        if permissions := [one for one in due if isinstance(one.prompt, Permission)]:
            if (gathered_at := after(min(one.since for one in permissions), GATHER, now)) > now:
                deadline = min(deadline, gathered_at)
            else:
                mails += _batches(permissions)
        self._note_asks([made for together in mails for made in self._mail(together)])
        return deadline

    def _away_at(self, asking: list[Session]) -> int:
        """When a prompt has been left so long that the user must have gone."""
        config = self.settings.config
        if not (config and config.away_after_minutes):
            return NEVER
        oldest = min(since for one in asking for since in one.prompts_since.values())
        since = max(oldest, self.away.back_at)
        return after(since, int(config.away_after_minutes * MINUTE), self.now())

    def _without_a_live_mail(self, main_id: str, asking: list[Session]) -> tuple[list[Open], int]:
        """The prompts to mail now, and when the next one is to be mailed."""
        open_asks = set(self.asks.open_keys(main_id))
        underway = self.asks.answers_on_their_way(main_id)
        due, deadline = [], NEVER
        for session in asking:
            for prompt_id in session.prompts_since:
                ask_key = session.prompt_asks.get(prompt_id)
                if ask_key in open_asks or prompt_id in underway:
                    continue
                if (due_at := self._mail_due_at(self.asks.get(ask_key))) > self.now():
                    deadline = min(deadline, due_at)
                elif prompt := self.sessions.prompt(session, prompt_id):
                    due.append(Open(session, prompt))
        return due, deadline

    def _mail_due_at(self, ask: Ask | None) -> int:
        if ask and ask.state == "open":
            return NEVER
        if ask and ask.state == "answered":  # the report of its end follows, unless it did not take
            return after(ask.closed_at, ANSWER_TAKES, self.now())
        return 0

    def _mail(self, together: list[Open]) -> list[PromptAsk]:
        say = self.settings.text
        asks = [one.ask(say) for one in together]
        try:
            letter = self._letter(together)
        except Exception as error:
            log.exception("prompt %s is mailed bare", together[0].prompt.id)
            letter = forms.bare(say, say(f"want.{together[0].prompt.kind}"), type(error).__name__)
        self.outbox.ask(letter, *asks)
        return [*asks]

    def _note_asks(self, asks: list[PromptAsk]) -> None:
        for session in map(self.sessions.get, {ask.prompt_session for ask in asks}):
            own = (ask for ask in asks if ask.prompt_session == session.key)
            session.prompt_asks |= {ask.prompt_id: ask.key for ask in own}
            self.sessions.save(session)

    def _letter(self, together: list[Open]) -> Letter:
        say, (session, prompt) = self.settings.text, together[0]
        if isinstance(prompt, Permission):
            asked = [
                Asked(
                    one.prompt, session.report.directory, one.session.key != one.session.session_id
                )
                for one in together
                if isinstance(one.prompt, Permission)
            ]
            privacy = Privacy(session.report.directory, self.settings.config)
            return permission_letter(say, asked, privacy)
        if prompt.needs_keyboard:
            return notices.notice(say, "needsKeyboard", what=letters.summary(say, prompt))
        return letters.questions(say, prompt, {})

    def close_ended(self) -> int:
        """Those that were answered at the keyboard, aborted, or lost with their opencode."""
        if not (open_keys := self.asks.open_keys()):
            return NEVER
        live = {key for one in self.sessions.watched() for key in one.prompt_asks.values()}
        for key in open_keys:
            if key not in live and isinstance(ask := self.asks.get(key), PromptAsk):
                session = self.sessions.get(ask.prompt_session)
                if ask.prompt_id not in session.prompts_since:
                    is_lost = session.gone_at or session.owner != ask.client
                    self.asks.close(ask, "lose" if is_lost else "withdraw")
        return NEVER
