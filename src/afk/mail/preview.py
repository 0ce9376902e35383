"""The two lines that an inbox shows below the subject. They add to it and never repeat it."""

import re
from collections.abc import Iterator

from afk.letter import Letter
from afk.text import one_line

LENGTH = 160
_READ = 2000
_MARKDOWN = (
    (r"(?ms)^ *(```|~~~).*?(^ *\1|\Z)", ""),  # code
    (r"(?m)^ *\|.*|^ *([-*_=] *){3,}$", ""),  # tables and rules
    (r"(?m)^ *(#+|>+|[-*+]( \[.\])?|\d+[.)]) +", ""),
    (r"!?\[([^\[\]]*)\]\([^()]*\)", r"\1"),
    (r"`+|\*+|~~|(?<!\w)_+|_+(?!\w)", ""),
    (r"(?<=\w) *\n\s*(?=\S)", ". "),  # a heading or an item ends with no mark
)


def without_marks(markdown: str) -> str:
    """The start of it, as plain words."""
    markdown = markdown[:_READ]
    for mark, kept in _MARKDOWN:
        markdown = re.sub(mark, kept, markdown)
    return markdown


def _pieces(letter: Letter) -> Iterator[str]:
    yield letter.title
    yield letter.lead
    for block in () if letter.lead else letter.blocks:
        if block.kind == "options":
            yield without_marks(" / ".join(one.label[:40] for one in block.choices[:10]))
        elif block.kind == "markdown":
            yield without_marks(block.text)
        elif block.kind in ("text", "quote"):
            yield block.text


def preview(letter: Letter) -> str:
    said, kept = _letters_of(letter.topic), ""
    for piece in (one_line(piece, LENGTH) for piece in _pieces(letter)):
        # The subject may have only the start of it.
        opening = _letters_of(piece)[: len(said) if letter.topic.endswith("…") else None]
        if opening not in said and piece not in kept:
            kept = f"{kept} · {piece}" if kept else piece
        if len(kept) >= LENGTH:
            break
    return one_line(kept, LENGTH)


def _letters_of(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
