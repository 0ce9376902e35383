"""A doubtful reply waits until the owner confirms it, in answer to a mail that only they get."""

from dataclasses import dataclass

from afk.config import Settings
from afk.relay.core import Asks, Outbox
from afk.relay.incoming import words
from afk.relay.letters import notices
from afk.store.backlog import Backlog
from afk.store.records import Hold, Reply


@dataclass
class Holds:
    settings: Settings
    backlog: Backlog
    asks: Asks
    outbox: Outbox

    def hold(self, reply: Reply, why: str) -> None:
        say, message = self.settings.text, reply.message
        letter = notices.held(say, message, say(f"held.{why}"), self.outbox.get(reply.mail))
        self.outbox.ask(letter, Hold(session_id=message.session_id, held=reply))

    def settle(self, hold: Hold, answer: Reply) -> Reply | None:
        """The held reply, if this answer releases it."""
        body, held = answer.message.body, hold.held.message
        if answer.ambiguous:
            self.outbox.tell(hold.session_id, "ambiguous", body)
        elif not self.asks.close(hold, "answer"):
            self.outbox.tell(hold.session_id, "settled", body)
        elif words.verdict(answer.own_words) == "once":
            return hold.held
        else:
            self.backlog.finish(held.key)
            # The same text again is an auto-responder, and a notice would feed it.
            if not words.is_no(answer.own_words) and body != held.body:
                self.outbox.tell(hold.session_id, "dropped", body)
        return None
