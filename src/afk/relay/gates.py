"""The checks that a mail must pass to count as the owner's reply, in order."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from afk.mail.compose import MARKER
from afk.relay.arrival import Arrival


@dataclass(frozen=True)
class Refusal:
    gate: str
    outcome: Literal["ignore", "hold", "expire"]
    reason: str


def has_token(mail: Arrival) -> str | None:
    return None if mail.token else "it has no valid token"


def not_our_own(mail: Arrival) -> str | None:
    """In a shared mailbox afk's mail has the owner's From and a valid token."""
    headers = mail.headers
    replaced_ids = ("X-OQ-MSGID", "X-Microsoft-Original-Message-ID", "X-Google-Original-Message-ID")
    has_our_id = any("@afk.invalid>" in headers[name] for name in ("Message-ID", *replaced_ids))
    unanswered = mail.sent and headers.subject == f"{mail.sent.subject} {mail.token}"
    still_ours = unanswered and mail.token and headers["References"].endswith(mail.token.reference)
    # The original marks nothing, but its mail opens with the token and answers no other.
    originals = re.match(r"\[omo:\w+\.\w+\] ", headers.subject) and not mail.is_threaded
    if MARKER in headers or has_our_id or still_ours or originals:
        return "it is afk's own mail"
    return None


def from_the_owner(mail: Arrival) -> str | None:
    if not mail.headers.sender:
        return "its From is not one clean address"
    if mail.headers.sender.lower() not in mail.config.allow_list:
        return 'its sender is not in "allowList"'
    return None


def not_a_repeat(mail: Arrival) -> str | None:
    return "it has been taken already" if mail.was_heard else None


Gate = tuple[Callable[[Arrival], str | None], Literal["ignore", "hold", "expire"]]

GATES: tuple[Gate, ...] = (
    (has_token, "ignore"),
    (not_our_own, "ignore"),
    (from_the_owner, "ignore"),
    (not_a_repeat, "ignore"),
)


def refusal(mail: Arrival) -> Refusal | None:
    for check, outcome in GATES:
        if reason := check(mail):
            return Refusal(check.__name__, outcome, reason)
    return None
