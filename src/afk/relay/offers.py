"""The data of a `delivery` event."""

from typing import Any

from afk.protocol import Delivery
from afk.relay import attachments
from afk.relay.context import Context
from afk.relay.frame import frame, frame_answers, frame_file
from afk.store.records import Session
from afk.text import one_line

TITLE_LENGTH = 60


def plain(delivery: Delivery) -> dict[str, Any]:
    fields = delivery.wire()
    shown = ("uid", "sessionID", "body", "from", "command", "files")
    return {name: fields[name] for name in shown if name in fields}


def named(cx: Context, delivery: Delivery, session: Session) -> dict[str, Any]:
    offer: dict[str, Any] = plain(delivery) | {"key": delivery.key, "texts": [frame(delivery)]}
    if delivery.is_text and (files := delivery.files):
        texts = ((file.path, attachments.text_of(file)) for file in files)
        offer["texts"] += [frame_file(path, text) for path, text in texts if text]
        offer["images"] = [file.wire() for file in files if file.kind == "image"]
    if delivery.command == "new":
        offer["title"] = one_line(delivery.body.partition("\n")[0], TITLE_LENGTH)
        offer["directory"] = session.report.directory
    elif answer := delivery.answer:
        offer["answer"] = answer.wire()
        if answer.answers and (ask := cx.asks.get(answer.ask)):
            offer["texts"] = [frame_answers([q.text for q in ask.questions], answer.answers)]
        elif answer.decision != "reject":
            offer["texts"] = []
    elif not delivery.command:
        # The next try may be hours off, and the text would wait for it.
        stalled = (s for s in cx.sessions.family(session.key) if s.report.activity == "retrying")
        offer["interrupt"] = any(s.told == s.stop for s in stalled)
    return offer
