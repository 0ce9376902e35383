"""Telling the new lines of a page from the history that it quotes."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import compress

from .author import Author, with_title
from .introductions import ADDRESS, Introduction, find_introductions, is_attribution
from .page import CITED, Page, bare, quote_depth
from .sent import COLONS, Comparison, SentMail

# The role of a line.
NEW = 0
QUOTED = 1
INTRODUCTION = 2
CITATION = 3  # quoted on purpose: shown, but not the person's words
ANSWERED = 4  # a quoted line with an answer typed at its end

_WRAP_WIDTH = 70
_MAX_PASTED_MAILS = 8
_SHORT_REPLY = 5  # lines
_UNMARKED_BETWEEN_MARKED = re.compile(b"(?<=\1)\0(?=\1)")
_ONLY_LINK = re.compile(r"[(<]?https?://\S++[ >]*+")
_SENTENCE_ENDS = tuple(".?!:。？！：")


class Separation:
    """Gives each line of the page its role."""

    def __init__(self, page: Page, sent: SentMail | None, author: Author) -> None:
        self.page = page
        self.lines = list(page.lines)  # as they are to be shown
        self.bare = bare(page.lines)
        self.roles = bytearray(len(page.lines))
        self.questions: dict[int, str] = {}  # the quoted part of each ANSWERED line
        self.is_trimmed = False  # the quote is known to be a mere excerpt
        self.sent = sent
        self._author = author
        self._marked = bytes([line[:1] in (CITED, ">") for line in page.lines])

        introductions = self._from_the_first_quote(find_introductions(self.bare, self._marked))
        top_end = introductions[0].start if introductions else len(self.lines)
        if unannounced := self._unannounced_quote(top_end):
            introductions.insert(0, unannounced)
            top_end = unannounced.start
        self._mark_citations(top_end, is_last=not introductions)
        if introductions:
            self._mark_history(introductions)

    def _from_the_first_quote(self, found: list[Introduction]) -> list[Introduction]:
        """Leave out what only looks like history: a mail that was pasted or forwarded."""
        if self.sent:
            found = [
                one for one in found if not self.sent.plain.holds(self.bare[one.start : one.end])
            ]
        ends = [one.start for one in found[1:]] + [len(self.lines)]
        is_forward = False
        for number, (introduction, end) in enumerate(zip(found, ends, strict=False)):
            is_forward = is_forward or introduction.forwarded
            if not is_forward and not self._may_be_pasted(introduction, end):
                return found[number:]
            if (
                self.sent
                and number < _MAX_PASTED_MAILS
                and self._compare(introduction.end, end).is_quote
            ):
                top = with_title(self.bare, introduction.start)
                return [introduction._replace(start=top), *found[number + 1 :]]
        return []

    def _may_be_pasted(self, introduction: Introduction, end: int) -> bool:
        author = ADDRESS.search(" ".join(self.bare[introduction.start : introduction.end]).lower())
        if not self.sent or (author and author[0] in self._author.addresses):
            return False
        body = self._first_filled(introduction.end, end)
        if body is not None and not self._marked[body]:
            return True
        # Otherwise it is the real quote, unless another one follows outside of it.
        return end < len(self.lines) and (body is None or self._marked.find(0, body, end) > 0)

    def _unannounced_quote(self, end: int) -> Introduction | None:
        """The quote, where no known phrase introduces it."""
        openings = []
        for start, is_opening in self._quote_starts(end):
            openings += [start] * is_opening
            top = self._author.introduction_above(self.bare, start)
            if top is None or not self._is_the_quote(start, end):
                continue
            if is_opening or not (self.sent and self.sent.plain.holds(self.bare[top:start])):
                return Introduction(top, start)
        if openings and self._compare(min(openings), end).is_whole:
            return Introduction(min(openings), min(openings))
        return None

    def _quote_starts(self, end: int) -> Iterator[tuple[int, bool]]:
        """Each line where it may start, and whether the sent mail's opening words are there."""
        lines = self.bare[:end]
        opening = self.sent.plain.start_in(lines) if self.sent else None
        if opening is not None:
            yield opening, True
        if (marked := self._marked.find(1, 0, end)) >= 0:
            yield marked, False
            yield marked + 1, False  # some apps mark the introduction too
        is_long = end == len(self.lines) and sum(map(bool, lines)) > _SHORT_REPLY
        rendered = self.sent.rendered if self.sent and (is_long or opening is not None) else None
        if rendered and (opening := rendered.start_in(lines)) is not None:
            yield opening, True

    def _is_the_quote(self, start: int, end: int) -> bool:
        """Above another quote, a part of the sent mail is only cited."""
        is_last = end == len(self.lines)
        if not self.sent:
            return is_last
        lines = self.bare[start:end]
        if any(self._marked[start : start + 1]):
            lines = list(compress(lines, self._marked[start:end]))
        comparison = self.sent.compare(lines)
        return comparison.is_quote if is_last else comparison.is_whole

    def _mark_citations(self, end: int, is_last: bool) -> None:
        """With no introduction, a ">" may be a prompt or a diff, and a blockquote a paste."""
        marked = list(compress(range(end), self._marked))
        if self.sent:
            # Without marks, only what no answer repeats tells an excerpt from an option's label.
            lines = self.bare[:end]
            is_excerpt = is_last and not marked and self.sent.plain.is_copied_in(lines)
            cited = range(end) if is_excerpt else marked
            self._cite(cited, self.sent.compare([lines[index] for index in cited]))
            return
        if not marked:
            return
        for index in marked:
            if self.lines[index][0] == CITED:
                self.roles[index] = CITATION
        words = (i for i in reversed(range(end)) if self.roles[i] == NEW and self.bare[i])
        last = next(words, None)
        if is_last and last is not None and not self.bare[last].endswith(COLONS):
            self._assign(QUOTED, last + 1, end)

    def _cite(self, indexes: Sequence[int], comparison: Comparison) -> None:
        for number, index in enumerate(indexes):
            self.roles[index] = NEW if number in comparison.typed else CITATION

    def _mark_history(self, introductions: list[Introduction]) -> None:
        first, size = self._with_wrapped_subject(introductions[0]), len(self.lines)
        body = self._first_filled(first.end, size)
        if body is not None and self.lines[body][0] == CITED:
            # Where HTML marks the quote, a ">" outside of it is the person's own.
            self._marked = bytes([line[:1] == CITED for line in self.lines])
        self.roles[first.start :] = self._marked[first.start :]
        self._mark_spills(first.end)
        ends = [one.start for one in introductions[1:]] + [size]
        history_end = 0
        for introduction, end in zip([first, *introductions[1:]], ends, strict=True):
            start = introduction.start
            is_outside = introduction is not first and not self._marked[start]
            if start < history_end or (is_outside and self._may_be_pasted(introduction, end)):
                continue
            self._assign(INTRODUCTION, start, introduction.end)
            if introduction.words_before and not self._marked[start]:
                self.lines[start], self.roles[start] = introduction.words_before, NEW
            if self._opens_unmarked_quote(introduction, end):
                # Nothing shows where it ends, but the end of its MIME part.
                part = bisect_right(self.page.part_starts, introduction.end)
                history_end = [*self.page.part_starts[part : part + 1], size][0]
                self._assign(QUOTED, introduction.end, history_end)
        self._recover_typed(first.end, ends[0])

    def _with_wrapped_subject(self, introduction: Introduction) -> Introduction:
        """A header block's last field is the subject, whose end may have gone to the next lines."""
        for end in range(introduction.end + 1, min(introduction.end + 3, len(self.lines)) + 1):
            if not self.sent or not self.bare[end - 1]:
                break
            if self._author.ends_subject(self.bare[introduction.end : end]):
                return introduction._replace(end=end)
        return introduction

    def _opens_unmarked_quote(self, introduction: Introduction, end: int) -> bool:
        body = self._first_filled(introduction.end, len(self.lines))
        if body is None or self._marked[body] or self._marked[introduction.start]:
            return False
        # A reply may be typed between an attribution and its blockquote.
        marked = self._marked.find(1, body, end)
        is_cited = marked >= 0 and self.lines[marked][0] == CITED
        return not (is_cited and is_attribution(self.bare[introduction.end - 1]))

    def _mark_spills(self, start: int) -> None:
        """Some apps wrap a quoted line again and leave the mark off its second half."""
        for found in _UNMARKED_BETWEEN_MARKED.finditer(self._marked, start):
            index = found.start()
            above, line = self.bare[index - 1], self.bare[index]
            if not line or self.lines[index - 1][0] == CITED:
                continue
            is_cut = len(above) >= _WRAP_WIDTH and not above.endswith(_SENTENCE_ENDS)
            if self.sent:
                is_spill = len(above) >= _WRAP_WIDTH // 2 and self.sent.plain.wraps(above, line)
            elif above:
                is_spill = is_cut or ("(http" in above and ")" in line and " " not in line)
            else:
                is_spill = self.lines[index][0] == " " and bool(_ONLY_LINK.fullmatch(line))
            if is_spill:
                self.roles[index] = QUOTED

    def _recover_typed(self, start: int, end: int) -> None:
        """Find the words typed into the quote of the sent mail."""
        body = self._first_filled(start, end)
        if not self.sent or body is None:
            return
        quoted = [index for index in range(body, end) if self.roles[index] == QUOTED]
        comparison = self.sent.compare([self.bare[index] for index in quoted])
        if not comparison.is_quote:
            # Little of the sent mail is left, so the rest may have been typed in its place.
            if end == len(self.lines) and (comparison.typed or not self._marked[body]):
                self._cite(quoted, comparison)
            return
        self.is_trimmed = not comparison.is_whole
        depth = quote_depth(self.lines[body]) if self._marked[body] else 0
        known = (quoted[n] for n in reversed(range(len(quoted))) if n not in comparison.typed)
        last_known = next((index for index in known if self.bare[index]), 0)
        previous = None
        for number in sorted(comparison.typed):
            index, question = quoted[number], comparison.typed[number]
            if depth and index > last_known and quote_depth(self.lines[index]) > depth:
                # Older history, unless it goes on from new text, as a ">>>" prompt does.
                self.roles[index] = NEW if self.roles[index - 1] == NEW else QUOTED
            elif question:
                self.questions[index], self.roles[index] = question, ANSWERED
                self.lines[index] = self.bare[index][len(question) :].strip()
            else:
                self.roles[index] = NEW
                self.lines[index] = _unmarked(self.lines[index], depth)
                if previous is not None and previous + 1 < index:
                    self._recover_between(previous + 1, index, depth)
            previous = index

    def _recover_between(self, start: int, end: int, depth: int) -> None:
        """Blank lines and lone brackets between two typed lines were typed too."""
        if not any(char.isalnum() for line in self.bare[start:end] for char in line):
            self._assign(NEW, start, end)
            self.lines[start:end] = [_unmarked(line, depth) for line in self.lines[start:end]]

    def _assign(self, role: int, start: int, end: int) -> None:
        self.roles[start:end] = bytes([role]) * (end - start)

    def _compare(self, start: int, end: int) -> Comparison:
        return self.sent.compare(self.bare[start:end]) if self.sent else Comparison()

    def _first_filled(self, start: int, end: int) -> int | None:
        return next((index for index in range(start, end) if self.bare[index]), None)


def _unmarked(line: str, depth: int) -> str:
    if not depth:
        return line
    return line.lstrip(CITED) if line[:1] == CITED else line.lstrip(">").removeprefix(" ")
