"""How far the mailbox has been read, and what is still to be done in it."""

import logging

from afk.clock import DAY, MINUTE, TOKEN_LIFE, Clock
from afk.mail.imap_syntax import Mailbox
from afk.store.ledger import Record
from afk.store.records import Baseline, Position
from afk.store.state import State

log = logging.getLogger(__name__)

BATCH = 250


class _FolderCursor:
    """What all folders have in common. The watched one has no name here."""

    def __init__(self, state: State, now: Clock, name: str = "") -> None:
        self._state, self._backlog, self._unfetched = state, state.backlog, state.unfetched
        self._now, self._name = now, name

    def _search_from(self, baseline: Baseline) -> int:
        # A day more, as servers search by their own calendar day.
        return max(baseline.at, self._now() - TOKEN_LIFE) - DAY

    def _key(self, uid: int) -> str:
        return f"{self._name} {uid}" if self._name else str(uid)

    def put_off(self, uid: int) -> bool:
        """False if it had been put off before."""
        if is_new := not self._unfetched.get(self._key(uid)):
            # Filed under the folder's name, where other tables have a session.
            self._unfetched.put(Record(key=self._key(uid), session_id=self._name, at=self._now()))
        return is_new

    def overdue(self) -> list[int]:
        keys = self._unfetched.keys(BATCH, session=self._name)
        return sorted(int(key.rpartition(" ")[2]) for key in keys)

    def caught_up_on(self, uids: list[int]) -> None:
        with self._state.transaction():
            for uid in set(uids) & set(self.overdue()):
                self._unfetched.delete(self._key(uid))


class OtherCursor(_FolderCursor):
    """In Junk or Archive. A new one starts at the baseline, so a late first look misses nothing."""

    def resume(self, mailbox: Mailbox) -> tuple[int, int | None]:
        facts, self._validity = self._state.facts, mailbox.uid_validity
        cursor = facts.other_cursors.get(self._name)
        if cursor and _is_stale(cursor, mailbox):
            with self._state.transaction():
                self._unfetched.drop(session=self._name)
                self.advance(0)
            cursor = None
        return cursor.last_uid if cursor else 0, self._search_from(facts.baseline or Baseline())

    def advance(self, uid: int) -> None:
        here = Position(uid_validity=self._validity, last_uid=uid)
        self._state.note(other_cursors=self._state.facts.other_cursors | {self._name: here})


def _is_stale(cursor: Position, mailbox: Mailbox) -> bool:
    is_ahead = mailbox.has_uid_next and cursor.last_uid > mailbox.newest_uid
    return is_ahead or cursor.uid_validity != mailbox.uid_validity


class Cursor(_FolderCursor):
    """In the watched folder."""

    def in_folder(self, name: str) -> OtherCursor:
        return OtherCursor(self._state, self._now, name)

    def expects_replies(self) -> bool:
        facts = self._state.facts
        return bool(
            facts.away_since or facts.away_sessions or self._state.asks.keys(1, state="open")
        )

    def resume(self, mailbox: Mailbox) -> tuple[int, int | None]:
        state, validity, newest = self._state, mailbox.uid_validity, mailbox.newest_uid
        facts = state.facts
        baseline, cursor = (
            (facts.baseline, facts.cursor) if facts.baseline else self._begin(mailbox)
        )
        renumbered = (
            facts.uid_validity not in ("", validity)
            or facts.account not in ("", mailbox.account)
            or (cursor and _is_stale(cursor, mailbox))
        )
        with state.transaction():
            if renumbered:
                log.warning("the mailbox is not numbered as it was; reading recent mail again")
                baseline, cursor = Baseline(at=baseline.at), None
                self._backlog.forget_uids()
                self._unfetched.drop()
                state.note(other_cursors={})
            elif mailbox.has_uid_next:
                self._backlog.forget_uids(above=newest)
            state.note(
                uid_validity=validity, account=mailbox.account, baseline=baseline, cursor=cursor
            )
        if cursor:
            return cursor.last_uid, None
        return 0, self._search_from(baseline)

    def _begin(self, mailbox: Mailbox) -> tuple[Baseline, Position | None]:
        """A first run replays nothing, but mail that afk has sent meanwhile may have answers."""
        if first := self._state.sent.find(limit=1):
            return Baseline(at=first[0].at - MINUTE), None
        here = Position(uid_validity=mailbox.uid_validity, last_uid=mailbox.newest_uid)
        return Baseline(**dict(here), at=self._now()), here

    def advance(self, uid: int) -> None:
        validity = self._state.facts.uid_validity
        self._state.note(cursor=Position(uid_validity=validity, last_uid=uid))

    def unflagged(self) -> list[int]:
        return [int(uid) for uid in self._backlog.uids.keys(BATCH, state="done")]

    def flagged(self, uids: list[int]) -> None:
        with self._state.transaction():
            for uid in uids:
                if record := self._backlog.uids.get(str(uid)):
                    record.state = "flagged"
                    self._backlog.uids.put(record)
