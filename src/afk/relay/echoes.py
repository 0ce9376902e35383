"""Spots an auto-responder that shows no sign: the same quick text, again and again."""

from afk import clock
from afk.relay import words
from afk.relay.arrival import Arrival
from afk.store.backlog import key_of
from afk.store.records import Session

QUICK = 30 * clock.SECOND
SUSPICIOUS = 3


def _digest(mail: Arrival) -> str:
    """Empty for a reply that a person may well repeat."""
    if not mail.sent or mail.fetched.arrived - (mail.sent.sent_at or mail.sent.at) > QUICK:
        return ""
    said = mail.reading.own_words
    is_choice = words.verdict(said) in ("once", "always") or bool(words.command(said))
    if mail.ask and mail.ask.kind == "permission":
        is_choice = is_choice or words.is_no(said)
    if is_choice or words.picked(said, mail.ask.options if mail.ask else []):
        return ""
    return key_of(mail.reading.text, [file.data for file in mail.reading.attachments])


def _run_length(digest: str, session: Session | None) -> int:
    if not digest:
        return 0
    return session.echoes + 1 if session and session.echo == digest else 1


def in_a_row(mail: Arrival, session: Session | None) -> int:
    """How many such replies the session has had, with this one."""
    return _run_length(_digest(mail), session)


def count(mail: Arrival, session: Session) -> bool:
    """Whether the session has changed."""
    digest = _digest(mail)
    if not (session.echo or digest):
        return False
    session.echoes, session.echo = _run_length(digest, session), digest
    return True
