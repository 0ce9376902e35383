"""Replies from first sight to ack."""

import hashlib

from afk.clock import Clock
from afk.store.ledger import Ledger, Table
from afk.store.records import Heard, Pending, Uid


def key_of(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


class Backlog:
    def __init__(self, ledger: Ledger, now: Clock) -> None:
        self._now = now
        self.pending = Table[Pending](ledger, "pending", Pending)
        self.heard = Table[Heard](ledger, "heard", Heard)
        self.uids = Table[Uid](ledger, "uids", Uid)
        self.journal_changes = 0

    def waiting_for(self, session_id: str) -> list[Pending]:
        return self.pending.find(session=session_id)

    def has_waiting(self, session_id: str) -> bool:
        return bool(self.pending.keys(1, session=session_id))

    def was_heard(self, key: str, uid: str) -> bool:
        return bool(self.heard.get(key) or self.uids.get(uid))

    def hear(self, key: str, uid: str, arrived: int) -> None:
        self.heard.put(Heard(key=key, uid=uid, at=arrived))
        if uid.isdecimal():
            self.uids.put(Uid(key=uid, reply=key, at=self._now()))

    def hear_again(self, key: str, uid: str) -> None:
        """Follows a known reply to a new UID, so that the journal stays whole."""
        heard = self.heard.get(key)
        if heard and not self.uids.get(uid) and (heard.state == "done" or not self._uid_of(heard)):
            self.hear(key, uid, heard.at)
            if heard.state == "done":
                self.finish(key, heard.delivered)

    def add(self, pending: Pending) -> None:
        if self.pending.get(pending.key):  # left from a mailbox that has been renumbered
            pending.key += f"-{pending.message.key[:8]}"
        pending.at = pending.at or self._now()
        self.pending.put(pending)

    def remove(self, pending: Pending, delivered: bool) -> None:
        self.pending.delete(pending.key)
        self.finish(pending.message.key, delivered)

    def finish(self, key: str, delivered: bool = False) -> None:
        """Journals a reply that needs nothing more."""
        heard = self.heard.get(key) or Heard(key=key, at=self._now())
        heard.state, heard.delivered = "done", heard.delivered or delivered
        self.heard.put(heard)
        if uid := self._uid_of(heard):
            self.journal_changes += 1
            uid.state = "done"
            self.uids.put(uid)

    def _uid_of(self, heard: Heard) -> Uid | None:
        uid = self.uids.get(heard.uid)
        return uid if uid and uid.reply == heard.key else None

    def journal(self) -> list[str]:
        return self.uids.keys(state="flagged") + self.uids.keys(state="done")

    def forget_uids(self, above: int = 0) -> None:
        for uid in self.uids.keys():  # noqa: SIM118
            if not uid.isdecimal() or int(uid) > above:
                self.journal_changes += 1
                self.uids.delete(uid)

    def prune(self, before: int) -> None:
        self.journal_changes += 1
        self.heard.drop(state="done", before=before)
        self.uids.drop(state="flagged", before=before)
