"""The data of a `delivery` event."""

from typing import Any

from afk.letter import one_line
from afk.protocol import Delivery
from afk.relay.context import Context
from afk.relay.frame import frame
from afk.store.records import Session

TITLE_LENGTH = 60


def plain(delivery: Delivery) -> dict[str, Any]:
    fields = delivery.wire()
    return {k: fields[k] for k in ("uid", "sessionID", "body", "from", "command") if k in fields}


def named(cx: Context, delivery: Delivery, session: Session) -> dict[str, Any]:
    offer = plain(delivery) | {"key": delivery.key, "texts": [frame(delivery)]}
    if delivery.command == "new":
        offer["title"] = one_line(delivery.body.partition("\n")[0], TITLE_LENGTH)
        offer["directory"] = session.report.directory
    elif answer := delivery.answer:
        offer["answer"] = answer.wire()
        if answer.decision != "reject":
            offer["texts"] = []
    elif not delivery.command:
        # The next try may be hours off, and the text would wait for it.
        stalled = (s for s in cx.sessions.family(session.key) if s.report.activity == "retrying")
        offer["interrupt"] = any(s.told == f"retrying {s.report.since}" for s in stalled)
    return offer
