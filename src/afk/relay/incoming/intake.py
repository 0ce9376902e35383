"""Takes mail from the watcher: through the gates, then to the rules for replies."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import BinaryIO

from afk import paths
from afk.clock import HOUR, Clock
from afk.config import Settings
from afk.errors import StorageError
from afk.mail import automatic, refusals
from afk.mail.imap_syntax import Fetched
from afk.providers import mailbox_of
from afk.relay.core import Asks, Outbox, Sessions
from afk.relay.incoming import gates, helper, loops
from afk.relay.incoming.arrival import Arrival, Examined
from afk.relay.incoming.commands import Commands
from afk.relay.incoming.findings import Findings
from afk.relay.incoming.holds import Holds
from afk.relay.incoming.replies import Replies
from afk.relay.incoming.words import trimmings
from afk.relay.outgoing.sending import Sending
from afk.store.records import MACHINE, Probe
from afk.store.state import State
from afk.text import one_line

log = logging.getLogger(__name__)

RETRIES = 3
SUMMONS_PER_HOUR = 6


@dataclass
class Refused:
    """How often mail was refused for one reason, and the last such mail."""

    gate: str
    reason: str
    count: int = 0
    uid: str = ""
    sender: str = ""
    at: int = 0


@dataclass
class Intake:
    state: State
    settings: Settings
    asks: Asks
    sessions: Sessions
    outbox: Outbox
    sending: Sending
    holds: Holds
    commands: Commands
    replies: Replies
    now: Clock
    refused: dict[str, Refused] = field(default_factory=dict)
    fields: str = f"SUBJECT IN-REPLY-TO REFERENCES {automatic.BOUNCE_FIELDS}"

    def _arrival(self, fetched: Fetched) -> Arrival:
        assert self.settings.config
        return Arrival(fetched, self.state, self.settings.config, self.now())

    def concerns_us(self, mail: Fetched) -> bool:
        with suppress(Exception):
            arrival = self._arrival(mail)
            return bool(arrival.token or arrival.is_summons or automatic.bounce(arrival.headers))
        return True  # taking it will tell

    def is_heavy(self, mail: Fetched) -> bool:
        """Only the headers are judged here."""
        with suppress(Exception):
            arrival = self._arrival(mail)
            return arrival.is_heavy and not arrival.is_history and gates.needs_the_body(arrival)
        return not mail.whole

    async def examine(self, mail: Fetched, whole: BinaryIO) -> Fetched:
        try:
            arrival = self._arrival(mail)
            key, answered = arrival.key, arrival.answered
        except StorageError:
            raise
        except Exception as error:
            findings = Findings(unreadable=f"afk failed on it: {type(error).__name__}")
        else:
            findings = await helper.find_apart(whole, key, answered)
        return Examined.of(mail, findings)

    def take(self, mails: list[Fetched]) -> None:
        """One bad mail must not stop the rest. A full disk must, until there is room."""
        with self.state.copying_later(), self.state.transaction():
            for fetched in mails:
                try:
                    self._persist(self._take, fetched)
                except StorageError:
                    raise
                except Exception as error:
                    log.exception("mail %s could not be taken", fetched.uid)
                    self._give_back(fetched, type(error).__name__)  # its text might quote the mail

    def _persist[T](self, step: Callable[[Arrival], T], fetched: Fetched) -> T:
        """Tries a step a few times: the fault may pass, and this mail does not come again."""
        for _ in range(RETRIES):
            try:
                with self.state.transaction():
                    return step(self._arrival(fetched))
            except StorageError:
                raise
            except Exception:
                log.debug("mail %s is tried again", fetched.uid)
        with self.state.transaction():
            return step(self._arrival(fetched))

    def _give_back(self, fetched: Fetched, fault: str) -> None:
        self._record(str(fetched.uid), "readable", f"afk failed on it ({fault})", "")
        try:
            if not self._persist(gates.is_the_owners, fetched):
                return
        except StorageError:
            raise
        except Exception:
            return  # whose it is cannot be told, and a notice about afk's own mail would loop
        mail = self._arrival(fetched)
        text = ""
        with suppress(Exception):
            text = mail.reading.text
        self._hear(mail)
        self._finish_with(mail, "failedOnReply", text, fault)

    def _take(self, mail: Arrival) -> None:
        if mail.is_history:
            return None
        refusal = gates.refusal(mail)
        if refusal:
            sender = mail.headers.sender if mail.token else ""  # other mail is not our business
            self._record(mail.uid, refusal.gate.name, refusal.reason, sender)
            if refusal.gate.outcome == "ignore":
                return self._ignore(mail, refusal.gate)
        if mail.is_summons:
            return self._answer_summons(mail)
        self._hear(mail)
        if refusal and refusal.gate.outcome == "tell":
            self._finish_with(mail, refusal.gate.message, "", refusal.reason)
        elif isinstance(probe := mail.ask, Probe) and probe.state == "open":
            probe.answered_by, probe.doubt = mail.headers.sender, refusal.reason if refusal else ""
            self.asks.close(probe, "answer")
            self._learn_trimmings(mail)
            if refusal:
                self.state.backlog.finish(mail.key)
            else:
                self.replies.take(mail.reply())  # it may be a command
        elif refusal:
            in_loop = refusal.gate.check is gates.not_a_loop
            self.holds.hold(mail.reply(), refusal.gate.message, in_loop)
        else:
            self.replies.take(mail.reply())
        return None

    def _answer_summons(self, mail: Arrival) -> None:
        """Anyone can forge its From, but only `recipient` gets the answer."""
        backlog, now = self.state.backlog, self.now()
        backlog.hear(mail.key, mail.uid, mail.fetched.arrived)
        backlog.finish(mail.key)
        recent = [at for at in self.state.facts.summoned_at if now - HOUR < at <= now]
        if len(recent) < SUMMONS_PER_HOUR:
            self.state.note(summoned_at=[*recent, now])
            self.commands.answer("status", MACHINE)
        else:
            reason = f"over {SUMMONS_PER_HOUR} mails in an hour asked for the status"
            self._record(mail.uid, "not_too_often", reason, mail.headers.sender)

    def _learn_trimmings(self, mail: Arrival) -> None:
        learnt = trimmings.learn(f"{mail.reading.own_words}\n\n{mail.reading.signature}")
        if learnt is not None:
            known = self.state.facts.trimmings
            self.state.note(trimmings=known | {mailbox_of(mail.headers.sender): learnt})

    def _hear(self, mail: Arrival) -> None:
        self.state.backlog.hear(mail.key, mail.uid, mail.fetched.arrived)
        self.sending.last_bounce = ""  # mail does get through
        session = self.sessions.get(mail.session_id)
        with suppress(Exception):  # counting must not cost the reply
            loops.count(mail, session)
        if mail.sent or (mail.session and mail.session.quick_reply):
            self.sessions.save(session)

    def _finish_with(self, mail: Arrival, notice: str, returned: str, reason: str) -> None:
        self.state.backlog.finish(mail.key)
        told = self.outbox.tell(mail.session_id, notice, returned, reason=reason)
        if mail.session and loops.is_over_the_limit(mail.session, self.now()):
            self.holds.count_in_loop(told)

    def _ignore(self, mail: Arrival, gate: gates.Gate) -> None:
        backlog = self.state.backlog
        if gate.check is gates.not_a_repeat:
            backlog.hear_again(mail.key, mail.uid)
        elif gate.check is gates.from_the_owner and mail.token:
            self._tell_of_stranger(mail)
        elif mail.bounced_mail and not mail.was_heard:
            backlog.hear(mail.key, "", mail.fetched.arrived)  # with no UID, so that it stays unread
            backlog.finish(mail.key)
            bounce, sent = refusals.read_bounce(mail.start), self.outbox.get(mail.bounced_mail.n)
            if sent and bounce.is_final:
                self.sending.bounced(sent, bounce.reason)

    def _tell_of_stranger(self, mail: Arrival) -> None:
        """Most often it is the owner, whose phone has picked another account."""
        is_recent = abs(self.now() - self.state.facts.stranger_told_at) < HOUR
        was_told = mail.sent and mail.sent.notice == "stranger"  # and may be a responder
        if not (is_recent or was_told or gates.not_expired(mail)):
            self.state.note(stranger_told_at=self.now())
            address = one_line(mail.headers.sender or mail.headers["From"], 100)
            self.outbox.tell(mail.session_id, "stranger", address=address, file=paths.config_file())

    def cannot_fetch(self, uid: int, reason: str) -> None:
        self._record(str(uid), "fetchable", f"afk keeps trying to fetch it ({reason})", "")

    def _record(self, uid: str, gate: str, reason: str, sender: str) -> None:
        log.info("[afk:audit] mail %s%s: %s", uid, f" from {sender}" if sender else "", reason)
        refused = self.refused.pop(reason, None) or Refused(gate, reason)
        refused.count, refused.at = refused.count + 1, self.now()
        refused.uid, refused.sender = uid, sender
        self.refused = dict(list(self.refused.items())[-30:]) | {reason: refused}
