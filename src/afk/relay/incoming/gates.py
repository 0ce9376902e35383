"""The checks that a mail must pass to count as the owner's reply, in order."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from afk.clock import TOKEN_LIFE
from afk.mail import automatic
from afk.mail.compose import MARKER
from afk.mail.limits import MAX_MAIL_BYTES, START_BYTES
from afk.mail.reading import Unreadable
from afk.relay.incoming import auto_replies
from afk.relay.incoming.arrival import Arrival

# Ignored mail is never answered. "tell" sends the owner a notice; "hold" asks them to confirm.
Outcome = Literal["ignore", "tell", "hold"]


class Gate(NamedTuple):
    check: Callable[[Arrival], str | None]  # gives the reason to refuse
    outcome: Outcome
    message: str = ""  # what the owner is told: a key under "notice", or for a hold under "held"

    @property
    def name(self) -> str:
        """As `afk status --json` shows it."""
        return self.check.__name__


class Refusal(NamedTuple):
    gate: Gate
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
    if mail.may_be_forgotten:
        return "it is so old that afk cannot tell whether it was taken"
    return None


def not_too_large(mail: Arrival) -> str | None:
    return None if mail.fetched.whole else f"it is over {MAX_MAIL_BYTES // 1_000_000} MB"


def vouched_for(mail: Arrival) -> str | None:
    return None if mail.confirms_a_hold else mail.doubt


def not_an_echo(mail: Arrival) -> str | None:
    if not mail.confirms_a_hold and auto_replies.run_of(mail)[1] >= auto_replies.SUSPICIOUS:
        return "it repeats the last two quick replies, as an auto-responder would"
    return None


GATES = (
    Gate(not_a_bounce, "ignore"),
    Gate(has_token, "ignore"),
    Gate(not_our_own, "ignore"),
    Gate(not_automatic, "ignore"),
    Gate(from_the_owner, "ignore"),
    Gate(not_a_repeat, "ignore"),
    Gate(readable, "tell", "readable"),
    Gate(not_a_reaction, "ignore"),
    Gate(not_expired, "tell", "notExpired"),
    Gate(not_too_large, "tell", "notTooLarge"),
    Gate(vouched_for, "hold", "vouchedFor"),
    Gate(not_an_echo, "hold", "notAnEcho"),
)


def refusal(mail: Arrival) -> Refusal | None:
    for gate in GATES:
        if reason := gate.check(mail):
            return Refusal(gate, reason)
    return None
