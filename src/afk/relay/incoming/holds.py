"""A doubtful reply waits until the owner confirms it, in answer to a mail that only they get."""

from dataclasses import dataclass

from afk.clock import Clock
from afk.config import Settings
from afk.relay.core import Asks, Outbox, Sessions
from afk.relay.incoming import loops, words
from afk.relay.letters import notices
from afk.store.backlog import Backlog
from afk.store.records import Hold, Reply, Sent

MAILS_IN_A_LOOP = 3


@dataclass
class Holds:
    settings: Settings
    backlog: Backlog
    asks: Asks
    sessions: Sessions
    outbox: Outbox
    now: Clock

    def hold(self, reply: Reply, why: str, in_loop: bool) -> None:
        say, message = self.settings.text, reply.message
        letter = notices.held(say, message, say(f"held.{why}"), self.outbox.get(reply.mail))
        mail = self.outbox.ask(letter, Hold(session_id=message.session_id, held=reply))
        if in_loop:
            self.count_in_loop(mail)

    def count_in_loop(self, mail: Sent) -> None:
        """Each mail feeds a responder, so after a few the rest are withheld."""
        session = self.sessions.get(mail.session_id)
        session.loop_confirms += 1
        self.sessions.save(session)
        if session.loop_confirms > MAILS_IN_A_LOOP:
            mail.state = "withheld"
            self.outbox.save(mail)

    def settle(self, hold: Hold, answer: Reply) -> Reply | None:
        """The held reply, if this answer releases it."""
        body, held = answer.message.body, hold.held.message
        if answer.ambiguous:
            self.outbox.tell(hold.session_id, "ambiguous", body)
        elif not self.asks.close(hold, "answer"):
            self.outbox.tell(hold.session_id, "settled", body)
        elif words.verdict(answer.own_words) == "once":
            session = self.sessions.get(hold.session_id)
            loops.owner_has_confirmed(session, self.now())
            self.sessions.save(session)
            return hold.held
        else:
            self.backlog.finish(held.key)
            # The same text again is an auto-responder, and a notice would feed it.
            if not words.is_no(answer.own_words) and body != held.body:
                self.outbox.tell(hold.session_id, "dropped", body)
        return None
