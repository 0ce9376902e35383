"""Comparing a quote with the mail that afk sent, to find what was typed into it."""

import re
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field
from itertools import accumulate

from .keys import keys_in, keys_of, words_of

# A shorter key may be in the sent mail by chance.
DISTINCT = 12
_MIN_QUESTION = 6
# A line is looked for near the last one; only a few are looked for everywhere.
_NEAR = 400
_MAX_FAR_SEARCHES = 200

_NUMBERED = re.compile(r"\d+[.)] ")
_LINK = re.compile(r"https?://[\w/.%=?-]*\w", re.A)
_BUTTON = re.compile(r"mailto:[^\s?]{0,320}+\?")
# Mail servers put these on top of a mail from outside, so they come back in its quote.
_SERVER_WARNING = re.compile(
    r"\W{0,3}(?:You don't often get email from"
    r"|(?:CAUTION|WARNING|EXTERNAL)\W{1,3}This (?:e-?mail|message) (?:originated|came|was sent))"
)


def _ends_with_link(line: str) -> bool:
    return len(line.rpartition("mailto:")[2].replace(">", "> ").rstrip(" |·").split()) == 1


@dataclass
class Comparison:
    is_quote: bool = False  # the lines quote the sent mail, or a part of it
    is_whole: bool = False  # they quote most of it
    # For each line with new words: the quoted words in front of them, often none.
    typed: dict[int, str] = field(default_factory=dict)


class SentMail:
    def __init__(self, text: str) -> None:
        words = words_of(text.splitlines())
        keys = keys_in(words)
        self.text = text
        self.key = "".join(keys)
        self.words = words.replace("\n", " ").split(" ")
        self.word_ends = list(accumulate(map(len, self.words)))
        self.line_ends = list(accumulate(map(len, keys)))
        self.line_starts: dict[str, list[int]] = {}
        for key, end in zip(keys, self.line_ends, strict=True):
            self.line_starts.setdefault(key, []).append(end - len(key))

    def holds(self, lines: list[str]) -> bool:
        key = "".join(keys_of(lines))
        return len(key) >= DISTINCT and key in self.key

    def wraps(self, above: str, line: str) -> bool:
        """Whether the two are halves of one line."""
        first, second = keys_of([above, line])
        start = self.key.find(first + second) if first else -1
        if start < 0:
            return False
        line_end = self.line_ends[bisect_left(self.line_ends, start + len(first))]
        return line_end >= start + len(first + second)

    def start_in(self, lines: list[str]) -> int | None:
        """The line on which the sent mail's opening words begin."""
        opening = self.key[: 2 * DISTINCT]
        keys = keys_of(lines)
        position = "".join(keys).find(opening)
        if position < 0 or len(opening) < 2 * DISTINCT:
            return None
        return bisect_left(list(accumulate(map(len, keys))), position + 1)

    def compare(self, lines: list[str]) -> Comparison:
        return _Matching(self, lines).run()


class _Matching:
    """Each stretch of the sent mail explains one quoted line only, so an echo of it is new."""

    def __init__(self, sent: SentMail, lines: list[str]) -> None:
        self.sent = sent
        self.lines = lines
        words = words_of(lines)
        self.words = words.split("\n")
        self.keys = keys_in(words)
        self.claimed = bytearray(len(sent.key))
        self.ends: dict[int, int] = {}  # where each explained line ends in the sent mail
        self.far_searches = _MAX_FAR_SEARCHES
        self.line_starts = {key: iter(starts) for key, starts in sent.line_starts.items()}
        self.word_ends = set(sent.word_ends)

    def run(self) -> Comparison:
        filled = [index for index, key in enumerate(self.keys) if key]
        self._claim_distinct([index for index in filled if len(self.keys[index]) >= DISTINCT])
        typed = self._claim_the_rest(filled)
        explained = self.claimed.count(1)
        is_whole = explained > 0.6 * len(self.claimed)
        is_most = explained >= DISTINCT and 2 * explained >= sum(map(len, self.keys))
        if not (is_whole or is_most or explained >= 4 * DISTINCT):
            return Comparison()
        typed = self._without_rearranged(self._swap_echoes(typed)) | self._pasted_links()
        return Comparison(True, is_whole, dict(sorted(typed.items())))

    def _pasted_links(self) -> dict[int, str]:
        """A line that is only a link has no key to compare."""
        known = set(_LINK.findall(self.sent.text))
        return {
            index: ""
            for index, line in enumerate(self.lines)
            if not self.keys[index] and (link := _LINK.match(line)) and link[0] not in known
        }

    def _claim_distinct(self, indexes: list[int]) -> None:
        cursor = 0
        for index in indexes:
            key = self.keys[index]
            start = self.sent.key.find(key, cursor, cursor + len(key) + _NEAR)
            if not self._claim(index, start) and self.far_searches:
                self.far_searches -= 1
                if not self._claim(index, self.sent.key.find(key, cursor)):
                    self._claim(index, self.sent.key.find(key))
            cursor = self.ends.get(index, cursor)

    def _claim_the_rest(self, indexes: list[int]) -> dict[int, str]:
        """A short line must go on from the line before it, or be a whole line of the sent mail."""
        typed: dict[int, str] = {}
        cursor = 0
        for index in indexes:
            if index not in self.ends and not self._claim_short(index, cursor):
                is_long = len(self.keys[index]) > _MIN_QUESTION
                typed[index] = self._claim_question(index, cursor) if is_long else ""
            cursor = self.ends.get(index, cursor)
        return typed

    def _claim_short(self, index: int, cursor: int) -> bool:
        key = self.keys[index]
        goes_on = self.sent.key.startswith(key, cursor) and cursor + len(key) in self.word_ends
        if goes_on and self._claim(index, cursor):
            return True
        return key in self.line_starts and any(
            self._claim(index, start) for start in self.line_starts[key]
        )

    def _claim_question(self, index: int, cursor: int) -> str:
        """The quoted start of a line whose answer was typed at its end."""
        following = bisect_left(self.sent.line_ends, cursor + 1)
        if following == len(self.sent.line_ends):
            return ""
        length = self.sent.line_ends[following] - cursor
        key, line = self.keys[index], self.lines[index]
        if not _MIN_QUESTION <= length < min(len(key), _NEAR) or self.claimed[cursor]:
            return ""
        if not self.sent.key.startswith(key[:length], cursor):
            return ""
        self._claim(index, cursor, length)
        cuts = range(min(len(line), 4 * _NEAR))
        cut = bisect_left(cuts, length, key=lambda cut: len(keys_of([line[:cut]])[0]))
        return line[: len(line) - len(line[cut:].lstrip("?.:!)*`？。：！）"))]

    def _claim(self, index: int, start: int, length: int = 0) -> bool:
        end = start + (length or len(self.keys[index]))
        if start < 0 or self.claimed.find(1, start, end) >= 0:
            return False
        self.claimed[start:end] = b"\1" * (end - start)
        self.ends[index] = end
        return True

    def _swap_echoes(self, typed: dict[int, str]) -> dict[int, str]:
        """An option's label typed above the list took the place of its numbered original."""
        numbered = [index for index in typed if _NUMBERED.match(self.lines[index])]
        unnumbered = {
            self.keys[index]: index
            for index in (self.ends if numbered else ())
            if not _NUMBERED.match(self.lines[index]) and not self._is_button(index)
        }
        for index in numbered:
            echo = unnumbered.pop(self.keys[index], index)
            if echo < index:
                typed[echo] = typed.pop(index)
        return typed

    def _is_button(self, index: int) -> bool:
        """A label whose link follows on this line or the next, with nothing typed after it."""
        line, following = self.lines[index], "".join(self.lines[index + 1 : index + 2])
        if following.startswith("<mailto:") and _BUTTON.match(following, 1):
            return True
        return "mailto:" in line and bool(_BUTTON.search(line)) and _ends_with_link(line)

    def _without_rearranged(self, typed: dict[int, str]) -> dict[int, str]:
        """The HTML part shows buttons and a preview, and may put words in another order."""
        known = set(self.sent.words)
        spare = Counter(
            word
            for word, end in zip(self.sent.words, self.sent.word_ends, strict=True)
            if word and not self.claimed[end - 1]
        )

        def is_rearranged(index: int) -> bool:
            line, key, words = self.lines[index], self.keys[index], self.words[index].split()
            if self._is_button(index):
                return known.issuperset(words) or key in self.sent.key
            if len(key) >= DISTINCT and (
                self.sent.key.startswith(key) or _SERVER_WARNING.match(line)
            ):
                return True
            if len(words) < 2 or not all(spare.get(word, 0) > 0 for word in words):
                return False
            spare.subtract(words)
            return True

        return {index: quoted for index, quoted in typed.items() if not is_rearranged(index)}
