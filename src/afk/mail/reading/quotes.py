"""Telling the new lines of a page from the history that it quotes."""

import re
from bisect import bisect_right

from .introductions import ADDRESS, Introduction, find_introductions
from .page import CITED, Page, bare, quote_depth
from .sent import Comparison, SentMail

# The role of a line.
NEW = 0
QUOTED = 1
INTRODUCTION = 2
CITATION = 3  # quoted on purpose: shown, but not the person's words
ANSWERED = 4  # a quoted line with an answer typed at its end

_WRAP_WIDTH = 70
_UNMARKED_BETWEEN_MARKED = re.compile(b"(?<=\1)\0(?=\1)")
_ONLY_LINK = re.compile(r"[(<]?https?://\S++[ >]*+")
_SENTENCE_ENDS = tuple(".?!:。？！：")
_LABELLED = re.compile(r"[^:：]{1,20}[:：]")


class Separation:
    """Gives each line of the page its role."""

    def __init__(self, page: Page, sent: str, correspondents: str) -> None:
        self.page = page
        self.lines = list(page.lines)  # as they are to be shown
        self.bare = bare(page.lines)
        self.roles = bytearray(len(page.lines))
        self.questions: dict[int, str] = {}  # the quoted part of each ANSWERED line
        self.is_trimmed = False  # the quote is known to be a mere excerpt
        self.sent = SentMail(sent) if sent.strip() else None
        self._correspondents = set(ADDRESS.findall(correspondents.lower()))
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
            found = [one for one in found if not self.sent.holds(self.bare[one.start : one.end])]
        ends = [one.start for one in found[1:]] + [len(self.lines)]
        is_forward = False
        for number, (introduction, end) in enumerate(zip(found, ends, strict=False)):
            is_forward = is_forward or introduction.forwarded
            if not is_forward and not self._may_be_pasted(introduction, end):
                return found[number:]
            if self.sent and number < 8 and self._compare(introduction.end, end).is_quote:
                return found[number:]
        return []

    def _may_be_pasted(self, introduction: Introduction, end: int) -> bool:
        body = self._first_filled(introduction.end, end)
        if not self.sent or body is None:
            return False
        author = ADDRESS.search(" ".join(self.bare[introduction.start : introduction.end]).lower())
        if author and author[0] in self._correspondents:
            return False
        return not self._marked[body] or (
            end < len(self.lines) and self._marked.find(0, body, end) > 0
        )

    def _unannounced_quote(self, end: int) -> Introduction | None:
        """The sent mail, where nothing that is known introduces it."""
        start = self.sent.start_in(self.bare[:end]) if self.sent else None
        if start is None or not self._compare(start, end).is_whole:
            return None
        # An attribution or a header block in an unknown language still names a correspondent.
        top = start
        for index in range(start - 1, max(start - 9, -1), -1):
            line = self.bare[index]
            if line and not line.endswith((":", "：")) and not _LABELLED.match(line):
                break
            if self._correspondents.intersection(ADDRESS.findall(line.lower())):
                top = index
        return Introduction(top, start)

    def _mark_citations(self, end: int, is_last: bool) -> None:
        """With no introduction, a ">" may be a prompt or a diff, and a blockquote a paste."""
        if self._marked.find(1, 0, end) < 0:
            return
        marked = [index for index in range(end) if self._marked[index]]
        if self.sent:
            comparison = self.sent.compare([self.bare[index] for index in marked])
            for number, index in enumerate(marked if comparison.is_quote else ()):
                if number not in comparison.typed:
                    self.roles[index] = CITATION
            return
        for index in marked:
            if self.lines[index][0] == CITED:
                self.roles[index] = CITATION
        words = (i for i in reversed(range(end)) if self.roles[i] == NEW and self.bare[i])
        last = next(words, None)
        if is_last and last is not None and not self.bare[last].endswith((":", "：")):
            self.roles[last + 1 :] = bytes([QUOTED]) * (end - last - 1)

    def _mark_history(self, introductions: list[Introduction]) -> None:
        first, size = introductions[0], len(self.lines)
        self.roles[first.start :] = self._marked[first.start :]
        self._mark_spills(first.end)
        history_end = 0
        for introduction in introductions:
            start, end = introduction.start, introduction.end
            if start < history_end:
                continue
            self.roles[start:end] = bytes([INTRODUCTION]) * (end - start)
            if introduction.words_before and not self._marked[start]:
                self.lines[start], self.roles[start] = introduction.words_before, NEW
            body = self._first_filled(end, size)
            if body is not None and not self._marked[body] and not self._marked[start]:
                # Nothing shows where an unmarked quote ends, but the end of its MIME part.
                part = bisect_right(self.page.part_starts, body)
                history_end = [*self.page.part_starts[part : part + 1], size][0]
                self.roles[end:history_end] = bytes([QUOTED]) * (history_end - end)
        self._recover_typed(first.end, introductions[1].start if introductions[1:] else size)

    def _mark_spills(self, start: int) -> None:
        """Some apps wrap a quoted line again and leave the mark off its second half."""
        for found in _UNMARKED_BETWEEN_MARKED.finditer(self._marked, start):
            index = found.start()
            above, line = self.bare[index - 1], self.bare[index]
            if not line or self.lines[index - 1][0] == CITED:
                continue
            is_cut = len(above) >= _WRAP_WIDTH and not above.endswith(_SENTENCE_ENDS)
            if self.sent:
                is_spill = len(above) >= _WRAP_WIDTH // 2 and self.sent.wraps(above, line)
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
        self.is_trimmed = comparison.is_quote and not comparison.is_whole
        depth = quote_depth(self.lines[body]) if self._marked[body] else 0
        previous = None
        for number, question in comparison.typed.items():
            index = quoted[number]
            if depth and quote_depth(self.lines[index]) > depth:
                continue  # older history
            if question:
                self.questions[index], self.roles[index] = question, ANSWERED
                self.lines[index] = self.bare[index][len(question) :].strip()
            else:
                self.roles[index] = NEW
                self.lines[index] = _unmarked(self.lines[index], depth)
                if previous is not None:
                    self._recover_between(previous + 1, index, depth)
            previous = index

    def _recover_between(self, start: int, end: int, depth: int) -> None:
        """Blank lines and lone brackets between two typed lines were typed too."""
        if start < end and not any(
            char.isalnum() for line in self.bare[start:end] for char in line
        ):
            self.roles[start:end] = bytes(end - start)
            self.lines[start:end] = [_unmarked(line, depth) for line in self.lines[start:end]]

    def _compare(self, start: int, end: int) -> Comparison:
        return self.sent.compare(self.bare[start:end]) if self.sent else Comparison()

    def _first_filled(self, start: int, end: int) -> int | None:
        return next((index for index in range(start, end) if self.bare[index]), None)


def _unmarked(line: str, depth: int) -> str:
    if not depth:
        return line
    return line.lstrip(CITED) if line[:1] == CITED else line.lstrip(">").removeprefix(" ")
