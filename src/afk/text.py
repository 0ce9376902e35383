"""Making other people's text safe for a header, a log or a terminal."""

import re

# Controls, and marks that hide or reorder text: a command must not look like another.
_DECEPTIVE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff]"
)


def visible(source: str) -> str:
    return _DECEPTIVE.sub(lambda found: ascii(found[0])[1:-1], source)


def printable(words: str) -> str:
    return words.translate({ord(one): " " for one in set(words) if not one.isprintable()})


def one_line(words: str, limit: int = 200) -> str:
    flat = " ".join(printable(words[: 8 * limit]).split())
    return flat if len(flat) <= limit else flat[: limit - 1] + "…"
