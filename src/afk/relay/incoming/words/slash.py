"""A command on the first line of a reply."""

import re
from typing import NamedTuple
lazy from difflib import get_close_matches

from afk.relay.incoming.words.vocabulary import normal

ANSWERS = ("yes", "always", "no", "pick")
NAMES = (
    *ANSWERS,
    *("status", "diff", "stop", "new", "help", "afk", "back", "again"),
    *("plan", "build", "agent", "model", "compact"),
)
MISTYPED = "mistyped"

# Not a path: no second slash, and no file's ending.
_OPENING = re.compile(r"([/／\\] ?)([A-Za-zＡ-ｚ]{1,20})(?![A-Za-z/_-]|\.\w)[.。!！:：,，]*")


class Command(NamedTuple):
    name: str
    beside: str  # the rest of its line
    below: str

    @property
    def rest(self) -> str:
        return f"{self.beside}\n{self.below}".strip()

    @property
    def is_answer(self) -> bool:
        return self.name in ANSWERS


def command(text: str) -> Command | None:
    first, _, below = text.strip().partition("\n")
    if not (found := _OPENING.match(first)):
        return None
    slash, name, beside = found[1], normal(found[2]), first[found.end() :].strip()
    if name in NAMES and normal(slash) == "/":
        return Command(name, beside, below.strip("\n"))
    is_near = get_close_matches(name, NAMES, 1, cutoff=0.7)
    # "/tmp is full" is a sentence.
    return Command(MISTYPED, beside, below) if is_near or not (beside or below) else None
