"""Mails permission prompts and questions, and withdraws those that have closed."""

import logging
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from afk.clock import MINUTE, NEVER, Clock, after, soonest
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
        return self.session.prompts_since.get(self.prompt.id, 0)

    def ask(self, say: Messages) -> Ask:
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
        family = self.sessions.family(main_id)
        found = [Open(session, prompt) for session in family for prompt in session.report.prompts]
        if not found or found[0].session.key != session_id:
            return NEVER  # each family once
        if not (self.away.covers(main_id) or self.backlog.has_waiting(main_id)):
            if (away_at := self._away_at(found)) > now:
                return away_at
            self.away.switch("on")
        underway = self.asks.answers_on_their_way(main_id)
        times = [(self._mail_due_at(one), one) for one in found if one.prompt.id not in underway]
        due = [one for at, one in times if at <= now]
        deadline = soonest(now, *(at for at, _ in times))
        for one in due:
            if not isinstance(one.prompt, Permission):
                self._mail([one])
        if permissions := [one for one in due if isinstance(one.prompt, Permission)]:
            if (gathered_at := after(min(one.since for one in permissions), GATHER, now)) > now:
                return min(deadline, gathered_at)
            for batch in _batches(permissions):
                self._mail(batch)
        return deadline

    def _away_at(self, found: list[Open]) -> int:
        """When a prompt has been left so long that the user must have gone."""
        config = self.settings.config
        if not (config and config.away_after_minutes):
            return NEVER
        since = max(min(one.since for one in found), self.away.back_at)
        return after(since, int(config.away_after_minutes * MINUTE), self.now())

    def _mail_due_at(self, one: Open) -> int:
        ask = self.asks.get(one.session.prompt_asks.get(one.prompt.id))
        if ask and ask.state == "open":
            return NEVER
        if ask and ask.state == "answered":  # the report of its end follows, unless it did not take
            return after(ask.closed_at, ANSWER_TAKES, self.now())
        return 0

    def _mail(self, together: list[Open]) -> None:
        say = self.settings.text
        asks = [one.ask(say) for one in together]
        try:
            letter = self._letter(together)
        except Exception as error:
            log.exception("prompt %s is mailed bare", together[0].prompt.id)
            letter = forms.bare(say, say(f"want.{together[0].prompt.kind}"), type(error).__name__)
        self.outbox.ask(letter, *asks)
        made = {one.prompt.id: ask.key for one, ask in zip(together, asks, strict=True)}
        for session in map(self.sessions.get, {one.session.key for one in together}):
            known = session.prompt_asks | made
            session.prompt_asks = {
                p.id: known[p.id] for p in session.report.prompts if p.id in known
            }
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
        session_of = cache(self.sessions.get)
        for ask in self.asks.open():
            if isinstance(ask, PromptAsk):
                session = session_of(ask.prompt_session)
                if all(prompt.id != ask.prompt_id for prompt in session.report.prompts):
                    is_lost = session.gone_at or session.owner != ask.client
                    self.asks.close(ask, "lose" if is_lost else "withdraw")
        return NEVER
