"""What is due for a session. Pure: `stops` gathers the facts and acts on the answer."""

from dataclasses import dataclass
from enum import Enum, auto

from afk.clock import HOUR, NEVER, soonest
from afk.config import Tuning
from afk.store.records import Session

# The end of an opencode that was quit this long before /afk is no news.
STALE = HOUR


class Due(Enum):
    MARK_GONE = auto()  # its opencode has vanished in mid-work
    MAIL = auto()
    PASS_OVER = auto()  # this phase needs no mail, now or later
    WATCH = auto()
    SETTLE = auto()  # nothing can become due before its next report


@dataclass(frozen=True)
class Situation:
    session: Session
    away: bool
    owner_gone_at: int
    has_decision: bool
    subagent_is_busy: bool


def what_is_due(it: Situation, tuning: Tuning, now: int) -> tuple[Due, int]:
    """Also when to ask again, if nothing changes before."""
    session, report, kind = it.session, it.session.report, it.session.phase.kind
    is_active = not session.gone_at and bool(report.busy or report.prompts or it.has_decision)
    is_news = bool(session.owner) and session.told != session.phase
    owner_is_gone = it.owner_gone_at <= now

    def watch(*moments: int) -> tuple[Due, int]:
        return Due.WATCH, soonest(now, it.owner_gone_at, *moments)

    if is_active and session.owner and owner_is_gone:
        return Due.MARK_GONE, now

    if is_news and kind == "retrying":
        due_at = report.since + tuning.retry_notify_ms
        return (Due.MAIL, now) if it.away and due_at <= now else watch(due_at)

    is_news = is_news and not report.parent_id  # a subagent's end is its parent's business
    if is_news and kind == "idle":
        due_at = report.since + tuning.pause_notify_cooldown_ms
        if due_at > now or it.subagent_is_busy:
            return watch(due_at)
        has_just_mailed = session.notified and report.last_tool == "notify_user"
        is_known = it.has_decision or has_just_mailed or not it.away
        return Due.PASS_OVER if is_known else Due.MAIL, now

    if is_news and kind in ("failed", "gone"):
        stale_at = (session.gone_at or report.since) + STALE
        if it.away:
            return Due.MAIL, now
        if stale_at > now or not owner_is_gone:
            return watch(stale_at)

    return watch() if is_active else (Due.SETTLE, NEVER)
