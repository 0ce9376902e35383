"""Replies from first sight to ack, and their copies in pending.json and journal.json.

The ledger and the two files can each be rebuilt from the other.
"""

import hashlib
from typing import Any

from pydantic import ValidationError

from afk import clock, paths
from afk.protocol import Delivery
from afk.store import files
from afk.store.ledger import Ledger, Table
from afk.store.records import Heard, Pending, Uid

# Past this many waiting replies, rewriting the copies at every step would take quadratic time.
LARGE = 50


def key_of(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def _listed(stored: Any) -> list[Any]:
    if not isinstance(stored, list):
        raise TypeError("not a list")
    return stored


def parse_journal(stored: Any) -> list[str]:
    return [str(uid) for uid in _listed(stored)]


def parse_pending(stored: Any) -> list[Delivery]:
    """As the original does: an entry without a uid goes, and a mistyped field is emptied."""
    deliveries = []
    for entry in _listed(stored):
        if isinstance(entry, dict) and isinstance(entry.get("uid"), str | int):
            try:
                deliveries.append(Delivery.model_validate(entry))
            except ValidationError as error:
                wrong = {problem["loc"][0] for problem in error.errors()}
                sound = {name: value for name, value in entry.items() if name not in wrong}
                deliveries.append(Delivery.model_validate(sound))
    return deliveries


class Backlog:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.pending = Table(ledger, "pending", Pending)
        self.heard = Table(ledger, "heard", Heard)
        self.uids = Table(ledger, "uids", Uid)
        self._pending_stale = self._journal_stale = True

    def adopt(self, journal: list[str], deliveries: list[Delivery]) -> None:
        """Takes in what the files hold and the ledger lacks."""
        known = set(self.uids.keys())
        for uid in journal:
            if uid not in known:
                self.uids.put(Uid(key=uid, state="flagged", at=clock.now()))
        for delivery in deliveries:
            delivery.key = delivery.key or key_of(delivery.uid, delivery.queued_at)
            if not (self.heard.get(delivery.key) or self.uids.get(delivery.uid)):
                self.hear(delivery.key, delivery.uid, clock.now())
                self.add(delivery)

    def hear(self, key: str, uid: str, arrived: int) -> None:
        self.heard.put(Heard(key=key, uid=uid, at=arrived))
        if uid.isdecimal():
            self.uids.put(Uid(key=uid, reply=key, at=clock.now()))

    def hear_again(self, key: str, uid: str) -> None:
        """Follows a known reply to a new UID, so that the journal stays whole."""
        heard = self.heard.get(key)
        if heard and not self.uids.get(uid) and (heard.state == "done" or not self._uid_of(heard)):
            self.hear(key, uid, heard.at)
            if heard.state == "done":
                self.finish(key, heard.delivered)

    def add(self, delivery: Delivery, decides: bool = False) -> Pending:
        if self.pending.get(delivery.uid):  # left from a mailbox that has been renumbered
            delivery.uid += f"-{delivery.key[:8]}"
        delivery.queued_at = delivery.queued_at or clock.now()
        entry = Pending(key=delivery.uid, session_id=delivery.session_id, delivery=delivery)
        entry.decides = decides
        self.save(entry)
        return entry

    def save(self, entry: Pending) -> None:
        self.pending.put(entry)
        self._pending_stale = True
        self._ledger.after_commit(self._copy_if_small)

    def remove(self, entry: Pending, delivered: bool) -> None:
        self.pending.delete(entry.key)
        self._pending_stale = True
        self.finish(entry.delivery.key, delivered)

    def finish(self, key: str, delivered: bool = False) -> None:
        """Journals a reply that needs nothing more."""
        heard = self.heard.get(key) or Heard(key=key, at=clock.now())
        heard.state, heard.delivered = "done", heard.delivered or delivered
        self.heard.put(heard)
        if uid := self._uid_of(heard):
            uid.state = "done"
            self.uids.put(uid)
            self._journal_stale = True
        self._ledger.after_commit(self._copy_if_small)

    def _uid_of(self, heard: Heard) -> Uid | None:
        uid = self.uids.get(heard.uid)
        return uid if uid and uid.reply == heard.key else None

    def forget_uids(self, above: int = 0) -> None:
        stale = [uid for uid in self.uids.keys() if not uid.isdecimal() or int(uid) > above]  # noqa: SIM118
        for uid in stale:
            self.uids.delete(uid)
        self._journal_stale |= bool(stale)

    def prune(self, before: int) -> None:
        self.heard.drop(state="done", before=before)
        self.uids.drop(state="flagged", before=before)
        self._journal_stale = True

    @property
    def copies_stale(self) -> bool:
        return self._pending_stale or self._journal_stale

    def _copy_if_small(self) -> None:
        if self.copies_stale and len(self.pending.keys(limit=LARGE + 1)) <= LARGE:
            self.copy()

    def copy(self) -> None:
        # The journal first, so that a reply is always in one of the two.
        if self._journal_stale:
            journal = self.uids.keys(state="flagged") + self.uids.keys(state="done")
            files.write_json(paths.journal_file(), journal)
            self._journal_stale = False
        if self._pending_stale:
            entries = [entry.delivery.wire() for entry in self.pending.find()]
            files.write_json(paths.pending_file(), entries)
            self._pending_stale = False
