"""What a server means by a refusal or a bounce. The code alone does not say."""

import re
from typing import Literal, NamedTuple

from afk.text import one_line

Cause = Literal["limit", "full", "content", "unknown"]

# In order: providers word their sending limits as policy, spam or quota too.
_CAUSES: dict[Cause, str] = {
    "full": r"\b[45]\.2\.2\b|(mail|in)box (is )?full|over ?quota|out of storage|容量|邮箱已满",
    "limit": r"\b5\.4\.5\b|sending limit|frequency|\brate\b|too many|SubmissionQuota|\b4\d\d[ -]",
    "content": r"\b552[ -]|\b5\.(3\.4|2\.3|6\.\d)\b|size|too (large|big|long)|spam|content|virus",
}


def cause(answer: str) -> Cause:
    found = (name for name, signs in _CAUSES.items() if re.search(signs, answer, re.IGNORECASE))
    return next(found, "unknown")


class Bounce(NamedTuple):
    reason: str
    is_final: bool  # else the server warns of a delay, and goes on trying


def read_bounce(raw: str) -> Bounce:
    """From the report's fields (RFC 3464), else from its first line that gives a cause."""
    body = re.split(r"\r?\n\r?\n", raw, maxsplit=1)[-1]
    report = re.split(r"(?im)^(?:content-type: (?:message|text)/rfc822|from:)", body, maxsplit=1)[0]
    fields = re.findall(r"(?im)^(?:status|diagnostic-code):(.*(?:\n[ \t].*)*)", report)
    lines = (line for line in report.splitlines() if not line.lower().startswith("content-"))
    telling = (line for line in lines if re.search(r"\b5\d\d\b", line) or cause(line) != "unknown")
    reason = one_line(" ".join(fields) or next(telling, "no reason given"), 300)
    return Bounce(reason, not re.search(r"(?im)^action:\s*(delayed|delivered|relayed)", report))


_PASSING = (
    r"\[(UNAVAILABLE|INUSE|LIMIT|THROTTLED|SERVERBUG)\]|too many (simultaneous |open )?(conn|sess)"
    r"|maximum number of conn|authenticated but not connected"
)
_LATER = r"try again|temporar|throttl|busy|unavailable|bandwidth|frequen|rate limit|server error"
_NAMES_THE_PASSWORD = r"password|credential|\[AUTHENTICATIONFAILED\]|密码|授权码"
_FAILED = r"fail|invalid|incorrect|wrong|denied|auth|log ?in|disabled|expired"


def is_passing(answer: str) -> bool:
    """Whether a server says to come back. QQ lists every cause at once, the password among them."""
    if re.search(_PASSING, answer, re.IGNORECASE):
        return True
    says_later, blames = (re.search(one, answer, re.I) for one in (_LATER, _NAMES_THE_PASSWORD))
    return bool(says_later and not blames)


def refuses_the_password(answer: str) -> bool:
    is_refusal = re.search(f"{_NAMES_THE_PASSWORD}|{_FAILED}", answer, re.IGNORECASE)
    return bool(is_refusal) and not is_passing(answer)
