"""Spots an auto-responder that shows no sign: the same quick text, again and again."""

from afk import clock
from afk.relay.incoming import words
from afk.relay.incoming.arrival import Arrival
from afk.store.backlog import key_of
from afk.store.records import Decision, PermissionAsk, QuestionAsk

QUICK = 30 * clock.SECOND
SUSPICIOUS = 3


def _digest(mail: Arrival) -> str:
    """Empty for a reply that a person may well repeat."""
    if not mail.sent or mail.fetched.arrived - (mail.sent.sent_at or mail.sent.at) > QUICK:
        return ""
    said = mail.reading.own_words
    is_choice = words.verdict(said) in ("once", "always") or bool(words.command(said))
    if isinstance(mail.ask, PermissionAsk):
        is_choice = is_choice or words.is_no(said)
    options = mail.ask.options if isinstance(mail.ask, Decision | QuestionAsk) else []
    if is_choice or words.picked(said, options):
        return ""
    return key_of(mail.reading.text, [file.data for file in mail.reading.attachments])


def run_of(mail: Arrival) -> tuple[str, int]:
    """The reply's digest, and how many such the session has had in a row, with this one."""
    digest, session = _digest(mail), mail.session
    before = session.quick_replies if session and session.quick_reply == digest else 0
    return digest, before + 1 if digest else 0
