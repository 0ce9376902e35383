"""The outbox as the postman sees it: each mail's last touches, and what its fate means."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from afk import clock
from afk.config import Config, Settings
from afk.letter import Letter
from afk.mail import token
from afk.mail.compose import Envelope
from afk.mail.errors import MailError, Misconfigured, Rejected
from afk.relay.core import Asks, Outbox, Sessions
from afk.relay.core.outbox import NOTICES_PER_HOUR
from afk.relay.letters import git_summary, notices
from afk.store.backlog import Backlog, key_of
from afk.store.ledger import Transaction
from afk.store.records import Message, Pending, Sent

log = logging.getLogger(__name__)

FIRST_TRY_S = 20


@dataclass
class Sending:
    transaction: Transaction
    settings: Settings
    secret: str
    backlog: Backlog
    asks: Asks
    sessions: Sessions
    outbox: Outbox
    now: clock.Clock
    problem: str = ""
    last_rejection: str = ""
    _first_tries: dict[str, asyncio.Future[MailError | None]] = field(default_factory=dict)

    async def first_try(self, mail: Sent) -> MailError | None:
        """Why the mail has not gone. It stays queued, unless the error says that is no use."""
        if mail.state == "deferred":
            return MailError(f"over {NOTICES_PER_HOUR} notices this hour; it will go in a digest")
        future = self._first_tries[mail.key] = asyncio.Future[MailError | None]()
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(FIRST_TRY_S):
                    return await future
            return MailError("the mail server is slow")
        finally:
            del self._first_tries[mail.key]

    async def prepare(self, key: str, config: Config) -> tuple[Letter, Envelope] | None:
        """None if the mail need not go any more."""
        if not (mail := self.outbox.get(key)):
            return None
        secret, session_id = self.secret, mail.session_id
        if mail.git_summary:
            await git_summary.complete(mail, self.sessions.get(session_id), self.settings)
            self.outbox.save(mail)
        ask = self.asks.get(mail.ask)
        if ask and ask.state != "open":
            self._settle(mail, "dropped")
            return None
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
        if mail := self.outbox.get(key):
            log.info("sent mail %s of %s", key, mail.session_id)
            mail.sent_at = self.now()
            self._settle(mail, "sent")

    def failed(self, key: str, error: MailError) -> None:
        told = self._tell_caller(key, error)
        if isinstance(error, Rejected):
            self.last_rejection = f"{clock.local(self.now())}: {error}"
        else:
            self.problem = str(error)
        # An agent that hears of a lasting fault acts on it. Any other mail waits for the fix.
        hopeless = isinstance(error, Rejected) or (told and isinstance(error, Misconfigured))
        if hopeless and (mail := self.outbox.get(key)):
            with self.transaction():
                self._settle(mail, "dropped")
                if ask := self.asks.get(mail.ask):
                    self.asks.close(ask, "withdraw")
                if mail.by_agent and not told:
                    self._tell_agent_later(mail, error)
                elif not (told or mail.is_stand_in):
                    # Servers refuse for size or content too, and the user must hear of a stop.
                    letter = notices.notice(self.settings.text, "refused", reason=error)
                    stand_in = self.outbox.draft(mail.session_id, letter)
                    stand_in.is_stand_in = True
                    self.outbox.queue(stand_in)

    def _tell_caller(self, key: str, error: MailError | None) -> bool:
        future = self._first_tries.get(key)
        if future is None or future.done():
            return False
        future.set_result(error)
        return True

    def _tell_agent_later(self, mail: Sent, error: MailError) -> None:
        message = Message(
            uid=f"unsent-{mail.key}",
            key=key_of(mail.key),
            session_id=mail.session_id,
            body=str(error),
            subject=mail.letter.topic,
            remark="unsent",
        )
        self.backlog.add(Pending.of(message))

    def _settle(self, mail: Sent, state: Literal["sent", "dropped"]) -> None:
        mail.state, mail.letter.enclosures = state, []
        self.outbox.save(mail)
