"""What clients and the daemon say to each other about waking."""

from typing import Literal

from pydantic import Field

from afk.protocol import Name, Wire


class Launch(Wire):
    """How to start an opencode like this client's. It holds keys, so it stays in memory."""

    instance_id: Name
    kind: Literal["private", "service"]
    program: str
    environment: dict[str, str] = Field(repr=False)
    background: str = ""  # the mark of the private server that it runs in, if it does


class Takeover(Wire):
    """Someone is about to write to a session from the keyboard."""

    instance_id: Name
    session_id: Name


class Toast(Wire):
    session_id: str
    message: str
    even_on_screen: bool
