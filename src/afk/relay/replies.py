"""What a reply from the owner does."""

import re

from afk.protocol import Delivery
from afk.relay import attachments, commands, words
from afk.relay.arrival import Arrival
from afk.relay.context import Context
from afk.relay.dispatch import Dispatch
from afk.relay.holds import Holds
from afk.relay.prompts import Prompts
from afk.store.records import Ask, Reply

_NEW = re.compile(r"/new\s+(.+)", re.DOTALL | re.IGNORECASE)


def reply_of(mail: Arrival) -> Reply:
    assert mail.token
    delivery = Delivery(
        uid=mail.uid,
        key=mail.key,
        session_id=mail.token.session_id,
        body=attachments.within_limit(mail.key, mail.reading.text),
        files=attachments.save(mail.key, mail.reading.attachments) or None,
        sender=mail.headers.sender,
        subject=mail.sent.letter.topic if mail.sent else None,
    )
    own_words = mail.reading.own_words
    if len(mail.reading.text) > attachments.MAX_TEXT:
        own_words = delivery.body  # with its pointer, which no yes or option has
    return Reply(
        delivery=delivery,
        own_words=own_words,
        mail=mail.token.n,
        ask=mail.sent.ask if mail.sent else None,
        ambiguous=mail.is_ambiguous,
    )


class Replies:
    def __init__(self, context: Context, dispatch: Dispatch, prompts: Prompts) -> None:
        self._cx, self._dispatch, self._prompts = context, dispatch, prompts
        self.holds = Holds(context)

    def take(self, reply: Reply) -> None:
        cx, delivery = self._cx, self._delivery(reply, self._cx.asks.get(reply.ask))
        if not delivery:
            cx.state.backlog.finish(reply.delivery.key)
            return
        # Any text wakes the agent, which must then be free to ask again.
        decides = not delivery.command and cx.asks.end_decisions(delivery.session_id, "answer")
        self._dispatch.add(delivery, decides)

    def _delivery(self, reply: Reply, ask: Ask | None) -> Delivery | None:
        """None if the reply needs nothing from opencode."""
        delivery, command = reply.delivery, words.command(reply.own_words)
        # "/new" above a signature is still a bare one.
        if _NEW.fullmatch(reply.own_words) and (task := _NEW.fullmatch(delivery.body)):
            delivery.command, delivery.body = "new", task[1]
        elif command == "stop":
            delivery.command = "stop"
            self._cx.asks.end_decisions(delivery.session_id, "withdraw")
        elif command:
            commands.answer(self._cx, command, delivery.session_id)
            return None
        elif ask:
            return self._answer(reply, ask)
        return delivery

    def _answer(self, reply: Reply, ask: Ask) -> Delivery | None:
        delivery = reply.delivery
        if ask.kind == "permission":
            return self._prompts.permit(reply, ask)
        if ask.kind == "question":
            return self._prompts.answer(reply, ask)
        if ask.kind == "held":
            if released := self.holds.settle(ask, reply):
                self.take(released)
            return None
        if choice := words.picked(reply.own_words, ask.options):
            delivery.body, delivery.remark = "\n\n".join(filter(None, choice)), "picked"
        if ask.state != "open":
            delivery.remark = "late"
        return delivery
