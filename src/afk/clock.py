"""Wall-clock time in epoch milliseconds, the unit of every stored and sent time."""

import time
from collections.abc import Callable

Clock = Callable[[], int]

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
NEVER = 2**62

# How long a token is good, and so how long afk must remember a mail.
TOKEN_LIFE = 30 * DAY


def now() -> int:
    return time.time_ns() // 1_000_000


def local(moment: int) -> str:
    return time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(moment / SECOND))


def soonest(after: int, *moments: int) -> int:
    """The first of these moments that is still to come."""
    return min((moment for moment in moments if moment > after), default=NEVER)


def after(start: int, wait: int, now: int) -> int:
    """When a wait ends. A start far ahead is from a clock that ran fast, and must delay nothing."""
    return start + wait if start <= now + wait else now
