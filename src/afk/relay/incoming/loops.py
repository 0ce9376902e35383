"""Keeps an auto-responder that shows no sign from talking with a session for ever."""

from contextlib import suppress

from afk.clock import HOUR, SECOND
from afk.relay.incoming import words
from afk.relay.incoming.arrival import Arrival
from afk.relay.incoming.words.slash import MISTYPED
from afk.store.records import Decision, Exchange, Hold, PermissionAsk, QuestionAsk, Session

QUICK = 30 * SECOND
SAME_IN_A_ROW = 3
EXCHANGES_PER_HOUR = 30
# With yeses and commands too, as a responder may happen to write one.
ANY_EXCHANGES_PER_HOUR = 120


def _is_choice(mail: Arrival) -> bool:
    """A reply that afk fails on must still count, or the notices about it would loop."""
    with suppress(Exception):
        return _reads_as_a_choice(mail)
    return False


def _reads_as_a_choice(mail: Arrival) -> bool:
    """A yes, an option or a command, which a person may well repeat."""
    said = mail.own_words
    if isinstance(mail.ask, PermissionAsk | Hold) and words.is_no(said):
        return True
    options = mail.ask.options if isinstance(mail.ask, Decision | QuestionAsk) else []
    is_yes = words.meaning(said) in ("once", "always")
    typed = words.command(said)
    return is_yes or bool((typed and typed.name != MISTYPED) or words.picked(said, options))


def _same_in_a_row(mail: Arrival) -> tuple[str, int]:
    """A quick reply's digest, and how many such the session has had in a row, with this one."""
    sent, session = mail.sent, mail.session
    is_quick = sent and mail.fetched.arrived - (sent.sent_at or sent.at) <= QUICK
    if not is_quick or mail.unreadable or _is_choice(mail):
        return "", 0
    digest = mail.findings.digest
    return digest, session.quick_replies + 1 if session and session.quick_reply == digest else 1


def repeats_itself(mail: Arrival) -> bool:
    return _same_in_a_row(mail)[1] >= SAME_IN_A_ROW


def _recent(session: Session, now: int) -> list[Exchange]:
    return [one for one in session.exchanges if now - HOUR < one.at <= now]


def _settles_an_ask(mail: Arrival) -> bool:
    typed = words.command(mail.own_words)
    is_answer = not typed or typed.is_answer
    return bool(mail.ask and mail.ask.state == "open") and is_answer


def _is_slow(mail: Arrival) -> bool:
    """Too slow for a loop: the owner must be heard after one, with no wait for a Confirm mail."""
    return bool(mail.sent and mail.now - (mail.sent.sent_at or mail.now) > HOUR)


def runs_on(mail: Arrival) -> bool:
    if not (session := mail.session) or _is_slow(mail):
        return False
    if _is_choice(mail):
        is_over = len(_recent(session, mail.now)) >= ANY_EXCHANGES_PER_HOUR
        return is_over and not _settles_an_ask(mail)
    return is_over_the_limit(session, mail.now)


def is_over_the_limit(session: Session, now: int) -> bool:
    in_words = sum(not one.is_choice for one in _recent(session, now))
    return bool(session.loop_confirms) or in_words >= EXCHANGES_PER_HOUR


def count(mail: Arrival, session: Session) -> None:
    session.quick_reply, session.quick_replies = _same_in_a_row(mail)
    recent, is_choice = _recent(session, mail.now), _is_choice(mail)
    # Only the first reply to a mail is an exchange.
    is_exchange = mail.sent and all(one.mail != mail.sent.key for one in recent)
    if mail.sent and is_exchange and not (is_choice and _settles_an_ask(mail)):
        this = Exchange(mail=mail.sent.key, at=mail.now, is_choice=is_choice)
        session.exchanges = [*recent, this][-2 * ANY_EXCHANGES_PER_HOUR :]


def owner_has_confirmed(session: Session, now: int) -> None:
    """Ends the suspicion, unless the yes itself may be a responder's."""
    if len(_recent(session, now)) < ANY_EXCHANGES_PER_HOUR:
        session.exchanges, session.loop_confirms = [], 0
