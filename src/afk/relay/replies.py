"""What a reply from the owner does."""

import re

from afk.protocol import Delivery
from afk.relay.arrival import Arrival
from afk.relay.context import Context
from afk.relay.dispatch import Dispatch


class Replies:
    def __init__(self, context: Context, dispatch: Dispatch) -> None:
        self._cx, self._dispatch = context, dispatch

    def take(self, mail: Arrival) -> None:
        assert mail.token
        delivery = Delivery(
            uid=mail.uid,
            key=mail.key,
            session_id=mail.token.session_id,
            body=mail.reading.text,
            sender=mail.headers.sender,
            subject=mail.sent.letter.topic if mail.sent else None,
        )
        if task := re.fullmatch(r"/new\s+(.+)", delivery.body, re.DOTALL | re.IGNORECASE):
            delivery.command, delivery.body = "new", task[1]
            self._dispatch.add(delivery)
        else:
            self._dispatch.add(delivery, self._cx.asks.end_decisions(delivery.session_id, "answer"))
