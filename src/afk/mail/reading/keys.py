"""A line's key: what is left without space, punctuation, list numbers, link targets and footnotes.

Wrapping a text, or rendering its Markdown, leaves its keys as they are.
"""

import re
import string

from .decoding import unescape
from .links import FOOTNOTE, URL
from .page import LINK_TARGET

_PUNCTUATION = re.compile(
    f"[{re.escape(string.punctuation)}•·◦▪‣§○●□■☆★\u2500-\u257f\uf0a7\uf0b7–—‘’“”…，。：；！？、（）「」【】"
    "\t\xa0\u2000-\u200f\u202f\u3000\ufe0f\ufeff]+"
)
_UNSHOWN = re.compile(
    rf"{URL.pattern}"
    r"|: /(?:yes|no|always) *+$"  # the plain part spells out what a button would send
    r"|\[(?:DEL|S):|:(?:DEL|S)\]"  # struck-out text, in lynx and w3m
    r"|^\[\d{1,9}\\\.$"  # a numbered link's start, in Markdown
    r"|^[ \t>]*+(?:```|~~~)[\w+-]*+$"
    r"|^[ \t>#*_|+•\[-]*+(?:\d{1,9}\\?[.)]|(?<=\[)x\])(?=[*_]*+[ \t]++\S)",
    re.M,
)


def words_of(lines: list[str]) -> str:
    """The bare words, line for line."""
    text = "\n".join(lines)
    if "&" in text:
        text = "\n".join(unescape(line).replace("\n", " ") for line in lines)
    text = LINK_TARGET.sub(lambda target: " " + "\n" * target[0].count("\n"), text)
    return _PUNCTUATION.sub(" ", _UNSHOWN.sub("", FOOTNOTE.sub(" ", text))).casefold()


def keys_in(words: str) -> list[str]:
    return words.replace(" ", "").split("\n")


def keys_of(lines: list[str]) -> list[str]:
    return keys_in(words_of(lines))
