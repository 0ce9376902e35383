"""What every rule works with."""

from afk.config import Settings, Tuning
from afk.messages import Messages
from afk.protocol import SessionReport
from afk.relay import letters
from afk.relay.alarm import Alarm
from afk.relay.asks import Asks
from afk.relay.clients import Clients
from afk.relay.outbox import Outbox
from afk.relay.sessions import Sessions
from afk.store.state import State


class Context:
    def __init__(self, state: State, settings: Settings) -> None:
        self.state, self.settings = state, settings
        self.alarm = Alarm()
        self.clients = Clients(settings, self.alarm)
        self.asks = Asks(state)
        self.sessions = Sessions(state, self.asks)
        self.outbox = Outbox(state, settings, self.alarm, self.asks, self.sessions)

    @property
    def text(self) -> Messages:
        return self.settings.text

    @property
    def tuning(self) -> Tuning:
        return self.settings.tuning

    @property
    def away(self) -> bool:
        return bool(self.state.facts.away_since)

    def take_report(self, client: str, report: SessionReport) -> None:
        self.clients.heard_from(client)
        self.sessions.take_report(client, self.clients.storage_of(client), report)
        self.alarm.ring()

    def notice(self, session_id: str, name: str, returned: str = "", **values: object) -> None:
        self.outbox.notice(session_id, letters.notice(self.text, name, returned, **values))
