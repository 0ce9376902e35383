"""Which option a reply picks."""

import re

from afk.relay.incoming.words.meaning import COURTESY, JUDGED
from afk.relay.incoming.words.slash import command
from afk.relay.incoming.words.vocabulary import Word, normal, words_of


def _label_of(words: list[Word]) -> str:
    return " ".join(word.text for word in words)


def _without_padding(words: list[Word]) -> list[list[Word]]:
    """Each reading of the text with fewer of "ok, option … please" round it, the longest first."""
    first, last = 0, len(words)
    while first < last and words[first].is_a(*COURTESY, "pick", "yes"):
        first += 1
    while last > 0 and (words[last - 1].is_a(*COURTESY, "pick") or words[last - 1].text == ")"):
        last -= 1
    spans = [words[a:b] for a in range(first + 1) for b in range(last, len(words) + 1) if a < b]
    return sorted(spans, key=len, reverse=True)


def option(said: str, options: list[str]) -> str | None:
    """The option that a number or a label names. A label wins: the options may be numbers."""
    if exact := next((label for label in options if normal(label) == normal(said)), None):
        return exact
    words = words_of(said) if options and len(said) <= JUDGED // 10 else []
    labels = {_label_of(words_of(label)): label for label in options if len(label) <= JUDGED // 10}
    # Among options that are numbers, "use 2" means the number and not the place.
    are_numbers = any(label.strip().isdecimal() for label in options)
    by_place = not (are_numbers and any(word.is_a("verb") for word in words))
    for span in _without_padding(words):
        if label := labels.get(_label_of(span)):
            return label
        for number, label in enumerate(options if by_place else (), 1):
            if len(span) == 1 and (span[0].text == str(number) or span[0].is_a(f"place {number}")):
                return label
    return None


def picked(own_words: str, options: list[str]) -> tuple[str, str] | None:
    """The option that a reply picks, by a button or alone, and whatever else it says."""
    typed = command(own_words)
    tapped = typed and typed.name == "pick" and re.match(r"(\d{1,3})(?:\.?\s+|\.?$)", typed.rest)
    if typed and tapped and 0 < int(tapped[1]) <= len(options):
        label, rest = options[int(tapped[1]) - 1], typed.rest[tapped.end() :]
        # The buttons of release 0.1 write the label too, and the mail app may have wrapped it.
        echo = re.match(r"\s+".join(map(re.escape, label.split())) + r"(?=\n|$)", rest)
        return label, rest[echo.end() if echo else 0 :].strip()
    alone = option(own_words, options)
    return (alone, "") if alone else None
