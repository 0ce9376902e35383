"""Wall-clock time in epoch milliseconds, the unit of every stored and sent time."""

import time

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

# How long a token is good, and so how long afk must remember a mail.
TOKEN_LIFE = 30 * DAY


def now() -> int:
    return time.time_ns() // 1_000_000


def local(moment: int) -> str:
    return time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(moment / SECOND))
