"""Takes mail from the watcher: through the gates, then to the rules for replies."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from pydantic.alias_generators import to_camel

from afk import clock
from afk.errors import StorageError
from afk.mail import automatic
from afk.mail.imap_syntax import Fetched, Mailbox
from afk.relay import echoes, gates, probe
from afk.relay.arrival import Arrival
from afk.relay.context import Context
from afk.relay.replies import Replies, reply_of
from afk.store.cursor import UNKNOWN, Baseline
from afk.store.ledger import Record

log = logging.getLogger(__name__)

BATCH = 250


@dataclass
class Refused:
    """How often mail was refused for one reason, and the last such mail."""

    gate: str
    reason: str
    count: int = 0
    uid: str = ""
    sender: str = ""
    at: int = 0


@contextmanager
def _unless_unreadable() -> Iterator[list[str]]:
    """One bad mail must not stop the rest. A full disk must, until there is room."""
    faults: list[str] = []
    try:
        yield faults
    except StorageError:
        raise
    except Exception as error:
        log.debug("a mail could not be read", exc_info=True)
        faults.append(type(error).__name__)  # its text might quote the mail


class Inbox:
    fields = f"SUBJECT IN-REPLY-TO REFERENCES {automatic.BOUNCE_FIELDS}"

    def __init__(self, context: Context, replies: Replies) -> None:
        self._cx, self._replies = context, replies
        self._state, self._backlog = context.state, context.state.backlog
        self._validity = ""
        self.refused: dict[str, Refused] = {}

    def resume(self, mailbox: Mailbox) -> tuple[int, int | None]:
        cursor, facts = self._state.cursor, self._state.facts
        self._validity = validity = mailbox.uid_validity
        if not cursor.baseline:
            self._begin(mailbox)
        assert cursor.baseline
        position = cursor.position
        renumbered = (
            facts.uid_validity not in ("", validity)
            or facts.account not in ("", mailbox.account)
            or (position and position.uid_validity != validity)
            or (position and mailbox.has_uid_next and position.last_uid > mailbox.newest_uid)
        )
        if renumbered:
            log.warning("the mailbox is not numbered as it was; reading recent mail again")
            cursor.begin_at(Baseline(uid_validity="", last_uid=0, at=cursor.baseline.at))
            cursor.rewind()
        with self._state.transaction():
            if renumbered or mailbox.has_uid_next:
                self._backlog.forget_uids(above=0 if renumbered else mailbox.newest_uid)
            if renumbered:
                self._state.unfetched.drop()
            self._state.note(uid_validity=validity, account=mailbox.account)
        if cursor.position:
            return cursor.position.last_uid, None
        # A day more, as servers search by their own calendar day.
        return 0, max(cursor.baseline.at, clock.now() - clock.TOKEN_LIFE) - clock.DAY

    def _begin(self, mailbox: Mailbox) -> None:
        """A first run replays nothing, but mail that afk has sent meanwhile may have answers."""
        cursor, newest = self._state.cursor, mailbox.newest_uid
        if first := self._state.sent.find(limit=1):
            cursor.begin_at(Baseline(uid_validity="", last_uid=0, at=first[0].at - clock.MINUTE))
        else:
            cursor.begin_at(Baseline(uid_validity=self._validity, last_uid=newest, at=clock.now()))
            cursor.move(self._validity, newest)

    def _arrival(self, fetched: Fetched) -> Arrival:
        assert self._cx.settings.config
        return Arrival(fetched, self._state, self._cx.settings.config)

    def concerns_us(self, mail: Fetched) -> bool:
        with _unless_unreadable():
            arrival = self._arrival(mail)
            return bool(arrival.token or automatic.bounce(arrival.headers))
        return False

    def worth_downloading(self, mail: Fetched) -> bool:
        with _unless_unreadable():
            refusal = gates.refusal(self._arrival(mail))
            return refusal is None or refusal.outcome != "ignore"
        return self.concerns_us(mail)

    def take(self, mails: list[Fetched]) -> None:
        baseline = self._state.cursor.baseline or UNKNOWN
        with self._state.transaction():
            for mail in mails:
                if baseline.precedes(self._validity, mail.uid, mail.arrived):
                    self._take_or_skip(mail)

    def _take_or_skip(self, fetched: Fetched) -> None:
        with _unless_unreadable() as faults, self._state.transaction():
            self._take(self._arrival(fetched))
        for fault in faults:
            self._record(str(fetched.uid), "readable", f"it cannot be read ({fault})", "")

    def _take(self, mail: Arrival) -> None:
        refusal = gates.refusal(mail)
        if refusal:
            sender = mail.headers.sender if mail.token else ""  # other mail is not our business
            self._record(mail.uid, refusal.gate, refusal.reason, sender)
            if refusal.gate == gates.not_a_repeat.__name__:
                self._backlog.hear_again(mail.key, mail.uid)
            if refusal.outcome == "ignore":
                return
        assert mail.token
        self._backlog.hear(mail.key, mail.uid, mail.fetched.arrived)
        if refusal and refusal.outcome == "tell":
            self._cx.notice(mail.token.session_id, to_camel(refusal.gate))
            self._backlog.finish(mail.key)
            return
        if mail.ask and mail.ask.kind == "probe":
            probe.answered(
                self._cx, mail.ask, mail.headers.sender, refusal.reason if refusal else ""
            )
            self._backlog.finish(mail.key)
            return
        session = self._cx.sessions.get(mail.token.session_id)
        if echoes.count(mail, session):
            self._cx.sessions.save(session)
        if refusal:
            self._replies.holds.hold(reply_of(mail), to_camel(refusal.gate))
        else:
            self._replies.take(reply_of(mail))

    def put_off(self, uid: int, reason: str) -> None:
        if not self._state.unfetched.get(str(uid)):
            self._state.unfetched.put(Record(key=str(uid), at=clock.now()))
            self._record(str(uid), "fetchable", f"afk keeps trying to fetch it ({reason})", "")

    def overdue(self) -> list[int]:
        return sorted(map(int, self._state.unfetched.keys(BATCH)))

    def caught_up_on(self, uids: list[int]) -> None:
        with self._state.transaction():
            for uid in set(uids) & set(self.overdue()):
                self._state.unfetched.delete(str(uid))

    def _record(self, uid: str, gate: str, reason: str, sender: str) -> None:
        log.info("[afk:audit] mail %s%s: %s", uid, f" from {sender}" if sender else "", reason)
        refused = self.refused.pop(reason, None) or Refused(gate, reason)
        refused.count, refused.at = refused.count + 1, clock.now()
        refused.uid, refused.sender = uid, sender
        self.refused = dict(list(self.refused.items())[-30:]) | {reason: refused}

    def advance(self, uid: int) -> None:
        self._backlog.copy()  # the cursor moves only once pending.json is safe
        self._state.cursor.move(self._validity, uid)

    def unflagged(self) -> list[int]:
        return [int(uid) for uid in self._backlog.uids.keys(BATCH, state="done")]

    def flagged(self, uids: list[int]) -> None:
        with self._state.transaction():
            for uid in uids:
                if record := self._backlog.uids.get(str(uid)):
                    record.state = "flagged"
                    self._backlog.uids.put(record)
