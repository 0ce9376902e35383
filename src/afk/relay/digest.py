"""Caps a session's notices, so that no loop can run on."""

from afk import clock
from afk.letter import Letter, text
from afk.messages import Messages
from afk.relay.letters import without_buttons
from afk.store.ledger import Table
from afk.store.records import Sent

PER_HOUR = 20


def room_from(sent: Table[Sent], session_id: str) -> int:
    """When the session may send its next notice."""
    recent = [
        mail.at
        for state in ("queued", "sent")
        for mail in sent.find(state=state, session=session_id, since=clock.now() - clock.HOUR)
        if not mail.ask
    ]
    return sorted(recent)[-PER_HOUR] + clock.HOUR if len(recent) >= PER_HOUR else 0


def must_wait(sent: Table[Sent], session_id: str) -> bool:
    others_wait = sent.keys(1, state="deferred", session=session_id)
    return bool(others_wait) or room_from(sent, session_id) > clock.now()


def merge(say: Messages, mails: list[Sent]) -> Letter:
    blocks = [text(say("digest.intro", count=len(mails), limit=PER_HOUR))]
    for mail in mails:
        blocks += [text(mail.letter.topic, clock.local(mail.at)), *without_buttons(mail.letter)]
    return Letter(
        want=say("want.digest"),
        topic=say("digest.subject", count=len(mails)),
        blocks=blocks,
        hint=say("notice.replyHint"),
        enclosures=[file for mail in mails for file in mail.letter.enclosures],
    )
