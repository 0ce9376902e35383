"""A text/html part as lines, laid out as a mail app shows it."""

import re
from typing import NamedTuple

from .decoding import unescape
from .introductions import is_attribution
from .page import CITED, IMAGE, Page
from .results import Unreadable

# A thread gains three or four levels with each reply.
MAX_DEPTH = 2000
# Marks and indents stop growing here, or a deep page would be quadratic in size.
_MAX_SHOWN_LEVELS = 8

# html.parser is several times slower, and quadratic on unclosed tags. Here whatever starts
# to match also ends, if only at the end of the text, so nothing is scanned twice.
_TOKEN = re.compile(
    r"""((?:[^<]++|<(?![a-z!?]|/[a-z])|<[\w.+-]{1,64}+@)++)
      | <!--.*?(?:-->|\Z) | <[!?][^>]*+>?
      | <(?P<unseen>style|script|title)\b.*?(?:</(?P=unseen)\s*+>|\Z)
      | <(/?[a-z][^\s/>]*+)((?:[^>=]++|=\s*+"[^"]*+"|=\s*+'[^']*+'|=)*+)(>?)""",
    re.I | re.S | re.X,
)
_SOURCE = re.compile(r"""\b(?:href|src)\s*+=\s*+(?:"([^"]*+)|'([^']*+)|(\S++))""", re.I)
_FIRST_NUMBER = re.compile(r"""\bstart=["']?(\d{1,9})""")
_CITATION = re.compile(r"""type=["']?cite|gmail_quote|isreplycontent|protonmail_quote""")
_SIGNATURE = re.compile(r"""\b(?:id|class)=["']?[^"'=]{0,80}(?<!applemail)signature""")
_PREFORMATTED = re.compile(r"white-space:\s*+(?:pre|break-spaces)")
_HIDDEN = re.compile(r"display:\s*+none")
_TIGHT = re.compile(r"mso|margin(?:-top|-bottom)?:\s*+0")
_SPACES = re.compile(r"[ \t\n\f]{2,}|[\t\n\f]")

_INLINE = {"span", "a", "code"}
_PARAGRAPHS = {"p", "h1", "h2", "h3", "h4", "h5", "h6"}
_CONTAINERS = {"div", "blockquote", "pre", "ul", "ol", "li"} | _PARAGRAPHS | _INLINE
_BREAKS = {"table", "tr", "hr", "dt", "dd", "center", "article", "section", "header", "footer"}


class _Style(NamedTuple):
    """What an element hands down to its content."""

    marks: str = ""
    preformatted: bool = False
    hidden: bool = False
    signature: bool = False


def lay_out(html: str, page: Page) -> None:
    """Add the part's lines and images to the page."""
    layout = _Layout(page)
    for text, _, tag, attributes, closed in _TOKEN.findall(html):
        if text:
            layout.write(text)
        elif closed:
            tag = tag.lower()
            if tag == "br":
                layout.end_line()
            elif tag[0] == "/":
                layout.close(tag[1:])
            else:
                layout.open(tag, attributes)
        elif tag:
            layout.write(f"<{tag}{attributes}")
    layout.end_block()


class _Layout:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.style = _Style()
        self.pieces: list[str] = []
        self.last_words = ""
        self.bullet = ""
        self.link: tuple[str, int] | None = None  # its target, and where its label starts
        self.list_numbers: list[int | None] = []
        self.stack: list[tuple[str, _Style, bool]] = []  # tag, outer style, blank line after
        self.open_count = dict.fromkeys(_CONTAINERS, 0)

    def write(self, source: str) -> None:
        if self.style.hidden:
            return
        if self.style.preformatted:
            *whole_lines, source = source.split("\n")
            for line in whole_lines:
                self.pieces.append(line)
                self.end_line()
        else:
            if "--\n" in source and source.strip() == "--":  # no delimiter without a real space
                source = "--"
            elif "  " in source or not source.isprintable():
                source = _SPACES.sub(" ", source)
            if not self.pieces or self.pieces[-1][-1:] == " ":
                source = source.lstrip(" ")
        if source:
            self.pieces.append(source)

    def end_line(self) -> None:
        line = "".join(self.pieces)
        self.pieces.clear()
        if self.link:
            self.link = self.link[0], 0
        if "&" in line:
            line = unescape(line).replace("\n", " ")
        line = line.replace("\xa0", " ")
        if line.strip():
            line = self.last_words = self.bullet + line
            self.bullet = ""
        self.page.lines.append(self.style.marks + line)

    def end_block(self, blank_line: bool = False) -> None:
        if self.pieces:
            self.end_line()
        if blank_line and self.page.lines and self.page.lines[-1].strip("\0 "):
            self.page.lines.append(self.style.marks)

    def open(self, tag: str, attributes: str) -> None:
        if tag in _CONTAINERS:
            self._open_container(tag, attributes)
        elif tag in _BREAKS:
            self.end_block()
        elif tag in ("td", "th") and self.pieces:
            self.pieces.append("\t")
        elif tag == "img":
            self._embed(_source_in(attributes))

    def close(self, tag: str) -> None:
        if tag in _BREAKS:
            self.end_block()
        elif tag in _INLINE:
            if tag == "a":
                self._end_link()
            if self.stack and self.stack[-1][0] == tag:
                self._pop()
        elif self.open_count.get(tag):
            if self.pieces:
                self.end_line()
            while self._pop() != tag:
                pass

    def _open_container(self, tag: str, attributes: str) -> None:
        if tag in ("p", "li") and self.stack and self.stack[-1][0] == tag:
            # Their end tags are optional.
            _, outer_style, spaced = self.stack[-1]
            self.end_block(spaced)
            if not attributes and outer_style is self.style:  # it can stand in for this one
                self.bullet = self._next_bullet() if tag == "li" else self.bullet
                return
            self._pop()
        hints = attributes.lower()
        spaced = tag in _PARAGRAPHS and not _TIGHT.search(hints) and not self.list_numbers
        if (self.pieces or spaced) and tag not in _INLINE:
            self.end_block(spaced)
        if len(self.stack) >= MAX_DEPTH:
            raise Unreadable("its HTML is nested too deeply")
        self.stack.append((tag, self.style, spaced))
        self.open_count[tag] += 1
        if hints or tag in ("pre", "blockquote"):
            self.style = self._style_within(tag, hints)
        if tag == "a":
            self.link = _source_in(attributes), len(self.pieces)
        elif tag == "li":
            self.bullet = self._next_bullet()
        elif tag == "ul":
            self.list_numbers.append(None)
        elif tag == "ol":
            first = _FIRST_NUMBER.search(hints)
            self.list_numbers.append(int(first[1]) if first else 1)

    def _pop(self) -> str:
        tag, self.style, spaced = self.stack.pop()
        self.open_count[tag] -= 1
        if spaced:
            self.end_block(blank_line=True)
        elif tag in ("ul", "ol"):
            self.list_numbers.pop()
        elif tag == "li":
            self.bullet = ""
        return tag

    def _style_within(self, tag: str, hints: str) -> _Style:
        marks, preformatted, hidden, signature = self.style
        # A plain blockquote is only an indent: Foxmail puts the new text in one.
        if tag == "blockquote" and (_CITATION.search(hints) or is_attribution(self.last_words)):
            marks = (marks + CITED)[:_MAX_SHOWN_LEVELS]
        if "white-space" in hints:
            preformatted = bool(_PREFORMATTED.search(hints))
        return _Style(
            marks,
            preformatted or tag == "pre",
            hidden or bool(_HIDDEN.search(hints)),
            signature or ("signature" in hints and bool(_SIGNATURE.search(hints))),
        )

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
        self.page.images.append((source, None if self.style.signature else len(self.page.lines)))
        if not self.style.signature:
            self.pieces.append(IMAGE)


def _source_in(attributes: str) -> str:
    found = _SOURCE.search(attributes)
    return "".join(found.groups("")).strip() if found else ""


def _spells_out(label: str, target: str) -> bool:
    return "://" in label or target.partition("://")[2].rstrip("/") == label.rstrip("/")
