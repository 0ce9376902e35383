"""Keeps an image that is written out in the HTML from lxml, which would need five copies of it."""

import re
from collections.abc import Iterable, Iterator
from itertools import count

_DIGITS = r"[A-Za-z0-9+/=\s]*+"
_UNFINISHED = re.compile(rf"""<img\b[^<>]{{0,1000}}src=["']data:[\w/.+-]++;base64,{_DIGITS}\Z""")
_STAND_IN = "\ufdd1"  # not a character, so no text holds it


class LongImages:
    def __init__(self) -> None:
        self._taken: dict[str, bytearray] = {}
        self._numbers = count()

    def take_from(self, html: Iterable[str]) -> Iterator[str]:
        """The same pieces, with one stand-in for each run that lies wholly within an image."""
        is_within = False
        digits = bytearray()  # one block, since the memory of many small ones is not given back
        for piece in html:
            if is_within and re.fullmatch(_DIGITS, piece):
                digits += piece.encode()
                continue
            if digits:
                yield self._stand_in(digits)
                digits = bytearray()
            is_within = bool(_UNFINISHED.search(piece))
            yield piece
        if digits:
            yield self._stand_in(digits)

    def _stand_in(self, digits: bytearray) -> str:
        name = f"{_STAND_IN}{next(self._numbers)}{_STAND_IN}"
        self._taken[name] = digits
        return name

    def put_back(self, text: str) -> str:
        if not self._taken:
            return text
        stand_in = rf"{_STAND_IN}\d+{_STAND_IN}"
        return re.sub(stand_in, lambda at: self._taken.pop(at[0], b"").decode(), text)
