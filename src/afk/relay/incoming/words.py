"""What the owner's own words mean: no quote and no signature is in them."""

import re
import unicodedata
from typing import Literal

Verdict = Literal["once", "always", "unclear", "reject"]

_ENGLISH = r"yes|y|ok|sure|go ahead|allow|approve"
_CHINESE = r"是|好|好的|同意|允许|可以"
_CHINESE_OPENING = r"[是好](\b|[的啊吧呀了但])|同意|允许|可以"  # not 好像 or 是不是
_END = r" ?([.。]|!+)?"
_OPENS_LIKE_A_YES = re.compile(rf"\W{{0,5}}(({_ENGLISH}|always)(?![a-z0-9'])|{_CHINESE_OPENING})")
_OPENS_WITH_A_NO = re.compile(r"/?(no|nope|don'?t|do not)\b|[不否别]")
_DENIAL = re.compile(r"\b(no|not|never|don'?t)\b")
_COMMAND = re.compile(rf"/(status|diff|stop|help){_END}")


def normal(text: str) -> str:
    """Phones capitalise, and Chinese keyboards type full-width digits and marks."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _first_line(words: str) -> str:
    return normal(words.strip().partition("\n")[0])


def verdict(words: str) -> Verdict:
    whole, first = normal(words), _first_line(words)
    if re.fullmatch(rf"({_ENGLISH}|{_CHINESE}){_END}", whole) or re.fullmatch(f"/yes{_END}", first):
        return "once"
    if re.fullmatch(f"always{_END}", whole) or re.fullmatch(f"/always{_END}", first):
        return "always"
    if _OPENS_WITH_A_NO.match(first):
        return "reject"
    mentions_yes = re.search(r"\byes\b", whole) and not _DENIAL.search(whole)
    if (
        not whole
        or mentions_yes
        or any(_OPENS_LIKE_A_YES.match(normal(w)) for w in words.split("\n"))
    ):
        return "unclear"
    return "reject"


def is_no(words: str) -> bool:
    return bool(re.fullmatch(f"(no|n|否|不){_END}", normal(words))) or _first_line(words) == "/no"


def command(words: str) -> str | None:
    found = _COMMAND.fullmatch(_first_line(words))
    return found[1] if found else None


def option(word: str, options: list[str]) -> str | None:
    """The option that a number or a label names. A label wins: the options may be numbers."""
    said = normal(word)
    labels = {normal(label): label for label in options}
    numbers = {str(number): label for number, label in enumerate(options, 1)}
    bare = said.rstrip(".)!。").removeprefix("#")
    return labels.get(said) or labels.get(bare) or numbers.get(bare)


def picked(words: str, options: list[str]) -> tuple[str, str] | None:
    """The option that a reply picks, by a button or alone, and whatever else it says."""
    tapped = re.fullmatch(r"/pick (\d{1,3})", _first_line(words))
    if tapped and 0 < int(tapped[1]) <= len(options):
        label, below = options[int(tapped[1]) - 1], words.strip().partition("\n")[2]
        # The button wrote the label there too, and the mail app may have wrapped it.
        echo = re.match(r"\s*" + r"\s+".join(map(re.escape, label.split())), below)
        return label, below[echo.end() if echo else 0 :].strip()
    alone = option(words, options)
    return (alone, "") if alone else None
