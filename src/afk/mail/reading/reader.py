"""Putting a mail's new text and attachments together."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple, TextIO

from .author import Author
from .decoding import UNDECODED, from_base64, header, parameter, pieces_of
from .markup import lay_out
from .mime import attachment_of, content_id, contents_of
from .page import CITED, IMAGE, SIGNATURE_DELIMITER, Page, Source
from .parts import Part
from .plain import add_plain
from .quotes import ANSWERED, CITATION, INTRODUCTION, NEW, QUOTED, Separation
from .results import Attachment, Reading, Unreadable
from .sent import SentMail
from .signatures import delimiter_in, tagline_start

_SHOWN_RUN = re.compile(b"[%c%c%c][%c%c]*" % (NEW, CITATION, ANSWERED, NEW, CITATION))
_DATA_URL = re.compile(r"data:(image/[\w.+-]+);base64")
_MAX_HEADER = 2000


class _Passage(NamedTuple):
    """Lines of new text between two quoted ones."""

    start: int
    signature: int
    end: int


def read(
    message: Part,
    sent: str = "",
    sent_html: Callable[[], str] | None = None,
    overflow: TextIO | None = None,
) -> Reading:
    """`sent` and `sent_html` are the two parts of the mail that is being answered, if known.

    A very long text is written to the `overflow`, if there is one, with its quotes and all.
    """
    # HTML marks its quotes and is not hard-wrapped, but some apps leave it blank.
    for preferred in ("html", "plain"):
        contents = contents_of(message, preferred)
        page = _page_of(contents.bodies, message, overflow)
        if page.images or page.has_overflowed or any(map(str.strip, page.lines)):
            break
    if page.has_overflowed_undecoded:
        raise Unreadable(_why_undecoded(contents.bodies))
    if page.has_overflowed:
        unsigned = {line for _, line in page.images if line is not None}
        return Reading(
            "", "", tuple(_attachments(contents.files, page, unsigned)), has_overflowed=True
        )
    author = Author(*(header(message, name)[:_MAX_HEADER] for name in ("from", "to", "subject")))
    separation = Separation(page, SentMail(sent, sent_html) if sent.strip() else None, author)
    passages = _passages(separation)
    text = _tidy(list(_shown_lines(separation, passages)))
    own, signature = _own_and_signature(separation, passages)
    lines, roles = separation.lines, separation.roles
    own_words = _tidy([lines[index] for index in own if roles[index] != CITATION])
    signed = _tidy([lines[index] for index in signature if lines[index] != SIGNATURE_DELIMITER])
    if UNDECODED in own_words or UNDECODED in signed:
        raise Unreadable(_why_undecoded(contents.bodies))
    attachments = tuple(_attachments(contents.files, page, set(own)))
    text = text.replace(UNDECODED, "\ufffd")
    return Reading(text, own_words, attachments, signed)


def _why_undecoded(bodies: list[Part]) -> str:
    damaged = (body for body in bodies for piece in pieces_of(body) if UNDECODED in piece)
    body = next(damaged, bodies[0])
    label = re.sub(r"[^\w.:-]", "", parameter(body, "charset"), flags=re.A)[:40]
    return f"its text is damaged, or does not decode as {label or 'UTF-8'}"


def _own_and_signature(
    separation: Separation, passages: list[_Passage]
) -> tuple[list[int], list[int]]:
    own: list[int] = []
    signature: list[int] = []
    marked = separation.page.signature
    for start, delimiter, end in passages:
        is_delimited = delimiter < end
        words_end = tagline_start(separation.bare, start, delimiter) if is_delimited else end
        own += [index for index in range(start, words_end) if index not in marked]
        signature += [index for index in range(start, words_end) if index in marked]
        signature += range(delimiter, end)
    return own, signature


def _page_of(bodies: list[Part], mail: Part, overflow: TextIO | None) -> Page:
    page = Page(overflow=overflow)
    for body in bodies:
        page.part_starts.append(len(page.lines))
        if body.mime == "text/html":
            lay_out(pieces_of(body), page)
        else:
            add_plain(body, mail, page)
        if page.fills_up():
            page.spill()
    return page


def _passages(separation: Separation) -> list[_Passage]:
    bare = separation.bare
    runs = [run.span() for run in _SHOWN_RUN.finditer(separation.roles)]
    runs = [(start, end) for start, end in runs if any(bare[start:end])]
    passages = []
    for number, (start, end) in enumerate(runs):
        # An app puts its tagline just above the quote, or at the very end.
        if number in (0, len(runs) - 1):
            end = tagline_start(bare, start, end)
        if any(bare[start:end]):
            passages.append(_Passage(start, delimiter_in(separation.lines, start, end), end))
    return passages


def _shown_lines(separation: Separation, passages: list[_Passage]) -> Iterator[str]:
    lines, bare, roles = separation.lines, separation.bare, separation.roles
    last_quoted = next(
        (i for i in reversed(range(len(roles))) if roles[i] == QUOTED and bare[i]), 0
    )
    # Text below the whole quote answers all of it, not its last line.
    answers_last_line = separation.is_trimmed
    for start, signature, end in passages:
        has_words = any(bare[start:signature])
        question = separation.questions.get(start, "")
        if not question and has_words and (start < last_quoted or answers_last_line):
            question = _line_above(separation, start)
        yield ""
        if question:
            answers_last_line = answers_last_line or not separation.sent
            yield f"> {question}"
        while not bare[start]:
            start += 1
        while not bare[end - 1]:
            end -= 1
        yield from lines[start:end]


def _line_above(separation: Separation, start: int) -> str:
    for index in reversed(range(start)):
        if separation.roles[index] == INTRODUCTION or separation.bare[index]:
            return separation.bare[index] if separation.roles[index] == QUOTED else ""
    return ""


def _tidy(lines: list[str]) -> str:
    text = "\n".join(map(str.rstrip, lines)).replace(CITED, "> ")
    text = text.replace(IMAGE, "").replace("\ufeff", "").rstrip().rstrip("\u200b")
    # The first line keeps its indentation only where later lines can line up with it.
    first_word = len(text) - len(text.lstrip().lstrip("\u200b"))
    line_start = text.rfind("\n", 0, first_word) + 1
    indent = text[line_start:first_word]
    lines_up = (len(indent) > 1 or indent == "\t") and f"\n{indent}" in text[first_word:]
    return text[line_start if lines_up else first_word :]


def _attachments(files: list[Part], page: Page, own: set[int]) -> Iterator[Attachment]:
    wanted: dict[Source, bool] = {}
    for source, line in page.images:
        wanted[source] = wanted.get(source, False) or line in own
    for file in files:
        if wanted.get(Source(f"cid:{content_id(file)}"), True):
            yield attachment_of(file)
    for source, is_wanted in wanted.items():
        if is_wanted and (image := _DATA_URL.fullmatch(source.url)):
            data = from_base64(source.digits)
            if data is not None:
                yield Attachment("", image[1].lower(), None, data)
