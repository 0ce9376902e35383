"""Gets each delivery to one client: offer, claim, then ack or decline."""

import logging
from collections import defaultdict
from dataclasses import dataclass, field

from afk import clock
from afk.protocol import Ack, Claim, Decline, Delivery
from afk.relay import letters, offers, prompt_letters, routing
from afk.relay.clients import Stream
from afk.relay.context import Context
from afk.store.records import Pending, Session

log = logging.getLogger(__name__)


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

    def _taker(self, entry: Pending, session: Session) -> routing.Taker:
        return routing.taker(self._cx, entry, session, self._setbacks[entry.key].missing_from)

    def _advance(self, entry: Pending) -> None:
        cx, delivery, setbacks = self._cx, entry.delivery, self._setbacks[entry.key]
        session = cx.sessions.get(entry.session_id)
        taker = self._taker(entry, session)
        unwanted = taker is None and not routing.holder(cx, entry)
        if delivery.answer and unwanted:
            return self._too_late(entry)
        if delivery.command == "stop" and unwanted:
            return self._give_up(entry, "nothingToStop")
        is_deleted = session.report.activity == "deleted" and delivery.command in (None, "stop")
        if is_deleted or (
            unwanted
            and setbacks.missing_from
            and not cx.clients.plain
            and not session.report.directory
        ):
            return self._give_up(entry, "deleted", delivery.body)
        if cx.alarm.is_past(setbacks.retry_at):
            plain = cx.clients.plain if taker is None and delivery.is_text else []
            for stream in [taker] if isinstance(taker, Stream) else plain:
                self._offer(entry, session, stream)
        if taker == "wait" and routing.is_blocked(cx, entry, session):
            self._say_what_blocks(entry)
        elif unwanted or setbacks.failures:
            since = max(delivery.queued_at, cx.clients.started)
            if cx.alarm.is_past(since + cx.tuning.wait_notify_ms):
                name = "waitsAfterError" if setbacks.failures else "waits"
                self._tell_once(entry, name, reason=setbacks.last_failure)
        return None

    def _offer(self, entry: Pending, session: Session, stream: Stream) -> None:
        cx, last = self._cx, stream.offered.get(entry.key)
        if holder := routing.holder(cx, entry):
            due = holder == stream.id and last is None  # it is back, and may have lost its ack
        elif last is None or last < routing.lapses_at(cx, entry) <= clock.now():
            due = True
        else:
            due = bool(stream.hello) and cx.alarm.is_past(last + cx.tuning.claim_ttl_ms)
        if due:
            stream.offered[entry.key] = clock.now()
            data = (
                offers.named(cx, entry.delivery, session)
                if stream.hello
                else offers.plain(entry.delivery)
            )
            stream.send("delivery", data)

    def claim(self, claim: Claim) -> bool:
        cx, entry = self._cx, self._backlog.pending.get(claim.uid)
        if not entry or entry.session_id != claim.session_id:
            return False
        if holder := routing.holder(cx, entry):
            return holder == claim.instance_id
        named = cx.clients.named.get(claim.instance_id)
        taker = self._taker(entry, cx.sessions.get(entry.session_id))
        if taker is not named or not (named or entry.delivery.is_text):
            if named:  # things have changed since the offer, and may change back
                named.offered.pop(entry.key, None)
            return False
        entry.delivery.claimed_by, entry.delivery.claimed_at = claim.instance_id, clock.now()
        entry.named_claimant = named is not None
        with cx.state.transaction():
            self._backlog.save(entry)
        cx.alarm.ring_at(routing.lapses_at(cx, entry))
        return True

    def _claimed(self, claim: Claim) -> Pending | None:
        entry = self._backlog.pending.get(claim.uid)
        mine = entry and (entry.session_id, entry.delivery.claimed_by)
        return entry if mine == (claim.session_id, claim.instance_id) else None

    def ack(self, ack: Ack) -> bool:
        cx = self._cx
        if not (entry := self._claimed(ack)):
            return False
        with cx.state.transaction():
            self._remove(entry, delivered=True)
            if ack.created:
                cx.take_report(ack.instance_id, ack.created)
                cx.outbox.notice(ack.created.id, letters.new_session(cx.text, entry.delivery.body))
            elif entry.delivery.command == "stop":
                waiting = self._backlog.pending.keys(1, session=entry.session_id)
                cx.notice(entry.session_id, "stoppedWithText" if waiting else "stopped")
        log.info(
            "reply %s reached %s", entry.key, ack.created.id if ack.created else ack.session_id
        )
        return True

    def decline(self, decline: Decline) -> bool:
        cx = self._cx
        if not (entry := self._claimed(decline)):
            return False
        log.info("reply %s was handed back: %s", entry.key, decline.reason)
        entry.delivery.claimed_by = entry.delivery.claimed_at = None
        if decline.reason == "stale" and entry.delivery.answer:
            self._too_late(entry)
            return True
        session, setbacks = cx.sessions.get(entry.session_id), self._setbacks[entry.key]
        storage = cx.clients.storage_of(decline.instance_id)
        if decline.reason == "elsewhere":
            session.report.directory, session.storage, session.owner = (
                decline.directory,
                storage,
                "",
            )
        elif decline.reason == "missing" and session.report.directory:
            session.report.activity = "deleted"
        elif decline.reason == "missing":
            setbacks.missing_from.add(storage)
        else:
            setbacks.failures, setbacks.last_failure = setbacks.failures + 1, decline.detail
            pause = min(250 << min(setbacks.failures, 20), cx.tuning.claim_ttl_ms)
            setbacks.retry_at = clock.now() + pause
        with cx.state.transaction():
            self._backlog.save(entry)
            cx.sessions.save(session)
        self._unoffer(entry)
        self._advance(entry)
        return True

    def _remove(self, entry: Pending, delivered: bool = False) -> None:
        self._backlog.remove(entry, delivered)
        self._setbacks.pop(entry.key, None)
        self._unoffer(entry)

    def _unoffer(self, entry: Pending) -> None:
        for stream in self._cx.clients.streams:
            stream.offered.pop(entry.key, None)

    def _give_up(self, entry: Pending, notice: str, returned: str = "", **values: object) -> None:
        with self._cx.state.transaction():
            self._remove(entry)
            if entry.delivery.sender:
                self._cx.notice(entry.session_id, notice, returned, **values)

    def _too_late(self, entry: Pending) -> None:
        """The prompt closed while its answer was on the way."""
        delivery, answer = entry.delivery, entry.delivery.answer
        assert answer
        with self._cx.state.transaction():
            if delivery.claimed_by:
                self._give_up(entry, "cutOff", delivery.body, what=delivery.subject)
            elif answer.decision:
                self._cx.asks.forget_outcome(answer.ask)
                self._give_up(entry, "late", delivery.body, what=delivery.subject)
            else:
                delivery.command = delivery.answer = None
                delivery.remark = "late"
                self._backlog.save(entry)
                self._unoffer(entry)
                self._cx.alarm.ring()

    def _say_what_blocks(self, entry: Pending) -> None:
        if "blocked" in entry.told:
            return
        underway = self._cx.asks.answered_prompts(entry.session_id)
        prompts = [p for p in self._cx.sessions.prompts(entry.session_id) if p.id not in underway]
        if prompts:
            self._tell_once(entry, "blocked", what="; ".join(map(prompt_letters.summary, prompts)))
            self._cx.alarm.ring()  # at the screen, the prompt has yet to be mailed

    def _tell_once(self, entry: Pending, notice: str, **values: object) -> None:
        if notice not in entry.told and entry.delivery.sender:
            entry.told.append(notice)
            with self._cx.state.transaction():
                self._backlog.pending.put(entry)
                self._cx.notice(entry.session_id, notice, entry.delivery.body, **values)
