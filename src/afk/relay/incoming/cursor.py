"""How far the mailbox has been read, and what is still to be done in it."""

import logging

from afk.clock import DAY, MINUTE, TOKEN_LIFE, Clock
from afk.mail.imap_syntax import Mailbox
from afk.store.ledger import Record
from afk.store.records import Baseline, Position
from afk.store.state import State

log = logging.getLogger(__name__)

BATCH = 250


class Cursor:
    def __init__(self, state: State, now: Clock) -> None:
        self._state, self._backlog, self._unfetched = state, state.backlog, state.unfetched
        self._now = now

    def resume(self, mailbox: Mailbox) -> tuple[int, int | None]:
        state, validity, newest = self._state, mailbox.uid_validity, mailbox.newest_uid
        facts = state.facts
        baseline, cursor = (
            (facts.baseline, facts.cursor) if facts.baseline else self._begin(mailbox)
        )
        renumbered = (
            facts.uid_validity not in ("", validity)
            or facts.account not in ("", mailbox.account)
            or (cursor and cursor.uid_validity != validity)
            or (cursor and mailbox.has_uid_next and cursor.last_uid > newest)
        )
        with state.transaction():
            if renumbered:
                log.warning("the mailbox is not numbered as it was; reading recent mail again")
                baseline, cursor = Baseline(at=baseline.at), None
                self._backlog.forget_uids()
                self._unfetched.drop()
            elif mailbox.has_uid_next:
                self._backlog.forget_uids(above=newest)
            state.note(
                uid_validity=validity, account=mailbox.account, baseline=baseline, cursor=cursor
            )
        if cursor:
            return cursor.last_uid, None
        # A day more, as servers search by their own calendar day.
        return 0, max(baseline.at, self._now() - TOKEN_LIFE) - DAY

    def _begin(self, mailbox: Mailbox) -> tuple[Baseline, Position | None]:
        """A first run replays nothing, but mail that afk has sent meanwhile may have answers."""
        if first := self._state.sent.find(limit=1):
            return Baseline(at=first[0].at - MINUTE), None
        here = Position(uid_validity=mailbox.uid_validity, last_uid=mailbox.newest_uid)
        return Baseline(**dict(here), at=self._now()), here

    def advance(self, uid: int) -> None:
        validity = self._state.facts.uid_validity
        self._state.note(cursor=Position(uid_validity=validity, last_uid=uid))

    def put_off(self, uid: int) -> bool:
        """False if it had been put off before."""
        if is_new := not self._unfetched.get(str(uid)):
            self._unfetched.put(Record(key=str(uid), at=self._now()))
        return is_new

    def overdue(self) -> list[int]:
        return sorted(map(int, self._unfetched.keys(BATCH)))

    def caught_up_on(self, uids: list[int]) -> None:
        with self._state.transaction():
            for uid in set(uids) & set(self.overdue()):
                self._unfetched.delete(str(uid))

    def unflagged(self) -> list[int]:
        return [int(uid) for uid in self._backlog.uids.keys(BATCH, state="done")]

    def flagged(self, uids: list[int]) -> None:
        with self._state.transaction():
            for uid in uids:
                if record := self._backlog.uids.get(str(uid)):
                    record.state = "flagged"
                    self._backlog.uids.put(record)
