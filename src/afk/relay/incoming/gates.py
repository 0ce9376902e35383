"""The checks that a mail must pass to count as the owner's reply, in order."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from afk.clock import TOKEN_LIFE
from afk.mail import automatic
from afk.mail.compose import MARKER
from afk.mail.limits import MAX_MAIL_BYTES
from afk.relay.incoming import loops
from afk.relay.incoming.arrival import Arrival

# Ignored mail is never answered. "tell" sends the owner a notice; "hold" asks them to confirm.
Outcome = Literal["ignore", "tell", "hold"]


# By a part's type or name.
SEALED = {
    r"pkcs7-mime|\.p7m$": "it is sealed with S/MIME",
    r"pgp-encrypted": "it is encrypted with PGP",
    r"ms-tnef|winmail\.dat$": "it is in Outlook's Rich Text format, winmail.dat",
}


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
    return f"afk's mail to {mail.config.recipient} bounced" if mail.bounced_mail else None


def has_token(mail: Arrival) -> str | None:
    return None if mail.token or mail.is_summons else "it has no valid token"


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
    if not mail.config.allows(mail.headers.sender):
        return 'its sender is not in "allowList"'
    return None


def not_a_repeat(mail: Arrival) -> str | None:
    return "it has been taken already" if mail.was_heard else None


def readable(mail: Arrival) -> str | None:
    return mail.unreadable and f"it cannot be read ({mail.unreadable})"


def not_sealed(mail: Arrival) -> str | None:
    """Its words are in a part that afk cannot open, and would be passed on as a mere file."""
    parts = [] if mail.reading.text else mail.reading.attachments
    names = "\n".join(f"{part.mime} {part.name}" for part in parts)
    return next((why for sign, why in SEALED.items() if re.search(sign, names, re.I | re.M)), None)


def not_a_reaction(mail: Arrival) -> str | None:
    kind = mail.findings.reaction
    return kind and f"it is a reaction ({kind})"


def not_expired(mail: Arrival) -> str | None:
    if mail.fetched.arrived - mail.token_made_at > TOKEN_LIFE:
        return "its token has expired"
    if mail.may_be_forgotten:
        return "it is so old that afk cannot tell whether it was taken"
    return None


def not_too_large(mail: Arrival) -> str | None:
    return None if mail.fetched.whole else f"it is over {MAX_MAIL_BYTES // 1_000_000} MB"


def not_a_loop(mail: Arrival) -> str | None:
    return "it may be part of a loop with an auto-responder" if loops.runs_on(mail) else None


def vouched_for(mail: Arrival) -> str | None:
    return None if mail.confirms_a_hold else mail.doubt


def not_an_echo(mail: Arrival) -> str | None:
    if not mail.confirms_a_hold and loops.repeats_itself(mail):
        return "it repeats the last two quick replies, as an auto-responder would"
    return None


# Mail that passes these is the owner's, and must not go unanswered.
OF_THE_OWNER = (
    Gate(not_a_bounce, "ignore"),
    Gate(has_token, "ignore"),
    Gate(not_our_own, "ignore"),
    Gate(not_automatic, "ignore"),
    Gate(from_the_owner, "ignore"),
    Gate(not_a_repeat, "ignore"),
)
GATES = (
    *OF_THE_OWNER,
    Gate(readable, "tell", "readable"),
    Gate(not_a_reaction, "ignore"),
    Gate(not_expired, "tell", "notExpired"),
    Gate(not_too_large, "tell", "notTooLarge"),
    Gate(not_sealed, "tell", "sealed"),
    Gate(not_a_loop, "hold", "notALoop"),
    Gate(vouched_for, "hold", "vouchedFor"),
    Gate(not_an_echo, "hold", "notAnEcho"),
)


def is_the_owners(mail: Arrival) -> bool:
    return not any(gate.check(mail) for gate in OF_THE_OWNER)


def needs_the_body(mail: Arrival) -> bool:
    return not mail.is_summons and is_the_owners(mail)


def refusal(mail: Arrival) -> Refusal | None:
    for gate in OF_THE_OWNER if mail.is_summons else GATES:
        if reason := gate.check(mail):
            return Refusal(gate, reason)
    return None
