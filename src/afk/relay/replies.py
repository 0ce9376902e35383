"""What a reply from the owner does."""

import re

from afk.protocol import Delivery
from afk.relay import words
from afk.relay.arrival import Arrival
from afk.relay.context import Context
from afk.relay.dispatch import Dispatch
from afk.relay.holds import Holds
from afk.store.records import Ask, Reply

_NEW = re.compile(r"/new\s+(.+)", re.DOTALL | re.IGNORECASE)
MAX_WORDS = 100_000


def reply_of(mail: Arrival) -> Reply:
    assert mail.token
    delivery = Delivery(
        uid=mail.uid,
        key=mail.key,
        session_id=mail.token.session_id,
        body=mail.reading.text,
        sender=mail.headers.sender,
        subject=mail.sent.letter.topic if mail.sent else None,
    )
    own_words = mail.reading.own_words[:MAX_WORDS]
    return Reply(
        delivery=delivery, own_words=own_words, mail=mail.token.n, ambiguous=mail.is_ambiguous
    )


class Replies:
    def __init__(self, context: Context, dispatch: Dispatch) -> None:
        self._cx, self._dispatch = context, dispatch
        self.holds = Holds(context)

    def take(self, reply: Reply) -> None:
        if delivery := self._delivery(reply, self._cx.asks.get(reply.mail)):
            decides = not delivery.command and self._cx.asks.end_decisions(
                delivery.session_id, "answer"
            )
            self._dispatch.add(delivery, decides)
        else:
            self._cx.state.backlog.finish(reply.delivery.key)

    def _delivery(self, reply: Reply, ask: Ask | None) -> Delivery | None:
        """None if the reply needs nothing from opencode."""
        delivery = reply.delivery
        if task := _NEW.fullmatch(delivery.body):
            delivery.command, delivery.body = "new", task[1]
        elif ask and ask.kind == "held":
            if released := self.holds.settle(ask, reply):
                self.take(released)
            return None
        elif ask and (choice := words.picked(reply.own_words, ask.options)):
            delivery.body, delivery.remark = "\n\n".join(filter(None, choice)), "picked"
        return delivery
