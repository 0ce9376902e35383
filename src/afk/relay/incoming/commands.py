"""Commands by mail."""

from collections.abc import Callable
from dataclasses import dataclass

from afk.config import Settings
from afk.letter import Block, Letter, quote, text
from afk.messages import Messages
from afk.relay.core import Asks, Away, Outbox, Sessions
from afk.relay.incoming import steering
from afk.relay.incoming.overview import Overview
from afk.relay.incoming.words.meaning import is_courtesy
from afk.relay.incoming.words.slash import MISTYPED, Command, command
from afk.relay.letters.notices import TEST_BUTTON
from afk.store.records import MACHINE, Action, Message

NEED_A_SESSION = ("stop", *steering.NAMES)


def _in_full(typed: Command, message: Message) -> Command:
    """Text for the agent comes from the whole reply, with the quoted lines that it answers."""
    whole = command(message.body)
    words_in_the_name = 1 if typed.name in ("agent", "model") else 0
    has_text = len(typed.rest.split()) > words_in_the_name  # and not just a signature
    return whole if has_text and whole and whole.name == typed.name else typed


@dataclass
class Commands:
    settings: Settings
    away: Away
    asks: Asks
    sessions: Sessions
    outbox: Outbox
    overview: Overview
    steering: steering.Steering
    recap: Callable[[Messages], str]

    def carry_out(self, typed: Command, message: Message) -> Action | None:
        """What opencode must do for a command. None if afk has answered it."""
        session_id, name = message.session_id, typed.name
        if session_id == MACHINE and TEST_BUTTON in message.body:
            return None  # tapped again
        if name in NEED_A_SESSION and not self.sessions.is_real(session_id):
            self.outbox.tell(session_id, "noSession", message.body)
        elif name in steering.NAMES:
            return self.steering.steer(_in_full(typed, message), message)
        elif name == "new" and typed.rest:
            return self.steering.new(_in_full(typed, message).rest, message)
        elif name == "stop":
            self.asks.end_decisions(session_id, "withdraw")
            message.body = "" if is_courtesy(typed.rest) else typed.rest
            return "stop"
        elif name == "again":
            self._send_again(typed, message)
        elif name in ("new", MISTYPED):
            self.answer("help", session_id, message.body, "command.notUnderstood")
        else:
            self.answer(name, session_id, "" if is_courtesy(typed.rest) else typed.rest)
        return None

    def _send_again(self, typed: Command, message: Message) -> None:
        ask = self.asks.get(typed.beside)
        if ask and ask.state == "open" and (mail := self.outbox.get(ask.mail)):
            self.outbox.ask(mail.letter, *self.asks.of(mail))
        else:
            self.answer("status", message.session_id, ask.subject if ask else "", "command.ended")

    def answer(
        self, name: str, session_id: str, returned: str = "", why: str = "command.notPassedOn"
    ) -> None:
        say = self.settings.text
        blocks = [quote(returned, say(why))] if returned else []
        hint = say("command.hint" if self.asks.open(session_id) else "notice.replyHint")
        letter = Letter(
            want=say("want.notice"),
            topic=say(f"command.{name}Subject"),
            blocks=blocks + self._act(name),
            hint=hint if self.sessions.is_real(session_id) else say("command.machineHint"),
        )
        self.outbox.notice(session_id, letter, "patch" if name == "diff" else "branch")

    def _act(self, name: str) -> list[Block]:
        if name == "back":
            summary = self.recap(self.settings.text)  # first, as switching forgets when they left
            self.away.switch("off")
            return [text(summary)]
        if name == "afk":
            self.away.switch("on")
        if name in ("afk", "status"):
            return self.overview.blocks()
        say = self.settings.text
        return [text(f"{say('command.help')}\n{say('command.moreHelp')}")] if name == "help" else []
