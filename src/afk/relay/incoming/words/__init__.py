"""What the owner's words mean. Pure: text in, meaning out."""

from afk.relay.incoming.words.meaning import Meaning, below_the_yes, is_no, meaning, numbers
from afk.relay.incoming.words.picks import picked
from afk.relay.incoming.words.slash import Command, command

__all__ = [
    "Command",
    "Meaning",
    "below_the_yes",
    "command",
    "is_no",
    "meaning",
    "numbers",
    "picked",
]
