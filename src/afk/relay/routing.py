"""Which client should take a delivery, and whose claim on it still stands."""

from collections.abc import Set
from typing import Literal

from afk.relay.clients import Stream
from afk.relay.context import Context
from afk.store.records import Pending, Session

# "wait" if the right client is expected, or cannot take it yet; None if there is no client for it.
Taker = Stream | Literal["wait"] | None


def lapses_at(cx: Context, entry: Pending) -> int:
    claimed_at = entry.delivery.claimed_at
    return claimed_at + cx.tuning.claim_ttl_ms if claimed_at else 0


def holder(cx: Context, entry: Pending) -> str | None:
    claimant = entry.delivery.claimed_by
    if not claimant or cx.alarm.is_past(lapses_at(cx, entry)):
        return None
    return None if entry.named_claimant and cx.clients.is_gone(claimant) else claimant


def is_blocked(cx: Context, entry: Pending, session: Session) -> bool:
    """Text that is stored behind a prompt would be stranded by a reject or an abort."""
    return (
        not entry.delivery.command
        and session.report.busy
        and bool(cx.sessions.prompts(session.key))
    )


def taker(cx: Context, entry: Pending, session: Session, missing_from: Set[str]) -> Taker:
    clients, delivery = cx.clients, entry.delivery
    if delivery.answer:
        client = delivery.answer.client
        return clients.ready(client) or (None if clients.is_gone(client) else "wait")
    if owner := clients.ready(session.owner):
        return "wait" if is_blocked(cx, entry, session) else owner
    has_lapsed = delivery.claimed_by == session.owner and not holder(cx, entry)
    if not (has_lapsed or clients.is_gone(session.owner)):
        return "wait"
    fitting = [s for s in clients.named.values() if _fits(s, entry, session, missing_from)]
    if ready := [stream for stream in fitting if stream.reported]:
        return max(ready, key=lambda stream: stream.active_at)
    return "wait" if fitting else None


def _fits(stream: Stream, entry: Pending, session: Session, missing_from: Set[str]) -> bool:
    """Any client will do for an unknown session: it can say where that lives."""
    assert stream.hello
    if not session.report.directory:
        return stream.hello.storage not in missing_from
    in_storage = entry.delivery.command == "new" or stream.hello.storage == session.storage
    return in_storage and stream.hello.directory == session.report.directory
