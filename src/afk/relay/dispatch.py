"""Gets each delivery to one client: offer, claim, then ack or decline."""

import logging
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal

from afk import clock
from afk.protocol import Ack, Claim, Decline, Delivery
from afk.relay import letters, offers
from afk.relay.clients import Stream
from afk.relay.context import Context
from afk.store.records import Pending, Session

log = logging.getLogger(__name__)

# A client to take it; "wait" for one that is expected back; None if there is no client for it.
Taker = Stream | Literal["wait"] | None


@dataclass
class _Setbacks:
    """What has gone wrong with one delivery."""

    missing_from: set[str] = field(default_factory=set)  # storages without the session
    failures: int = 0
    last_failure: str = ""
    retry_at: int = 0


class Dispatch:
    def __init__(self, context: Context) -> None:
        self._cx, self._backlog = context, context.state.backlog
        self._setbacks: defaultdict[str, _Setbacks] = defaultdict(_Setbacks)

    def add(self, delivery: Delivery, decides: bool = False) -> None:
        entry = self._backlog.add(delivery, decides)
        log.info("reply %s waits for %s", entry.key, entry.session_id)
        self._cx.state.after_commit(lambda: self._advance(entry))

    def review(self) -> None:
        for entry in self._backlog.pending.find():
            self._advance(entry)

    def _advance(self, entry: Pending) -> None:
        session = self._cx.sessions.get(entry.session_id)
        taker = self._taker(entry, session)
        if self._is_deleted(entry, session, taker):
            self._give_back(entry)
            return
        if self._cx.alarm.is_past(self._setbacks[entry.key].retry_at):
            if isinstance(taker, Stream):
                self._offer(entry, session, taker)
            elif taker is None and entry.delivery.is_text:
                for stream in self._cx.clients.plain:
                    self._offer(entry, session, stream)
        if self._setbacks[entry.key].failures or (taker is None and not self._holder(entry)):
            self._say_that_it_waits(entry)

    def _taker(self, entry: Pending, session: Session) -> Taker:
        clients, delivery = self._cx.clients, entry.delivery
        if owner := clients.ready(session.owner):
            return owner
        has_lapsed = delivery.claimed_by == session.owner and not self._holder(entry)
        if not (has_lapsed or clients.is_gone(session.owner)):
            return "wait"
        fitting = [
            stream for stream in clients.named.values() if self._fits(stream, entry, session)
        ]
        ready = [stream for stream in fitting if stream.reported]
        return max(ready, key=lambda s: s.active_at) if ready else "wait" if fitting else None

    def _fits(self, stream: Stream, entry: Pending, session: Session) -> bool:
        """Any client will do for an unknown session: it can say where that lives."""
        assert stream.hello
        if not session.report.directory:
            return stream.hello.storage not in self._setbacks[entry.key].missing_from
        in_storage = entry.delivery.command == "new" or stream.hello.storage == session.storage
        return in_storage and stream.hello.directory == session.report.directory

    def _is_deleted(self, entry: Pending, session: Session, taker: Taker) -> bool:
        if session.report.directory:
            return session.report.activity == "deleted" and entry.delivery.command != "new"
        nobody_has_it = self._setbacks[entry.key].missing_from and taker is None
        return bool(nobody_has_it and not self._cx.clients.plain and not self._holder(entry))

    def _lapses_at(self, entry: Pending) -> int:
        claimed_at = entry.delivery.claimed_at
        return claimed_at + self._cx.tuning.claim_ttl_ms if claimed_at else 0

    def _holder(self, entry: Pending) -> str | None:
        """Whose claim still stands."""
        claimant = entry.delivery.claimed_by
        if not claimant or self._cx.alarm.is_past(self._lapses_at(entry)):
            return None
        return None if entry.named_claimant and self._cx.clients.is_gone(claimant) else claimant

    def _offer(self, entry: Pending, session: Session, stream: Stream) -> None:
        holder, last = self._holder(entry), stream.offered.get(entry.key)
        if holder:
            due = holder == stream.id and last is None  # it is back, and may have lost its ack
        elif last is None or last < self._lapses_at(entry) <= clock.now():
            due = True
        else:
            due = bool(stream.hello) and self._cx.alarm.is_past(last + self._cx.tuning.claim_ttl_ms)
        if due:
            stream.offered[entry.key] = clock.now()
            delivery = entry.delivery
            data = offers.named(delivery, session) if stream.hello else offers.plain(delivery)
            stream.send("delivery", data)

    def claim(self, claim: Claim) -> bool:
        entry = self._backlog.pending.get(claim.uid)
        if not entry or entry.session_id != claim.session_id:
            return False
        if holder := self._holder(entry):
            return holder == claim.instance_id
        taker = self._taker(entry, self._cx.sessions.get(entry.session_id))
        named = self._cx.clients.named.get(claim.instance_id)
        if taker is not named or not (named or entry.delivery.is_text):
            return False
        entry.delivery.claimed_by, entry.delivery.claimed_at = claim.instance_id, clock.now()
        entry.named_claimant = named is not None
        with self._cx.state.transaction():
            self._backlog.save(entry)
        self._cx.alarm.is_past(self._lapses_at(entry))
        return True

    def _claimed(self, claim: Claim) -> Pending | None:
        entry = self._backlog.pending.get(claim.uid)
        mine = entry and (entry.session_id, entry.delivery.claimed_by)
        return entry if mine == (claim.session_id, claim.instance_id) else None

    def ack(self, ack: Ack) -> bool:
        if not (entry := self._claimed(ack)):
            return False
        with self._cx.state.transaction():
            self._remove(entry)
            if ack.created:
                self._cx.take_report(ack.instance_id, ack.created)
                letter = letters.new_session(self._cx.text, entry.delivery.body)
                self._cx.outbox.notice(ack.created.id, letter)
        log.info(
            "reply %s reached %s", entry.key, ack.created.id if ack.created else ack.session_id
        )
        return True

    def decline(self, decline: Decline) -> bool:
        if not (entry := self._claimed(decline)):
            return False
        log.info("reply %s was handed back: %s", entry.key, decline.reason)
        session, setbacks = self._cx.sessions.get(entry.session_id), self._setbacks[entry.key]
        storage = self._cx.clients.storage_of(decline.instance_id)
        entry.delivery.claimed_by = entry.delivery.claimed_at = None
        with self._cx.state.transaction():
            self._backlog.save(entry)
            if decline.reason == "elsewhere":
                session.report.directory, session.storage = decline.directory, storage
                session.owner = ""
            elif decline.reason == "missing" and session.report.directory:
                session.report.activity = "deleted"
            elif decline.reason == "missing":
                setbacks.missing_from.add(storage)
            else:
                setbacks.failures, setbacks.last_failure = setbacks.failures + 1, decline.detail
                pause = min(250 << min(setbacks.failures, 20), self._cx.tuning.claim_ttl_ms)
                setbacks.retry_at = clock.now() + pause
            self._cx.sessions.save(session)
        self._unoffer(entry)
        self._advance(entry)
        return True

    def _remove(self, entry: Pending) -> None:
        self._backlog.remove(entry)
        self._setbacks.pop(entry.key, None)
        self._unoffer(entry)

    def _unoffer(self, entry: Pending) -> None:
        for stream in self._cx.clients.streams:
            stream.offered.pop(entry.key, None)

    def _give_back(self, entry: Pending) -> None:
        letter = letters.notice(self._cx.text, "deleted", entry.delivery.body)
        letter.hint = self._cx.text("notice.deletedHint")
        with self._cx.state.transaction():
            self._remove(entry)
            if entry.delivery.sender:
                self._cx.outbox.notice(entry.session_id, letter)

    def _say_that_it_waits(self, entry: Pending) -> None:
        since = max(entry.delivery.queued_at, self._cx.clients.started)
        if "waits" in entry.told or not entry.delivery.sender:
            return
        if self._cx.alarm.is_past(since + self._cx.tuning.wait_notify_ms):
            failure = self._setbacks[entry.key].last_failure
            name = "waitsAfterError" if failure else "waits"
            entry.told.append("waits")
            with self._cx.state.transaction():
                self._backlog.pending.put(entry)
                self._cx.notice(entry.session_id, name, entry.delivery.body, reason=failure)
