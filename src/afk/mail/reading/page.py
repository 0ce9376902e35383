"""A mail's body as lines, whether it came as plain text or as HTML."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple, TextIO

from .decoding import UNDECODED

# Starts a line once for each level of quotation that HTML marks. No decoded text holds it.
CITED = "\0"
# Stands where an image is embedded.
IMAGE = "\ufffc"
SIGNATURE_DELIMITER = "-- "
# A larger page is not searched for quotes and signatures, if it can overflow instead.
MAX_CHARACTERS = 1_000_000
MAX_LINES = 50_000

LINK_TARGET = re.compile(r"<(?:https?://|mailto:)[^<>]*+>")
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u202a-\u202e]")


class Source(NamedTuple):
    url: str  # of a "data:" one, the part before the comma
    digits: str = ""


@dataclass
class Page:
    lines: list[str] = field(default_factory=list)
    part_starts: list[int] = field(default_factory=list)
    signature: set[int] = field(default_factory=set)  # the lines that HTML marks as one
    links: list[str] = field(default_factory=list)
    # Each embedded image's source and line; no line if it is in a signature block.
    images: list[tuple[Source, int | None]] = field(default_factory=list)
    overflow: TextIO | None = None  # takes all the text of a page that is full
    is_full: bool = False
    has_overflowed: bool = False  # with more than blank lines
    has_overflowed_undecoded: bool = False

    def fills_up(self, more_characters: int = 0, more_lines: int = 0) -> bool:
        """Whether it is full, counting what is about to be added."""
        if self.overflow and not self.is_full:
            characters = sum(map(len, self.lines)) + more_characters
            self.is_full = characters > MAX_CHARACTERS or len(self.lines) + more_lines > MAX_LINES
        return self.is_full

    def spill(self, unfinished_line: str = "") -> None:
        """Moves the lines to the overflow."""
        assert self.overflow
        text = "\n".join([*self.lines, unfinished_line]).replace(IMAGE, "")
        self.lines.clear()
        self.signature.clear()
        self.has_overflowed |= bool(text.replace(CITED, "").strip())
        self.has_overflowed_undecoded |= UNDECODED in text
        self.overflow.write(text.replace(CITED, "> "))


def bare(lines: list[str]) -> list[str]:
    """The lines without quote marks, surrounding space and invisible characters."""
    visible = _INVISIBLE.sub("", "\n".join(lines)).split("\n") if lines else []
    return [line.lstrip("\0> \t").strip() for line in visible]


def quote_depth(line: str) -> int:
    marks = line[: len(line) - len(line.lstrip("\0> "))]
    return len(marks) - marks.count(" ")
