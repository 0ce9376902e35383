"""What is due for a session. Pure: `stops` gathers the facts and acts on the answer."""

from dataclasses import dataclass
from enum import Enum, auto

from afk.clock import HOUR, NEVER, SECOND, after, soonest
from afk.config import Tuning
from afk.store.records import Session

# The end of an opencode that was quit this long before /afk is no news.
STALE = HOUR
AFTER_A_MAIL = 3 * SECOND  # the owner is waiting for the result of a turn that they started


class Due(Enum):
    MARK_GONE = auto()  # its opencode has vanished in mid-work
    MAIL = auto()
    MAIL_SILENCE = auto()  # it is at work, but nothing comes of it
    PASS_OVER = auto()  # this phase needs no mail, now or later
    WATCH = auto()
    SETTLE = auto()  # nothing can become due before its next report


@dataclass(frozen=True)
class Situation:
    session: Session
    away: bool
    owner_gone_at: int
    has_decision: bool
    family: list[Session]  # of a main session: it and its subagents, where watched


def _silent_at(it: Situation, tuning: Tuning, now: int) -> int:
    """A prompt or a retry explains the silence, and has a mail of its own."""
    session = it.session
    is_working = any(one.report.activity == "working" for one in it.family)
    is_explained = any(one.has_prompts or one.report.activity == "retrying" for one in it.family)
    is_news = session.silence and session.silence not in session.told
    if it.away and is_working and is_news and not is_explained:
        return after(session.output_at, tuning.stall_notify_ms, now)
    return NEVER


def what_is_due(it: Situation, tuning: Tuning, now: int) -> tuple[Due, int]:
    """Also when to ask again, if nothing changes before."""
    session, report, kind = it.session, it.session.report, it.session.phase.kind
    is_active = not session.gone_at and (report.busy or session.has_prompts or it.has_decision)
    is_news = bool(session.owner) and session.phase not in session.told
    owner_is_gone, silent_at = it.owner_gone_at <= now, _silent_at(it, tuning, now)
    family_is_busy = any(one.report.busy for one in it.family)

    def watch(*moments: int) -> tuple[Due, int]:
        return Due.WATCH, soonest(now, it.owner_gone_at, silent_at, *moments)

    if is_active and session.owner and owner_is_gone:
        return Due.MARK_GONE, now

    if silent_at <= now:
        return Due.MAIL_SILENCE, now

    if is_news and kind == "retrying":
        due_at = after(report.since, tuning.retry_notify_ms, now)
        return (Due.MAIL, now) if it.away and due_at <= now else watch(due_at)

    is_news = is_news and not report.parent_id  # a subagent's end is its parent's business
    if is_news and kind == "idle":
        wait = tuning.pause_notify_cooldown_ms
        if 0 < session.written_at <= report.since:
            wait = min(wait, AFTER_A_MAIL)
        due_at = after(report.since, wait, now)
        if due_at > now or family_is_busy:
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

    return watch() if is_active or family_is_busy else (Due.SETTLE, NEVER)
