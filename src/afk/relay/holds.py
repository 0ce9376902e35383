"""A doubtful reply waits until the owner confirms it, in answer to a mail that only they get."""

from afk.letter import Block, Choice, Letter, quote, text
from afk.relay import letters, words
from afk.relay.context import Context
from afk.store.records import Ask, Reply


class Holds:
    def __init__(self, context: Context) -> None:
        self._cx = context

    def hold(self, reply: Reply, gate: str) -> None:
        say, delivery = self._cx.text, reply.delivery
        blocks = [
            text(say("held.intro", sender=delivery.sender, why=say(f"held.{gate}"))),
            quote(delivery.body, say("held.text")),
        ]
        if delivery.files:
            names = (file.path.rpartition("/")[2] for file in delivery.files)
            blocks.append(text("\n".join(names), say("held.files")))
        if answered := self._cx.state.sent.get(reply.mail or ""):
            blocks.append(text(answered.subject, say("held.answers")))
            if answered.ask:
                blocks += letters.without_buttons(answered.letter)
        choices = [
            Choice(label=say("held.release"), answer="/yes", primary=True),
            Choice(label=say("held.drop"), answer="/no"),
        ]
        blocks.append(Block(kind="buttons", choices=choices))
        letter = Letter(
            want=say("want.held"), topic=say("held.subject"), blocks=blocks, hint=say("held.hint")
        )
        self._cx.outbox.ask(
            letter, Ask(key="", session_id=delivery.session_id, kind="held", held=reply)
        )

    def settle(self, ask: Ask, answer: Reply) -> Reply | None:
        """The held reply, if this answer releases it."""
        assert ask.held
        cx, body = self._cx, answer.delivery.body
        if answer.ambiguous:
            cx.notice(ask.session_id, "ambiguous", body)
        elif not cx.asks.close(ask.key, "answer"):
            cx.notice(ask.session_id, "settled", body)
        elif words.verdict(answer.own_words) == "once":
            return ask.held
        else:
            cx.state.backlog.finish(ask.held.delivery.key)
            # The same text again is an auto-responder, and a notice would feed it.
            if not words.is_no(answer.own_words) and body != ask.held.delivery.body:
                cx.notice(ask.session_id, "dropped", body)
        return None
