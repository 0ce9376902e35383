"""What the rules know of starting a closed opencode. The daemon does the starting."""

from typing import Literal, NamedTuple, Protocol

from afk.store.records import Session


class Prospect(NamedTuple):
    """What would come of waking. The obstacles have their words under "waking" in the messages."""

    name: Literal["ready", "underway", "full", "off", "unknown", "noDirectory", "failed"]
    reason: str = ""

    @property
    def is_obstacle(self) -> bool:
        return self.name not in ("ready", "underway")

    @property
    def will_wake(self) -> bool:
        """Now, or as soon as there is room."""
        return self.name in ("ready", "underway", "full")


class Waker(Protocol):
    def prospect(self, session: Session) -> Prospect | None:
        """None where waking does not come into it."""

    def wake(self, session: Session) -> None:
        """Afterwards the prospect is no longer "ready"."""


class NoWaker:
    def prospect(self, session: Session) -> None:
        return None

    def wake(self, session: Session) -> None:
        raise NotImplementedError
