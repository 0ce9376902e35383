"""A mail's body as lines, whether it came as plain text or as HTML."""

import re
from dataclasses import dataclass, field
from typing import TextIO

from .decoding import UNDECODED

# Starts a line once for each level of quotation that HTML marks. No decoded text holds it.
CITED = "\0"
# Stands where an image is embedded.
IMAGE = "\ufffc"
SIGNATURE_DELIMITER = "-- "
# About this much of a page is searched for quotes and signatures, if the rest can overflow.
MAX_CHARACTERS = 1_000_000
MAX_LINES = 50_000

LINK_TARGET = re.compile(r"<(?:https?://|mailto:)[^<>]*+>")
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u202a-\u202e]")


@dataclass
class Page:
    lines: list[str] = field(default_factory=list)
    part_starts: list[int] = field(default_factory=list)
    signature: set[int] = field(default_factory=set)  # the lines that HTML marks as one
    links: list[str] = field(default_factory=list)
    # Each embedded image's source and line; no line if it is in a signature block.
    images: list[tuple[str, int | None]] = field(default_factory=list)
    overflow: TextIO | None = None  # takes the text that comes after the page is full
    full_at: int | None = None  # how many lines it had then
    has_overflowed: bool = False  # with more than blank lines

    def is_full(self, more_characters: int = 0, more_lines: int = 0) -> bool:
        """Counting what is about to be added. Once it is full, it stays so."""
        if self.overflow and self.full_at is None:
            characters = sum(map(len, self.lines)) + more_characters
            if characters > MAX_CHARACTERS or len(self.lines) + more_lines > MAX_LINES:
                self.full_at = len(self.lines)
        return self.full_at is not None

    def spill(self, text: str = "") -> None:
        """Moves the lines that came after it was full to the overflow, and then this text."""
        assert self.overflow and self.full_at is not None
        text = "\n".join([*self.lines[self.full_at :], text])
        self.signature.difference_update(range(self.full_at, len(self.lines)))
        del self.lines[self.full_at :]
        self.has_overflowed |= bool(text.replace(CITED, "").strip())
        text = text.replace(CITED, "> ").replace(IMAGE, "").replace(UNDECODED, "\ufffd")
        self.overflow.write(text)


def bare(lines: list[str]) -> list[str]:
    """The lines without quote marks, surrounding space and invisible characters."""
    visible = _INVISIBLE.sub("", "\n".join(lines)).split("\n") if lines else []
    return [line.lstrip("\0> \t").strip() for line in visible]


def quote_depth(line: str) -> int:
    marks = line[: len(line) - len(line.lstrip("\0> "))]
    return len(marks) - marks.count(" ")
