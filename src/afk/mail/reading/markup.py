"""A text/html part as lines, laid out as a mail app shows it."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import unquote

lazy from lxml import etree  # 5 MB, which a daemon that has read no HTML can do without

from .images import LongImages
from .introductions import is_attribution
from .page import CITED, IMAGE, MAX_CHARACTERS, Page, Source
from .results import Unreadable

# A thread gains three or four levels with each reply.
MAX_DEPTH = 2000
# Marks and indents stop growing here, or a deep page would be quadratic in size.
_MAX_SHOWN_LEVELS = 8
MAX_IMAGES = 5000
MAX_TAG = 5_000_000  # bytes; lxml holds a tag or a comment whole, several times over
_TEXT_AT_ONCE = 1_000_000
_MAX_HINT = 10_000  # an attribute may hold a whole image

_CITATION = re.compile(r"""type=["']?cite|gmail_quote|isreplycontent|protonmail_quote""")
_SIGNATURE = re.compile(
    r"""\b(?:id|class|data-smartmail)="[^"]{0,80}(?:signature|editorsign)|_mailautosig"""
)
# iOS may put the whole reply in this one.
_APPLE_SIGNATURE = "applemailsignature"
_PREFORMATTED = re.compile(r"white-space:\s*+(?:pre|break-spaces)")
_HIDDEN = re.compile(r"display:\s*+none")
_TIGHT = re.compile(r"mso|margin(?:-top|-bottom)?:\s*+0")
_SPACES = re.compile(r"[ \t\n\f]{2,}|[\t\n\f]")

_UNSEEN = {"style", "script", "title"}
_PARAGRAPHS = {"p", "h1", "h2", "h3", "h4", "h5", "h6"}
_BLOCKS = _PARAGRAPHS | {
    *("div", "blockquote", "pre", "ul", "ol", "li", "table", "tr", "hr", "dt", "dd"),
    *("center", "article", "section", "header", "footer"),
}


class _Style(NamedTuple):
    """What an element hands down to its content."""

    marks: str = ""
    preformatted: bool = False
    hidden: bool = False
    signature: bool = False


def lay_out(html: Iterable[str], page: Page, show_hidden: bool = False) -> None:
    """Add the part's lines, links and images to the page. The HTML comes in pieces."""
    layout = _Layout(page, show_hidden)
    parser = etree.HTMLParser(target=layout, encoding="utf-8", huge_tree=True)
    parser.feed(b"")  # or it could not be closed
    for piece in layout.images.take_from(html):
        layout.make_room()
        data = piece.replace("</br>", "<br>").encode()  # as browsers take it
        layout.unparsed += len(data)
        parser.feed(data)
        if layout.unparsed > MAX_TAG:
            raise Unreadable("one of its HTML tags is too long")
    parser.close()


class _Layout:
    """lxml calls `start`, `data`, `end` and `close`, with every tag balanced."""

    def __init__(self, page: Page, show_hidden: bool) -> None:
        self.page = page
        self.show_hidden = show_hidden
        self.images = LongImages()
        self.style = _Style()
        self.pieces: list[str] = []
        self.last_words = ""
        self.last_unsigned_line = -1  # the last one with words outside of a signature
        self.is_in_apple_block = False  # the reply itself began in one
        self.bullet = ""
        self.link: tuple[str, int] | None = None  # its target, and where its label starts
        self.list_numbers: list[int | None] = []
        self.stack: list[tuple[_Style, bool]] = []  # outer style, blank line after
        self.source: list[str] = []  # the text since the last tag, which comes in bits
        self.unparsed = 0  # bytes given to lxml since it last found a tag or text

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.unparsed = 0
        self._write_source()
        if len(self.stack) >= MAX_DEPTH:
            raise Unreadable("its HTML is nested too deeply")
        hints = " ".join(
            f'{name}="{value[:_MAX_HINT]}"' for name, value in attributes.items()
        ).lower()
        spaced = tag in _PARAGRAPHS and not _TIGHT.search(hints) and not self.list_numbers
        if tag in _BLOCKS:
            self._end_block(spaced)
        self.stack.append((self.style, spaced))
        if tag in _UNSEEN:
            self.style = self.style._replace(hidden=True)
        elif hints or tag in ("pre", "blockquote"):
            self.style = self._style_within(tag, hints)
        self._open(tag, attributes)

    def data(self, text: str) -> None:
        self.unparsed = 0
        if self.style.hidden:
            return
        text = self.images.put_back(text)  # what looked like an image may be megabytes of text
        for at in range(0, len(text), _TEXT_AT_ONCE):
            if at:
                self.make_room()
            self.source.append(text[at : at + _TEXT_AT_ONCE])

    def end(self, tag: str) -> None:
        self._write_source()
        if tag in _BLOCKS:
            self._end_block()
        self.style, spaced = self.stack.pop()
        if spaced:
            self._end_block(blank_line=True)
        elif tag == "a":
            self._end_link()
        elif tag in ("ul", "ol"):
            self.list_numbers.pop()
        elif tag == "li":
            self.bullet = ""

    def close(self) -> None:
        self._write_source()
        self._end_block()

    def make_room(self) -> None:
        """Once the page is full, lets go of all that has been read, even within a line."""
        if not self.page.overflow:
            return
        self.page.links.clear()  # only those of the sent mail are used
        if self.page.fills_up(sum(map(len, self.pieces + self.source))):
            self._write_source()
            line = "".join(self.pieces).replace("\xa0", " ")
            if len(line) < MAX_CHARACTERS:
                self.page.spill()
            else:
                self.page.spill(line[:-1])
                self.pieces = [line[-1]]

    def _open(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "br":
            self._end_line()
        elif tag == "a":
            self.link = attributes.get("href", "").strip().replace("\n", ""), len(self.pieces)
        elif tag == "li":
            self.bullet = self._next_bullet()
        elif tag == "ul":
            self.list_numbers.append(None)
        elif tag == "ol":
            first = attributes.get("start", "")[:9]
            self.list_numbers.append(int(first) if first.isdecimal() else 1)
        elif tag in ("td", "th") and self.pieces:
            self.pieces.append("\t")
        elif tag == "img":
            self._embed(attributes.get("src", "").strip())
        elif "@" in tag:  # an address that the app did not escape
            self.data(f"<{tag}>")

    def _write_source(self) -> None:
        if not self.source:
            return
        source = "".join(self.source).replace("\r", "")
        self.source.clear()
        if self.style.preformatted:
            *whole_lines, source = source.split("\n")
            for line in whole_lines:
                self._write(line)
                self._end_line()
        else:
            if "--\n" in source and source.strip() == "--":  # no delimiter without a real space
                source = "--"
            elif "  " in source or not source.isprintable():
                source = _SPACES.sub(" ", source)
            if not self.pieces or self.pieces[-1][-1:] == " ":
                source = source.lstrip(" ")
        self._write(source)

    def _write(self, text: str) -> None:
        if text:
            self.pieces.append(text)
        if not self.style.signature and text.strip():
            self.last_unsigned_line = len(self.page.lines)

    def _end_line(self) -> None:
        line = "".join(self.pieces).replace("\xa0", " ")
        self.pieces.clear()
        if self.link:
            self.link = self.link[0], 0
        if line.strip():
            line = self.last_words = self.bullet + line
            self.bullet = ""
            if self.last_unsigned_line < len(self.page.lines):
                self.page.signature.add(len(self.page.lines))
        self.page.lines.append(self.style.marks + line)

    def _end_block(self, blank_line: bool = False) -> None:
        if self.pieces:
            self._end_line()
        if blank_line and self.page.lines and self.page.lines[-1].strip("\0 "):
            self.page.lines.append(self.style.marks)

    def _style_within(self, tag: str, hints: str) -> _Style:
        marks, preformatted, hidden, signature = self.style
        # A plain blockquote is only an indent: Foxmail puts the new text in one.
        if tag == "blockquote" and (_CITATION.search(hints) or is_attribution(self.last_words)):
            marks = (marks + CITED)[:_MAX_SHOWN_LEVELS]
        if "white-space" in hints:
            preformatted = bool(_PREFORMATTED.search(hints))
        if "sig" in hints and _SIGNATURE.search(hints):
            self.is_in_apple_block |= _APPLE_SIGNATURE in hints and self.last_unsigned_line < 0
            signature = not self.is_in_apple_block
        hidden = hidden or (not self.show_hidden and bool(_HIDDEN.search(hints)))
        return _Style(marks, preformatted or tag == "pre", hidden, signature)

    def _next_bullet(self) -> str:
        indent = "  " * min(len(self.list_numbers) - 1, _MAX_SHOWN_LEVELS)
        number = self.list_numbers[-1] if self.list_numbers else None
        if number is None:
            return f"{indent}- "
        self.list_numbers[-1] = number + 1
        return f"{indent}{number}. "

    def _end_link(self) -> None:
        """Show a target that the label does not, the way plain-text mail does."""
        if self.link is None:
            return
        (target, start), self.link = self.link, None
        self.page.links.append(target)
        label = "".join(self.pieces[start:]).strip()
        if not label:
            return
        if target.startswith("mailto:") and "?" in target:
            self.pieces.append(f"<{target.partition('?')[0]}?>")
        elif target.startswith(("http://", "https://")) and not _spells_out(label, target):
            self.pieces.append(f"<{target}>")

    def _embed(self, source: str) -> None:
        if not source.startswith(("cid:", "data:")):
            return
        if len(self.page.images) >= MAX_IMAGES:
            raise Unreadable("it has too many images")
        url, _, digits = source.partition(",") if source.startswith("data:") else (source, "", "")
        image = Source(unquote(url), unquote(self.images.put_back(digits)))
        self.page.images.append((image, None if self.style.signature else len(self.page.lines)))
        if not self.style.signature:
            self._write(IMAGE)


def _spells_out(label: str, target: str) -> bool:
    return "://" in label or target.partition("://")[2].rstrip("/") == label.rstrip("/")
