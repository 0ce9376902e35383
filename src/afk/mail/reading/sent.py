"""Comparing a quote with the mail that afk sent, to find what was typed into it."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

from .keys import keys_in, keys_of, words_of
from .links import URL, Links, without_footnotes
from .markup import lay_out
from .page import Page, bare

# A shorter key may be in the sent mail by chance.
DISTINCT = 12
COLONS = (":", "：")
_MIN_QUESTION = 6
# A line is looked for near the last one; only a few are looked for everywhere.
_NEAR = 400
_MAX_FAR_SEARCHES = 200

_NUMBERED = re.compile(r"\d+[.)] ")
_MARKED = re.compile(r"\d+[.)] |“")
_LIST_MARK = re.compile(r"(?:o|[a-z][.)]|[ivx]{2,4}[.)])\s++", re.I)
_KEYLESS = re.compile(r"https?://[\w/.%=?-]*\w|^[?？]+$|^\[\d+\]$", re.A | re.M)
_COLUMN_GAP = re.compile(r"\S(?: {3}|[│|])")
_LISTED = re.compile(r"\[?(\d+)")
_BUTTON = re.compile(r"mailto:[^\s?]{0,320}+\?")
# Mail servers put these on top of a mail from outside, so they come back in its quote.
_SERVER_WARNING = re.compile(
    r"\W{0,3}(?:You don't often get email from"
    r"|(?:CAUTION|WARNING|EXTERNAL)\W{1,3}This (?:e-?mail|message) (?:originated|came|was sent))"
)


def _buttons_in(lines: list[str]) -> set[int]:
    """The labels whose link follows on their line or the next, with nothing typed after it."""
    buttons = set()
    for index, line in enumerate(lines):
        if "mailto:" in line and _BUTTON.search(line):
            if index and line.startswith("<mailto:"):
                buttons.add(index - 1)
            if len(line.rpartition("mailto:")[2].replace(">", "> ").rstrip(" |·").split()) == 1:
                buttons.add(index)
    return buttons


@dataclass
class Comparison:
    is_quote: bool = False  # the lines quote the sent mail, or a part of it
    is_whole: bool = False  # they quote most of it
    # For each line with new words: the quoted words in front of them, often none.
    typed: dict[int, str] = field(default_factory=dict)


class SentMail:
    """An app quotes either part of it. The HTML part costs time, so it is tried second."""

    def __init__(self, plain: str, html: Callable[[], str] | None) -> None:
        self.plain = Version(plain, [])
        self._html = html

    @cached_property
    def rendered(self) -> Version | None:
        page = Page()
        if self._html:
            # Converters to text pay no heed to styles.
            lay_out([self._html()], page, show_hidden=True)
        links = [link for link in page.links if URL.match(link)]
        return Version("\n".join(bare(page.lines)), links) if page.lines else None

    def compare(self, lines: list[str]) -> Comparison:
        if not lines:
            return Comparison()
        first = _Matching(self.plain, lines).run()
        if not first.typed or not self.rendered:
            return first
        matching = _Matching(self.rendered, lines)
        second = matching.run()
        # Where the options were deleted, a typed label would pass for its button.
        second.typed |= {index: "" for index in first.typed if matching.is_stray(index)}
        return min(first, second, key=lambda one: sum(len(lines[index]) for index in one.typed))


class Version:
    """The text of one part of the sent mail."""

    def __init__(self, text: str, links: list[str]) -> None:
        self.links = Links(links + [url.rstrip(".,:;!?*_`") for url in URL.findall(text)])
        lines = self.links.mend(text.splitlines())
        words = words_of(lines)
        keys = keys_in(words)
        self.text = "\n".join(lines)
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
        keys = keys_of(self.links.mend(lines))
        position = "".join(keys).find(opening)
        if position < 0 or len(opening) < 2 * DISTINCT:
            return None
        return bisect_left(list(accumulate(map(len, keys))), position + 1)

    def is_copied_in(self, lines: list[str]) -> bool:
        """Whether the lines hold a button or its last words."""
        ending = self.key[-2 * DISTINCT :]
        has_ending = len(ending) == 2 * DISTINCT and ending in "".join(keys_of(lines))
        return has_ending or bool(_buttons_in(lines))


class _Matching:
    """Each stretch of the sent mail explains one quoted line only, so an echo of it is new."""

    def __init__(self, sent: Version, lines: list[str]) -> None:
        self.sent = sent
        self.as_written = lines
        lines = sent.links.mend(lines)
        self.lines = lines = without_footnotes(lines)
        words = words_of(lines)
        self.words = words.split("\n")
        self.keys = keys_in(words)
        self.claimed = bytearray(len(sent.key))
        self.ends: dict[int, int] = {}  # where each explained line ends in the sent mail
        self.far_searches = _MAX_FAR_SEARCHES
        self.line_starts = {key: iter(starts) for key, starts in sent.line_starts.items()}
        self.word_ends, self.line_ends = set(sent.word_ends), set(sent.line_ends)
        self.buttons = _buttons_in(lines)

    def run(self) -> Comparison:
        filled = [index for index, key in enumerate(self.keys) if key]
        self._claim_distinct([index for index in filled if len(self.keys[index]) >= DISTINCT])
        self._claim_buttons()
        typed = self._claim_the_rest(filled)
        explained = self.claimed.count(1)
        is_whole = explained > 0.6 * len(self.claimed)
        is_most = explained >= DISTINCT and 2 * explained >= sum(map(len, self.keys))
        is_quote = is_whole or is_most or explained >= 4 * DISTINCT
        self._swap_echoes(typed)
        self._drop_rearranged(typed, is_whole)
        return Comparison(is_quote, is_whole, typed | self._keyless())

    def is_stray(self, index: int) -> bool:
        """Whether the line is short, and what follows it in the sent mail is missing."""
        end = self.ends.get(index)
        is_short = len(self.keys[index]) < DISTINCT and index not in self.buttons
        return end is not None and is_short and self.claimed[end : end + 1] == b"\0"

    def _keyless(self) -> dict[int, str]:
        """A line that is only a link, a question mark or "[2]" has no key to compare."""
        known = set(_KEYLESS.findall(self.sent.text))
        # The footnotes that are listed.
        listed = (line for line in self.as_written if URL.search(line))
        known.update(f"[{number[1]}]" for line in listed if (number := _LISTED.match(line)))
        return {
            index: ""
            for index, line in enumerate(self.lines)
            if not self.keys[index] and (found := _KEYLESS.match(line)) and found[0] not in known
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

    def _claim_buttons(self) -> None:
        """They come first, or a label that was typed above its button would pass for it."""
        cursor = 0
        for index in sorted(self.buttons.union(self.ends)):
            if self.keys[index] and index not in self.ends:
                self._claim_short(index, cursor)
            cursor = self.ends.get(index, cursor)

    def _claim_the_rest(self, indexes: list[int]) -> dict[int, str]:
        """A short line must go on from the line before it, or be a whole line of the sent mail."""
        typed: dict[int, str] = {}
        cursor = 0
        for index in indexes:
            if index not in self.ends:
                self._reconsider_list_mark(index, cursor)
            key = self.keys[index]
            is_known = key in self.line_starts or self.sent.key.startswith(key, cursor)
            may_fit = is_known or self.lines[index].endswith(COLONS)
            if index in self.ends or (may_fit and self._claim_short(index, cursor)):
                cursor = self.ends[index]
            elif len(key) > _MIN_QUESTION:
                typed[index] = self._claim_question(index, cursor)
                cursor = self.ends.get(index, cursor)
            else:
                typed[index] = ""
        return typed

    def _reconsider_list_mark(self, index: int, cursor: int) -> None:
        """Wrapping can put a number first in a line, and an app can letter a list."""
        line, key = self.lines[index], self.keys[index]
        if _NUMBERED.match(line):
            key = keys_of([f"({line}"])[0]
        elif mark := _LIST_MARK.match(line):
            key = keys_of([line[mark.end() :]])[0]
        if key and self.sent.key.startswith(key, cursor):
            self.keys[index] = key

    def _claim_short(self, index: int, cursor: int) -> bool:
        key = self.keys[index]
        # The HTML part gives a label its own line.
        is_label = index in self.buttons or self.lines[index].endswith(COLONS)
        start = self.sent.key.find(key, cursor, cursor + (_NEAR if is_label else len(key)))
        end = start + len(key)
        # An answer may be the first word of the next line, as "Red" is of "Red: Stands out".
        if start == cursor or start in self.line_ends:
            ends_well = is_label or end in self.line_ends or self._goes_on(index, end)
            if ends_well and self._claim(index, start):
                return True
        return any(self._claim(index, start) for start in self.line_starts.get(key, ()))

    def _goes_on(self, index: int, end: int) -> bool:
        below = "".join(self.keys[index + 1 : index + 4])[:3]
        return bool(below) and self.sent.key.startswith(below, end)

    def _claim_question(self, index: int, cursor: int) -> str:
        """The quoted start of a line whose answer was typed at its end."""
        following = bisect_left(self.sent.line_ends, cursor + 1)
        if following == len(self.sent.line_ends):
            return ""
        length = self.sent.line_ends[following] - cursor
        key = self.keys[index]
        if not _MIN_QUESTION <= length < min(len(key), _NEAR) or self.claimed[cursor]:
            return ""
        if not self.sent.key.startswith(key[:length], cursor):
            return ""
        self._claim(index, cursor, length)
        line = self.as_written[index]
        if not keys_of([line])[0].startswith(key[:length]):
            return ""
        cuts = range(min(len(line), 4 * _NEAR))
        cut = bisect_left(cuts, length, key=lambda cut: len(keys_of([line[:cut]])[0]))
        return line[: len(line) - len(line[cut:].lstrip("?.:!)*`？。：！）"))]

    def _claim(self, index: int, start: int, length: int = 0) -> bool:
        end = start + (length or len(self.keys[index]))
        if start < 0 or self.claimed.find(1, start, end) >= 0:
            return False
        # Chinese is wrapped anywhere.
        may_break = end - start >= DISTINCT and not self.sent.key[end - 1 : end].isascii()
        if end not in self.word_ends and not may_break and not self._goes_on(index, end):
            return False  # a typed "no" is not the start of a quoted "not"
        self.claimed[start:end] = b"\1" * (end - start)
        self.ends[index] = end
        return True

    def _swap_echoes(self, typed: dict[int, str]) -> None:
        """A word typed above took the place of its original, which is numbered or in quotes."""
        marked = [index for index in typed if _MARKED.match(self.lines[index])]
        unmarked = {
            self.keys[index]: index
            for index in (self.ends if marked else ())
            if not _MARKED.match(self.lines[index]) and index not in self.buttons
        }
        for index in marked:
            echo = unmarked.pop(self.keys[index], index)
            if echo < index:
                typed[echo] = typed.pop(index)

    def _drop_rearranged(self, typed: dict[int, str], is_whole: bool) -> None:
        """A table whose cells are wrapped side by side has its words in another order."""
        spare = Counter(
            word
            for word, end in zip(self.sent.words, self.sent.word_ends, strict=True)
            if word and not self.claimed[end - 1]
        )

        dropped: set[int] = set()

        def is_rearranged(index: int) -> bool:
            words = self.words[index].split()
            # An excerpt leaves so many words over that an answer could be made of them.
            has_columns = is_whole or _COLUMN_GAP.search(self.lines[index])
            is_in_row = index - 1 in dropped or (len(words) > 1 and has_columns)
            if not words or not is_in_row or not all(spare.get(word, 0) > 0 for word in words):
                return False
            spare.subtract(words)
            return True

        for index in list(typed):
            if _SERVER_WARNING.match(self.lines[index]):
                del typed[index]
            elif spare and is_rearranged(index):
                del typed[index]
                dropped.add(index)
