"""Splits a text into the phrases of locales/words, in all languages at once."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple
lazy import tomllib

from afk import paths

_UNIT = re.compile(r"[a-z0-9]+(?:'[a-z]+)?|\.{2,}|\n|\S")
_BREAKS = set(",.!;-–—~。、\n")
# Skin tones, and the marks that choose how an emoji is drawn.
_DECORATION = re.compile("[\U0001f3fb-\U0001f3ff\ufe0e\ufe0f\u200b]")


class Word(NamedTuple):
    text: str
    kinds: frozenset[str]  # the lists that hold it; "break" for punctuation; none if unknown

    def is_a(self, *kinds: str) -> bool:
        return not self.kinds.isdisjoint(kinds)


def normal(text: str) -> str:
    """Phones capitalise and curl apostrophes, and Chinese keyboards type full-width marks."""
    folded = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    return re.sub(r"[^\S\n]+", " ", _DECORATION.sub("", folded)).strip()


def _spellings(listed: str) -> Iterator[str]:
    for phrase in listed.split(","):
        parts = re.split(r"\(([^()]*\|[^()]*)\)", phrase)
        choices = [part.split("|") if place % 2 else [part] for place, part in enumerate(parts)]
        for spelling in map("".join, product(*choices)):
            yield spelling
            yield spelling.replace("'", "")


@cache
def _phrases() -> dict[tuple[str, ...], frozenset[str]]:
    phrases: dict[tuple[str, ...], frozenset[str]] = {(m,): frozenset({"break"}) for m in _BREAKS}
    for file in sorted((paths.PACKAGE / "locales/words").glob("*.toml")):
        lists = tomllib.loads(file.read_text("utf-8"))
        lists |= {f"place {n}": one for n, one in enumerate(lists.pop("places"), 1)}
        for kind, listed in lists.items():
            for spelling in _spellings(listed.replace("\n", " ")):
                if units := tuple(_UNIT.findall(normal(spelling))):
                    phrases[units] = phrases.get(units, frozenset()) | {kind}
    return phrases


@cache
def _longest() -> int:
    return max(map(len, _phrases()))


def words_of(text: str) -> list[Word]:
    """At each place, the longest known phrase, or else one unknown word."""
    drawn_in = re.sub(r"([a-z])\1{2,}", r"\1", normal(text))  # "yesss"
    units, phrases, found, at = _UNIT.findall(drawn_in), _phrases(), [], 0
    while at < len(units):
        candidates = (tuple(units[at : at + length]) for length in range(_longest(), 0, -1))
        phrase = next((one for one in candidates if one in phrases), (units[at],))
        found.append(Word(" ".join(phrase), phrases.get(phrase, frozenset())))
        at += len(phrase)
    return found
