"""The outbox as the postman sees it: which mail is due, its bytes, and what its fate means."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass, field

from afk import clock
from afk.clock import HOUR, MINUTE, SECOND
from afk.config import Config, Settings
from afk.mail import buttons, refusals, token
from afk.mail.compose import Envelope, compose
from afk.mail.errors import MailError, Misconfigured, Rejected
from afk.relay.core import Asks, Away, Faults, Outbox, Sessions
from afk.relay.core.outbox import UPDATES_PER_HOUR
from afk.relay.letters import fitting, forms, git_summary, notices
from afk.relay.letters.masks import Masks
from afk.relay.letters.privacy import own_secrets
from afk.relay.outgoing.freshness import Freshness
from afk.store.backlog import key_of
from afk.store.records import MACHINE, Form, Probe, Sent
from afk.store.state import State

log = logging.getLogger(__name__)

FIRST_TRY_S = 20
FIRST_PAUSE, LONGEST_PAUSE = 5 * SECOND, 15 * MINUTE
TRIES_BEFORE_DOUBT = 3  # refusals with no clear cause, before it may be the content
DISK_WARNING_GAP = 6 * HOUR
# If the bare form is refused too, the content was not the cause.
LESSER_FORM: dict[Form, Form] = {"full": "short", "short": "bare", "bare": "full"}


@dataclass
class Sending:
    state: State
    settings: Settings
    away: Away
    asks: Asks
    sessions: Sessions
    outbox: Outbox
    freshness: Freshness
    faults: Faults
    now: clock.Clock
    problem: str = ""  # with the link
    last_rejection: str = ""
    last_bounce: str = ""
    _first_tries: dict[str, asyncio.Future[MailError | None]] = field(default_factory=dict)
    # These are in memory, so that sending goes on when the ledger cannot be written.
    _built: dict[str, Sent] = field(default_factory=dict)
    _taken: dict[str, Sent] = field(default_factory=dict)  # by the server, but not yet noted
    _resting: dict[str, int] = field(default_factory=dict)  # since when, after a fault
    _early_bounces: dict[str, str] = field(default_factory=dict)  # of mail not yet noted as sent
    _disk_warning: Sent | None = None

    async def first_try(self, mail: Sent) -> MailError | None:
        """Why the mail has not gone. It stays queued, unless the error is `Misconfigured`."""
        if mail.state == "deferred":
            return MailError(f"over {UPDATES_PER_HOUR} notices this hour; it will go in a digest")
        future = self._first_tries[mail.key] = asyncio.Future[MailError | None]()
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(FIRST_TRY_S):
                    return await future
            return MailError("the mail server is slow")
        finally:
            del self._first_tries[mail.key]

    def due(self) -> tuple[list[str], int]:
        """The mails to try now, and when the next one is to be tried."""
        now = self.now()
        for key in list(self._taken):
            self._note_sent(key)
        times = dict.fromkeys(self.state.sent.keys(state="queued"), 0)
        for mail in self.state.sent.find(state="refused"):
            pause = min(FIRST_PAUSE << min(mail.refusals - 1, 10), LONGEST_PAUSE)
            times[mail.key] = clock.after(mail.refused_at, pause, now)
        if warning := self._unsent_disk_warning():
            times[warning.key] = 0
        self._resting = {key: since for key, since in self._resting.items() if key in times}
        for key, since in self._resting.items():
            times[key] = max(times[key], clock.after(since, MINUTE, now))
        keys = [key for key, at in times.items() if at <= now and key not in self._taken]
        return keys, clock.soonest(now, *times.values(), now + SECOND if self._taken else 0)

    def _unsent_disk_warning(self) -> Sent | None:
        warning, (problem, since) = self._disk_warning, self.state.write_failure
        if not (problem and self.away.is_anywhere):
            return None
        if not warning or (since > warning.at and abs(self.now() - warning.at) > DISK_WARNING_GAP):
            letter = notices.notice(self.settings.text, "cannotStore", reason=problem)
            warning = self._disk_warning = self.outbox.draft(MACHINE, letter)
        return None if warning.sent_at else warning

    def _mail(self, key: str) -> Sent | None:
        warning = self._disk_warning
        return warning if warning and warning.key == key else self.outbox.get(key)

    def session_of(self, key: str) -> str:
        """Empty if the mail cannot be read: `build` deals with that."""
        with suppress(Exception):
            if mail := self._mail(key):
                return mail.session_id
        return ""

    async def build(self, key: str, config: Config) -> bytes | None:
        """None if the mail need not go any more, or must wait."""
        try:
            raw = await self._build(key, config)
        except Exception as error:
            self._rest(key, error)
            return None
        self.faults.clear(f"mail {key}")
        return raw

    async def _build(self, key: str, config: Config) -> bytes | None:
        if not (mail := self._mail(key)):
            return None
        if not self.freshness.is_still_true(mail):
            self._tell_caller(key, None)
            with self.state.transaction():
                self.freshness.withdraw(mail)
            return None
        say = self.settings.text
        try:
            self.freshness.update(mail)
            if mail.git_summary:
                await git_summary.complete(mail, self.sessions.get(mail.session_id), self.settings)
        except Exception:
            log.exception("mail %s goes without its last touches", key)
        if mail.form == "short":
            mail.letter = forms.short(say, mail.letter)
        elif mail.form == "bare":
            self.outbox.rewrite(mail, forms.bare(say, mail.letter.want, mail.refusal))
        for choice in (one for one in mail.letter.choices if one.session_id):
            its_token = token.sign(self.state.secret, choice.session_id, mail.key)
            choice.link = buttons.link(config.sender, str(its_token), choice.answer)
        self._built[key] = mail
        await asyncio.to_thread(self._mask, mail, config)
        try:
            return await asyncio.to_thread(self._lay_out, mail, config)
        except Exception:
            log.exception("mail %s goes as plain text", key)
        try:
            return compose(mail.letter, self._envelope(mail, config), with_html=False)
        except Exception as error:
            self.outbox.rewrite(mail, forms.bare(say, mail.letter.want, type(error).__name__))
            self._mask(mail, config)
            return compose(mail.letter, self._envelope(mail, config), with_html=False)

    def _mask(self, mail: Sent, config: Config) -> None:
        """In place: the record must be what was sent, to be told from typed text in a reply."""
        masks = Masks([self.state.secret, *own_secrets(config)], asks=bool(mail.asks))
        mail.letter, mail.subject = masks.mail(self.settings.text, mail.letter, mail.subject)

    def _lay_out(self, mail: Sent, config: Config) -> bytes:
        mail.letter = fitting.fit(self.settings.text, mail.letter)
        return compose(mail.letter, self._envelope(mail, config))

    def _envelope(self, mail: Sent, config: Config) -> Envelope:
        secret, session_id = self.state.secret, mail.session_id
        return Envelope(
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
        mail = self._taken[key] = self._built.pop(key)
        log.info("sent mail %s of %s", key, mail.session_id)
        mail.state, mail.sent_at = "sent", self.now()
        self._note_sent(key)

    def _note_sent(self, key: str) -> None:
        try:
            with self.state.transaction():
                if self._taken[key].form == "bare" and (whole := self.outbox.get(key)):
                    self._try_once_more(whole)
                self.outbox.save(mail := self._taken[key].model_copy())
                if key in self._early_bounces:
                    self._after_bounce(mail, self._early_bounces[key])
            del self._taken[key]
            self._early_bounces.pop(key, None)
            self.faults.clear(f"mail {key}")
        except Exception as error:
            self.faults.note(f"mail {key}", error)

    def _try_once_more(self, whole: Sent) -> None:
        """The bare form may have gone only because the server has stopped refusing everything."""
        new = self.outbox.draft(whole.session_id, whole.letter)
        afresh = {"state": "queued", "form": "full", "refusals": 0, "is_last_try": True}
        self.outbox.save(whole.model_copy(update=afresh | {"key": new.key, "at": new.at}))

    def failed(self, key: str, error: MailError) -> None:
        self._built.pop(key, None)
        told = self._tell_caller(key, error)
        if isinstance(error, Rejected):
            self.problem, self.last_rejection = "", f"{clock.local(self.now())}: {error}"
        else:
            self.problem = str(error)
        try:
            with self.state.transaction():
                if (mail := self._mail(key)) and isinstance(error, Rejected):
                    self._try_again_later(mail, str(error))
                elif mail and told and isinstance(error, Misconfigured):
                    self._leave_to_the_agent(mail)
        except Exception as fault:
            self._rest(key, fault)

    def _leave_to_the_agent(self, mail: Sent) -> None:
        """An agent that hears of a lasting fault acts on it. Any other mail waits for the fix."""
        mail.state = "dropped"
        self.outbox.save(mail)
        if ask := self.asks.get(mail.ask):
            self.asks.close(ask, "withdraw")

    def _try_again_later(self, mail: Sent, answer: str) -> None:
        cause = refusals.cause(answer)
        mail.state, mail.refusal, mail.refused_at = "refused", answer, self.now()
        mail.refusals += 1
        if cause == "content" or (cause == "unknown" and mail.refusals >= TRIES_BEFORE_DOUBT):
            mail.form = LESSER_FORM[mail.form]
            if mail.is_last_try:
                mail.state = "dropped"
        self.outbox.save(mail)

    def bounced(self, mail: Sent, reason: str) -> None:
        """Sent again only where that can help: a wrong address would bounce for a month."""
        self.last_bounce = f"afk's mail bounced: {reason}"
        if isinstance(probe := self.asks.get(mail.ask), Probe):
            probe.bounce = reason
            self.asks.save(probe)
        elif mail.key in self._built or mail.key in self._taken:
            self._early_bounces[mail.key] = reason
        else:
            self._after_bounce(mail, reason)

    def _after_bounce(self, mail: Sent, reason: str) -> None:
        if mail.state == "sent":
            cause = refusals.cause(reason)
            if cause in ("full", "limit") or (cause == "content" and mail.form != "bare"):
                self._try_again_later(mail, reason)

    def _rest(self, key: str, error: Exception) -> None:
        self._resting[key] = self.now()
        self.faults.note(f"mail {key}", error)

    def _tell_caller(self, key: str, error: MailError | None) -> bool:
        future = self._first_tries.get(key)
        if future is None or future.done():
            return False
        future.set_result(error)
        return True

    def problems(self) -> list[str]:
        refused = self.state.sent.find(1, state="refused")
        found = [self.problem, self.last_bounce]
        return found + [f"a mail was refused, and is tried again: {m.refusal}" for m in refused]
