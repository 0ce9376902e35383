"""An introduction in any language, told by how it names the author of the quoted mail."""

import re
from email.utils import getaddresses
from functools import cached_property

from afk.mail.headers import decode_words

from .introductions import ADDRESS, DATE, RULE, TIME
from .keys import keys_of
from .sent import COLONS, DISTINCT

_FIELD = re.compile(r"[^:：\t\d]{1,20}[:：\t]")
_TITLE = re.compile(r"-{4,}+[^-]{1,40}+-{4,}")
_MAX_LINES = 8
_MAX_LINE = 300
_NARROWEST_WRAP = 56
# Without a date, there is room for a name and a verb, but not for a sentence.
_MAX_UNDATED_WORDS = 3


class Author:
    """Whoever wrote the mail that is answered, as the reply's headers name them."""

    def __init__(self, sender: str, recipient: str, subject: str) -> None:
        # afk may write from the very address that it writes to.
        self.addresses = set(ADDRESS.findall(f"{sender} {recipient}".lower()))
        self._recipient, self._subject = recipient, subject

    @cached_property
    def _subject_key(self) -> str:
        return keys_of([decode_words(self._subject)])[0]

    @cached_property
    def _names(self) -> set[str]:
        # Comments are left out, because getaddresses recurses into them.
        named = getaddresses([re.sub("[():]", " ", self._recipient)])
        return {"afk", *(decode_words(name).lower() for name, _ in named if name)}

    def introduction_above(self, lines: list[str], quote: int) -> int | None:
        """The first of the bare lines that introduce the quote, if any do."""
        reach = range(quote - 1, max(quote - 3 * _MAX_LINES, 0) - 1, -1)
        above = [index for index in reach if lines[index].strip(RULE)][:_MAX_LINES]
        if not above or len(lines[above[0]]) > _MAX_LINE:
            return None
        top = self._fields(lines, above)
        return self._sentence(lines, above[0]) if top is None else with_title(lines, top)

    def _fields(self, lines: list[str], above: list[int]) -> int | None:
        """The top of a header block, which opens with the author or the date."""
        top, fields, is_named = None, 0, False
        for index in above:
            line = lines[index][:_MAX_LINE]
            if _FIELD.match(line):
                fields += 1
                is_named = is_named or self._is_named(line)
                if fields > 2 and is_named and (self._is_named(line) or _is_dated(line)):
                    top = index
            elif fields or not self.ends_subject([line]):
                break
        return top

    def _sentence(self, lines: list[str], last: int) -> int | None:
        top, text = last, lines[last]
        while top > max(last - 2, 0) and not (self._is_named(text) and DATE.search(text)):
            line = lines[top - 1]
            is_wrapped = _NARROWEST_WRAP < len(f"{line} {text.split()[0]}") < _MAX_LINE
            opens = self._is_named(line) and DATE.search(line)
            if not (opens or (is_wrapped and (self._is_named(line) or _is_dated(line)))):
                break
            top, text = top - 1, f"{line} {text}"
        if not self._is_named(text):
            return None
        has_address = self._has_address(text)
        if not text.endswith(COLONS):
            return top if _is_dated(text) and (has_address or DATE.search(text)) else None
        is_short = len(text.split()) <= _MAX_UNDATED_WORDS and len(text) < 2 * DISTINCT
        return top if has_address or is_short or DATE.search(text) or TIME.search(text) else None

    def ends_subject(self, lines: list[str]) -> bool:
        tail = "".join(keys_of(lines))
        return len(tail) >= DISTINCT and self._subject_key.endswith(tail)

    def _has_address(self, text: str) -> bool:
        return not self.addresses.isdisjoint(ADDRESS.findall(text.lower()))

    def _is_named(self, text: str) -> bool:
        names = "|".join(map(re.escape, self._names))
        return self._has_address(text) or bool(
            re.search(rf"(?<![a-z])(?:{names})(?![a-z])", text.lower())
        )


def with_title(lines: list[str], top: int) -> int:
    """The line of the rule or ruled title above a header block, or else its own first line."""
    for index in range(top - 1, max(top - 3, -1), -1):
        if line := lines[index]:
            is_rule = len(line) > 3 and not line.strip(RULE)
            return index if is_rule or _TITLE.fullmatch(line) else top
    return top


def _is_dated(text: str) -> bool:
    """By a time and another number, since calendars differ."""
    return bool(TIME.search(text)) and len(re.findall(r"\d++", text)) > 2
