"""What the directions share: sessions, asks, clients, the outbox."""

from afk.relay.core.asks import Asks
from afk.relay.core.away import Away
from afk.relay.core.clients import Client, Clients
from afk.relay.core.faults import Faults
from afk.relay.core.outbox import Outbox
from afk.relay.core.sessions import Sessions

__all__ = ["Asks", "Away", "Client", "Clients", "Faults", "Outbox", "Sessions"]
