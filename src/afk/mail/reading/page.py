"""A mail's body as lines, whether it came as plain text or as HTML."""

import re
from dataclasses import dataclass, field

# Starts a line once for each level of quotation that HTML marks. No decoded text holds it.
CITED = "\0"
# Stands where an image is embedded.
IMAGE = "\ufffc"
SIGNATURE_DELIMITER = "-- "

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


def bare(lines: list[str]) -> list[str]:
    """The lines without quote marks, surrounding space and invisible characters."""
    visible = _INVISIBLE.sub("", "\n".join(lines)).split("\n") if lines else []
    return [line.lstrip("\0> \t").strip() for line in visible]


def quote_depth(line: str) -> int:
    marks = line[: len(line) - len(line.lstrip("\0> "))]
    return len(marks) - marks.count(" ")
