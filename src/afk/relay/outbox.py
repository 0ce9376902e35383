"""Mail that is written but not yet sent, and the record of what was."""

import asyncio
import logging
from contextlib import suppress
from typing import Literal

from afk import clock
from afk.config import Config, Settings
from afk.letter import Letter
from afk.mail import token
from afk.mail.compose import Envelope
from afk.mail.errors import MailError, Misconfigured, Rejected
from afk.protocol import Delivery
from afk.relay import digest, letters, survey
from afk.relay.alarm import Alarm
from afk.relay.asks import Asks
from afk.relay.sessions import Sessions, project
from afk.store.backlog import key_of
from afk.store.records import Ask, Sent, Survey
from afk.store.state import State
from afk.text import one_line

log = logging.getLogger(__name__)

FIRST_TRY_S = 20


class Outbox:
    def __init__(
        self, state: State, settings: Settings, alarm: Alarm, asks: Asks, sessions: Sessions
    ) -> None:
        self._state, self._settings, self._alarm = state, settings, alarm
        self._asks, self._sessions = asks, sessions
        self._last_issued = state.sent.latest()
        self._first_tries: dict[str, asyncio.Future[MailError | None]] = {}
        self.has_news = asyncio.Event()
        self.problem = ""
        self.last_rejection = ""

    def notice(
        self, session_id: str, letter: Letter, by_agent: bool = False, survey: Survey = "branch"
    ) -> Sent:
        mail = self._draft(session_id, letter)
        mail.by_agent, mail.survey = by_agent, survey
        if not digest.must_wait(self._state.sent, session_id):
            return self._queue(mail)
        mail.state = "deferred"
        self._state.sent.put(mail)
        self._alarm.ring()
        return mail

    def review(self) -> None:
        sent = self._state.sent
        for session_id in sent.sessions(state="deferred"):
            if self._alarm.is_past(digest.room_from(sent, session_id)):
                mails = sent.find(state="deferred", session=session_id)
                with self._state.transaction():
                    sent.drop(state="deferred", session=session_id)
                    wants_patch = any(mail.survey == "patch" for mail in mails)
                    letter = digest.merge(self._settings.text, mails)
                    self.notice(session_id, letter, survey="patch" if wants_patch else "branch")

    def ask(self, letter: Letter, ask: Ask) -> Sent:
        """Opens the ask, or repeats it. Only a reply to such a mail answers it."""
        mail = self._draft(ask.session_id, letter)
        ask.key, ask.subject = ask.key or mail.key, ask.subject or mail.letter.topic
        mail.ask, mail.by_agent = ask.key, ask.kind == "decision"
        self._asks.save(ask)
        return self._queue(mail, threads=ask.kind != "held")

    def _draft(self, session_id: str, letter: Letter) -> Sent:
        issued = self._last_issued = max(clock.now(), self._last_issued + 1)
        letters.attach_long_blocks(self._settings.text, letter)
        letter.topic = token.defuse(one_line(letter.topic))
        name = token.defuse(one_line(project(self._sessions.get(session_id)), 40))
        subject = f"{letter.want} {f'[{name}] ' if name else ''}{letter.topic}"
        return Sent(
            key=token.base36(issued),
            session_id=session_id,
            at=issued,
            letter=letter,
            subject=one_line(subject, 300),
        )

    def _queue(self, mail: Sent, threads: bool = True) -> Sent:
        session = self._sessions.get(mail.session_id)
        mail.follows = session.last_mail
        if threads:  # a later mail's headers would give a hold's token away
            session.last_mail = mail.key
            self._sessions.save(session)
        self._state.sent.put(mail)
        self._state.after_commit(self.has_news.set)
        return mail

    async def first_try(self, mail: Sent) -> MailError | None:
        """Why the mail has not gone. It stays queued, unless the error says that is no use."""
        if mail.state == "deferred":
            return MailError(f"over {digest.PER_HOUR} notices this hour; it will go in a digest")
        future = self._first_tries[mail.key] = asyncio.Future[MailError | None]()
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(FIRST_TRY_S):
                    return await future
            return MailError("the mail server is slow")
        finally:
            del self._first_tries[mail.key]

    def queued(self) -> list[str]:
        return self._state.sent.keys(state="queued")

    async def prepare(self, key: str, config: Config) -> tuple[Letter, Envelope] | None:
        """None if the mail need not go any more."""
        mail = self._state.sent.get(key)
        if not mail:
            return None
        if mail.survey:
            await survey.complete(mail, self._sessions.get(mail.session_id), self._settings)
            self._state.sent.put(mail)
        ask = self._asks.get(mail.ask)
        if ask and ask.state != "open":
            self._settle(mail, "dropped")
            return None
        secret, session_id = self._state.secret, mail.session_id
        return mail.letter, Envelope(
            sender=config.sender,
            recipient=config.recipient,
            subject=mail.subject,
            token=token.sign(secret, session_id, mail.key),
            follows=token.sign(secret, session_id, mail.follows) if mail.follows else None,
            thread=f"<{key_of(session_id)}@afk.invalid>",
        )

    def went(self, key: str) -> None:
        self.problem = ""
        self._tell_caller(key, None)
        if mail := self._state.sent.get(key):
            log.info("sent mail %s of %s", key, mail.session_id)
            mail.sent_at = clock.now()
            self._settle(mail, "sent")

    def failed(self, key: str, error: MailError) -> None:
        told = self._tell_caller(key, error)
        if isinstance(error, Rejected):
            self.last_rejection = f"{clock.local(clock.now())}: {error}"
        else:
            self.problem = str(error)
        # An agent that hears of a lasting fault acts on it. Any other mail waits for the fix.
        hopeless = isinstance(error, Rejected) or (told and isinstance(error, Misconfigured))
        if hopeless and (mail := self._state.sent.get(key)):
            with self._state.transaction():
                self._settle(mail, "dropped")
                self._asks.close(mail.ask or "", "withdraw")
                if mail.by_agent and not told:
                    self._tell_agent_later(mail, error)
                elif not (told or mail.is_stand_in):
                    # Servers refuse for size or content too, and the user must hear of a stop.
                    letter = letters.notice(self._settings.text, "refused", reason=error)
                    stand_in = self._draft(mail.session_id, letter)
                    stand_in.is_stand_in = True
                    self._queue(stand_in)

    def _tell_caller(self, key: str, error: MailError | None) -> bool:
        future = self._first_tries.get(key)
        if future is None or future.done():
            return False
        future.set_result(error)
        return True

    def _tell_agent_later(self, mail: Sent, error: MailError) -> None:
        self._state.backlog.add(
            Delivery(
                uid=f"unsent-{mail.key}",
                key=key_of(mail.key),
                session_id=mail.session_id,
                body=str(error),
                subject=mail.letter.topic,
                remark="unsent",
            )
        )
        self._alarm.ring()

    def _settle(self, mail: Sent, state: Literal["sent", "dropped"]) -> None:
        mail.state, mail.letter.enclosures = state, []
        self._state.sent.put(mail)
