"""Keeps an image that is written out in the HTML from lxml, which would need five copies of it."""

import re
from collections.abc import Iterable, Iterator

_DIGITS = r"[A-Za-z0-9+/=\s]*+"
_UNFINISHED = re.compile(rf"""<img\b[^<>]{{0,1000}}src=["']data:[\w/.+-]++;base64,{_DIGITS}\Z""")
_STAND_IN = "\ufdd1"  # not a character, so no text holds it


class LongImages:
    def __init__(self) -> None:
        self._taken: dict[str, str] = {}

    def take_from(self, html: Iterable[str]) -> Iterator[str]:
        """The same pieces, with a stand-in for each that lies wholly within an image."""
        is_within = False
        for number, piece in enumerate(html):
            if is_within and re.fullmatch(_DIGITS, piece):
                self._taken[str(number)] = piece
                yield f"{_STAND_IN}{number}{_STAND_IN}"
            else:
                is_within = bool(_UNFINISHED.search(piece))
                yield piece

    def put_back(self, text: str) -> str:
        if not self._taken:
            return text
        return re.sub(rf"{_STAND_IN}(\d+){_STAND_IN}", lambda at: self._taken.pop(at[1], ""), text)
