"""The checks that a mail must pass to count as the owner's reply, in order."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from afk.clock import TOKEN_LIFE
from afk.mail import automatic
from afk.mail.compose import MARKER
from afk.mail.limits import MAX_MAIL_BYTES, START_BYTES
from afk.mail.reading import Unreadable
from afk.relay import echoes
from afk.relay.arrival import Arrival

# Ignored mail is never answered. "tell" sends the owner a notice; "hold" asks them to confirm.
Outcome = Literal["ignore", "tell", "hold"]


@dataclass(frozen=True)
class Refusal:
    gate: str
    outcome: Outcome
    reason: str


def not_a_bounce(mail: Arrival) -> str | None:
    """First, as a bounce may name afk's mail only in its body."""
    if not automatic.bounce(mail.headers):
        return None
    start = mail.fetched.data[:START_BYTES].decode("ascii", "replace")
    token = mail.token or mail.verifier.in_ids(start) or mail.verifier.in_subject(start)
    return f"afk's mail to {mail.config.recipient} bounced" if token else None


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


def not_automatic(mail: Arrival) -> str | None:
    sign = automatic.responder(mail.headers)
    return sign and f"it is an automatic reply or a receipt ({sign})"


def from_the_owner(mail: Arrival) -> str | None:
    if not mail.headers.sender:
        return "its From is not one clean address"
    if mail.headers.sender.lower() not in mail.config.allow_list:
        return 'its sender is not in "allowList"'
    return None


def not_a_repeat(mail: Arrival) -> str | None:
    return "it has been taken already" if mail.was_heard else None


def readable(mail: Arrival) -> str | None:
    try:
        mail.reading  # noqa: B018
    except Unreadable as error:
        return f"it cannot be read ({error})"
    return None


def not_a_reaction(mail: Arrival) -> str | None:
    kind = automatic.reaction(mail.message)
    return kind and f"it is a reaction ({kind})"


def not_expired(mail: Arrival) -> str | None:
    arrived, issued = mail.fetched.arrived, mail.token.issued if mail.token else None
    if issued and arrived - issued > TOKEN_LIFE:
        return "its token has expired"
    if arrived <= mail.state.facts.forgotten_through:
        return "it is so old that afk cannot tell whether it was taken"
    return None


def not_too_large(mail: Arrival) -> str | None:
    return None if mail.fetched.whole else f"it is over {MAX_MAIL_BYTES // 1_000_000} MB"


def vouched_for(mail: Arrival) -> str | None:
    return None if mail.confirms_a_hold else mail.doubt


def not_an_echo(mail: Arrival) -> str | None:
    session = mail.state.sessions.get(mail.token.session_id) if mail.token else None
    if not mail.confirms_a_hold and echoes.in_a_row(mail, session) >= echoes.SUSPICIOUS:
        return "it repeats the last two quick replies, as an auto-responder would"
    return None


GATES: tuple[tuple[Callable[[Arrival], str | None], Outcome], ...] = (
    (not_a_bounce, "ignore"),
    (has_token, "ignore"),
    (not_our_own, "ignore"),
    (not_automatic, "ignore"),
    (from_the_owner, "ignore"),
    (not_a_repeat, "ignore"),
    (readable, "tell"),
    (not_a_reaction, "ignore"),
    (not_expired, "tell"),
    (not_too_large, "tell"),
    (vouched_for, "hold"),
    (not_an_echo, "hold"),
)


def refusal(mail: Arrival) -> Refusal | None:
    for check, outcome in GATES:
        if reason := check(mail):
            return Refusal(check.__name__, outcome, reason)
    return None
