"""The lines with which a mail app introduces a quote. All of it works on bare lines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from . import phrases


class Introduction(NamedTuple):
    start: int
    end: int
    words_before: str = ""  # new text that shares the first line
    forwarded: bool = False


_MAX_LINE = 500
_MAX_WRAPPED_LINES = 4
RULE = "-_=‐—–─* "
_ATTRIBUTION_ENDS = (":", "：", "wrote", "---")

ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)++")
_WROTE = re.compile("|".join(sorted(phrases.WROTE)))
_ON = "|".join(sorted(phrases.ON_DATE))
DATE = re.compile(r"(?<!\d)(?:(?:19|20)\d\d(?!\d)|\d\d?[./-]\d\d?[./-]\d\d)")
TIME = re.compile(r"\d[:.h]\d\d")
_ON_DATE = re.compile(rf"(?:\b(?:{_ON}) (?:[^\W\d]{{2,12}}+[.,]{{0,2}} ){{0,3}}|在 ?)\d")
_DATE_FIRST = re.compile(r"(?:[^\W\d]{2,12}+[.,]{0,2} ){0,2}\d")
# Every introduction has an address, a date or a ruled title within a few lines.
_CLUE = re.compile(rf"@|(?:19|20)\d\d|\d[./-]\d\d?[./-]\d|^[{RULE}]{{2,}}+\w")
_RULED_TITLE = re.compile(r"-{3,}+ ?\w[^-]{0,60}+-{3,}")
_DATE_AND_SENDER = re.compile(r"\d{4}/\d\d?/\d\d? [^<>]*+<[^<>@]++@[^<>]++>")
_REACH = 6
_CLUE_RUN = re.compile(rb"\x01(?:\x00{0,%d}+\x01)*+" % (2 * _REACH))
_FIELD = re.compile(r"\*{0,2}([^:：\t*]{1,20}+)\*{0,2} ?[:：\t]")
_LABELS = phrases.FROM_LABELS | phrases.DATE_LABELS | phrases.OTHER_LABELS


def find_introductions(lines: list[str], quoted: bytes) -> list[Introduction]:
    found: list[Introduction] = []
    free = 0  # the first line that no introduction has taken
    for index in _near_clues(lines):
        line = lines[index]
        if index < free or not line or len(line) > _MAX_LINE:
            continue
        introduction = _banner(line, index) or _header_block(lines, index)
        if not introduction and (line.endswith(_ATTRIBUTION_ENDS) or _DATE_AND_SENDER.match(line)):
            introduction = _attribution(lines, quoted, index, free)
        if introduction:
            _add(found, introduction, lines, free)
            free = introduction.end
    return found


def _near_clues(lines: list[str]) -> Iterator[int]:
    """The lines worth a closer look, so that a long paste is passed over quickly."""
    clues = bytes([len(line) > 5 and _CLUE.search(line) is not None for line in lines])
    for run in _CLUE_RUN.finditer(clues):
        yield from range(max(run.start() - _REACH, 0), min(run.end() + _REACH, len(lines)))


def is_attribution(line: str) -> bool:
    """Whether the line reads like "On <date>, <name> wrote:" or "<date>, <address>:"."""
    line = line[-_MAX_LINE:].rstrip()
    if not line.endswith(_ATTRIBUTION_ENDS):
        return False
    has_address = "@" in line and bool(ADDRESS.search(line))
    if DATE.search(line) and has_address and line.rstrip(":： ").endswith(">"):
        return True
    if not _WROTE.search(line):
        return False
    if line.startswith("--") and (has_address or line.endswith("--")):
        return True
    if DATE.search(line):
        return has_address or bool(TIME.search(line) or _ON_DATE.match(line))
    return has_address and bool(_ON_DATE.match(line))


def _add(found: list[Introduction], new: Introduction, lines: list[str], free: int) -> None:
    """Take in the rule above it, and join it to a banner that comes just before."""
    above = new.start
    while above > free and not new.words_before and not lines[above - 1]:
        above -= 1
    if above > free and len(lines[above - 1]) > 3 and not lines[above - 1].strip(RULE):
        new = new._replace(start=above - 1)
    elif any(map(_RULED_TITLE.fullmatch, lines[max(above - 2, free) : above])):
        # A title in unknown words may say "forwarded", and then what follows is meant to be read.
        new = new._replace(forwarded=True)
    if found and above == free and not new.words_before and _banner(lines[free - 1], 0):
        found[-1] = found[-1]._replace(end=new.end)
    else:
        found.append(new)


def _banner(line: str, index: int) -> Introduction | None:
    title = line.strip(RULE + ":：").lower()
    if title in phrases.FORWARDED_MESSAGE:
        return Introduction(index, index + 1, forwarded=True)
    if title in phrases.ORIGINAL_MESSAGE and (line[0] in RULE or line == "原始邮件"):
        return Introduction(index, index + 1)
    return None


def _label(line: str) -> str:
    field = _FIELD.match(line)
    label = "".join(field[1].lower().split()) if field else ""
    return label if label in _LABELS else ""


def _header_block(lines: list[str], start: int) -> Introduction | None:
    """A run of "From:", "Sent:" and such fields that heads a mail."""
    first = _label(lines[start])
    # "To: be safe, wait" may be the last line of the new text, so few fields can open a block.
    from_first = first in phrases.FROM_LABELS
    date_first = first in phrases.DATE_LABELS and DATE.search(lines[start])
    if not (from_first or date_first or first == "subject"):
        return None
    labels, end = {first}, start + 1
    for index in range(end, len(lines)):
        label = _label(lines[index])
        if label in labels or index - end > 2:
            break
        if label:
            labels.add(label)
            end = index + 1
        elif not lines[index]:
            # Some apps put a blank line after each field.
            following = lines[index + 1] if index + 1 < len(lines) else ""
            if not from_first or not _label(following) or (len(labels) > 2 and lines[start + 1]):
                break
    text = " ".join(line[:_MAX_LINE] for line in lines[start:end])
    # Some apps run the fields together on one line.
    labels |= {word[:-1] for word in text.lower().split() if word.endswith(":")} & _LABELS
    has_sender = bool(labels & phrases.FROM_LABELS)
    has_date = bool(labels & phrases.DATE_LABELS and DATE.search(text))
    has_address = "@" in text
    if has_date:
        is_block = has_sender or (has_address and len(labels) > 1)
    else:
        is_block = has_sender and has_address and len(labels) > 2
    return Introduction(start, end) if is_block else None


def _attribution(lines: list[str], quoted: bytes, last: int, free: int) -> Introduction | None:
    """The attribution that ends on line `last`, however it was wrapped."""
    line = lines[last]
    if line != ":" and "@" not in line and not _WROTE.search(line):
        return None
    text = ""
    for start in range(last, max(free, last - _MAX_WRAPPED_LINES) - 1, -1):
        top = lines[start]
        if len(top) > _MAX_LINE or not (top or text.startswith("<")):
            break
        text = f"{top} {text}".strip() if text != ":" else f"{top}>:"
        starts_well = start == last or _ON_DATE.search(top) or _DATE_FIRST.match(top)
        if (starts_well or _cut_in_address(top)) and is_attribution(text):
            if start > free and not _ON_DATE.search(top) and _goes_on(lines[start - 1], top):
                start -= 1
            return Introduction(start, last + 1, _words_before(lines[start]))
    # Without a date or a verb, only the quote marks that follow make it certain.
    following = next((i for i in range(last + 1, min(last + 4, len(lines))) if lines[i]), last)
    is_likely = _DATE_AND_SENDER.fullmatch(line) or (ADDRESS.search(line) and _WROTE.search(line))
    if is_likely and quoted[following] > quoted[last]:
        return Introduction(last, last + 1)
    return None


def _cut_in_address(line: str) -> bool:
    return line.endswith("<") or (line.endswith(">") and "@" in line) or "> 于" in line


def _goes_on(above: str, line: str) -> bool:
    """Chinese attributions name the sender first, so the date alone is not their start."""
    return _cut_in_address(above) and bool(line.startswith("于") or ADDRESS.match(line))


def _words_before(line: str) -> str:
    opening = _ON_DATE.search(line)
    words = line[: opening.start()].rstrip(RULE) if opening else ""
    return "" if words.endswith((">", ">)")) else words
