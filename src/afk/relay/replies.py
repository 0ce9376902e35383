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
# The outcome of a decision that other text ended. The first reply to its own mail is not late.
ASIDE = "aside"


def reply_of(mail: Arrival) -> Reply:
    assert mail.token
    delivery = Delivery(
        uid=mail.uid,
        key=mail.key,
        session_id=mail.token.session_id,
        body=attachments.within_limit(mail.key, mail.reading.text),
        files=attachments.save(mail.key, mail.reading.attachments) or None,
        sender=mail.headers.sender,
        remark="unplaced" if mail.token.n and not mail.sent else None,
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
        doubted=mail.confirms_a_hold and bool(mail.doubt),
        ambiguous=mail.is_ambiguous,
    )


class Replies:
    def __init__(self, context: Context, dispatch: Dispatch, prompts: Prompts) -> None:
        self._cx, self._dispatch, self._prompts = context, dispatch, prompts
        self.holds = Holds(context)

    def take(self, reply: Reply) -> None:
        asks, ask = self._cx.asks, self._cx.asks.get(reply.ask)
        if not (delivery := self._delivery(reply, ask)):
            self._cx.state.backlog.finish(reply.delivery.key)
        elif delivery.command:
            self._dispatch.add(delivery)
        elif ask:
            self._dispatch.add(delivery, decides=ask.kind == "decision" and ask.state == "open")
        else:  # any other text wakes the agent, which must then be free to ask again
            self._dispatch.add(delivery, asks.end_decisions(delivery.session_id, "answer", ASIDE))

    def _delivery(self, reply: Reply, ask: Ask | None) -> Delivery | None:
        """None if the reply needs nothing from opencode."""
        delivery, command = reply.delivery, words.command(reply.own_words)
        if ask and reply.doubted:
            return self._answer(reply, ask)
        # In its own words, so that "/new" above a signature is still a bare one.
        if task := _NEW.fullmatch(reply.own_words):
            delivery.command, delivery.body = "new", (_NEW.fullmatch(delivery.body) or task)[1]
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
        if ask.kind == "permission":
            return self._prompts.permit(reply, ask)
        if ask.kind == "question":
            return self._prompts.answer(reply, ask)
        if ask.kind == "decision":
            return self._decide(reply, ask)
        if released := self.holds.settle(ask, reply):
            self.take(released)
        return None

    def _decide(self, reply: Reply, ask: Ask) -> Delivery:
        asks, delivery = self._cx.asks, reply.delivery
        if choice := words.picked(reply.own_words, ask.options):
            delivery.body, delivery.remark = "\n\n".join(filter(None, choice)), "picked"
        if ask.outcome == ASIDE:
            asks.forget_outcome(ask.key)
        elif not asks.close(ask.key, "answer"):
            delivery.remark = "late"
        return delivery
