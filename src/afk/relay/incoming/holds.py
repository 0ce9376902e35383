"""A doubtful reply waits until the owner confirms it, in answer to a mail that only they get."""

from dataclasses import dataclass

from afk.clock import Clock
from afk.config import Settings
from afk.letter import Letter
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
        hold = Hold(session_id=reply.message.session_id, held=reply, why=why)
        mail = self.outbox.ask(self._letter(hold), hold)
        if in_loop:
            self.count_in_loop(mail)

    def _letter(self, hold: Hold) -> Letter:
        say, answered = self.settings.text, self.outbox.get(hold.held.mail)
        return notices.held(say, hold.held.message, say(f"held.{hold.why}"), answered)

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
        body, meaning = answer.message.body, words.meaning(answer.own_words)
        # The same text again is an auto-responder, and a mail would feed it.
        is_echo = body == hold.held.message.body
        if answer.ambiguous:
            self.outbox.tell(hold.session_id, "ambiguous", body)
        elif hold.state != "open":
            self.outbox.tell(hold.session_id, "settled", body)
        elif meaning in ("once", "always"):
            self.asks.close(hold, "answer")
            session = self.sessions.get(hold.session_id)
            loops.owner_has_confirmed(session, self.now())
            self.sessions.save(session)
            return hold.held
        elif meaning == "unclear" and not is_echo:
            letter = self._letter(hold)
            self.outbox.ask(
                notices.unclear(self.settings.text, letter, answer), hold, returned=body
            )
        else:
            self.asks.close(hold, "withdraw")
            if not (words.is_no(answer.own_words) or is_echo):
                self.outbox.tell(hold.session_id, "dropped", body)
        return None
