"""Splits a mail into its MIME parts without copying their bodies.

The standard parser makes a string of each line, which can take twenty times the mail's size.
"""

import re
from collections.abc import Iterator
from email.message import Message
from email.parser import BytesHeaderParser
from mmap import mmap

from afk.mail.limits import START_BYTES

from .results import Unreadable

# Each level searches all that it holds for its boundary.
MAX_DEPTH = 20
MAX_PARTS = 1000
MAX_HEADERS = 1_000_000  # bytes, of all parts together
# The standard library splits a header's parameters in quadratic time.
MAX_CONTENT_HEADER = 8000

_LINE_END = rb"(?:\r\n|\r|\n|\Z)"
# As for the standard parser, the body begins at the first line that cannot be a header.
_HEAD = re.compile(rb"(?:(?:From |[!-9;-~]*+:|[ \t])[^\r\n]*+%b)*+%b?" % (_LINE_END, _LINE_END))


class Part(Message):
    """A multipart has children. Any other part has a body, still in its transfer encoding."""

    body = memoryview(b"")

    def set_raw(self, name: str, value: str) -> None:
        if len(value) > MAX_CONTENT_HEADER and name.lower().startswith("content-"):
            raise Unreadable("one of its MIME headers is too long")
        super().set_raw(name, value)

    @property
    def children(self) -> list["Part"]:
        parts = self.get_payload() if self.is_multipart() else []
        return [part for part in parts if isinstance(part, Part)]


def parse(raw: bytes | mmap) -> Part:
    try:
        return _Splitter().part(memoryview(raw), depth=0)
    except (TypeError, ValueError) as error:  # a boundary in broken RFC 2231 form
        raise Unreadable("its MIME headers are malformed") from error


class _Splitter:
    def __init__(self) -> None:
        self._parts = self._header_bytes = 0

    def part(self, raw: memoryview, depth: int) -> Part:
        head = _HEAD.match(raw)
        body_start = head.end() if head else 0
        self._count(depth, body_start)
        part = BytesHeaderParser(Part).parsebytes(bytes(raw[:body_start]))
        assert isinstance(part, Part)
        part.body = raw[body_start:]
        if part.get_content_maintype() == "multipart" and (boundary := part.get_boundary()):
            pieces = _between(boundary.encode("utf-8", "surrogateescape"), part.body)
            if children := [self.part(piece, depth + 1) for piece in pieces]:
                part.set_payload([*children])
            for child in children if part.get_content_subtype() == "digest" else ():
                child.set_default_type("message/rfc822")
        return part

    def _count(self, depth: int, header_bytes: int) -> None:
        self._parts += depth > 0
        self._header_bytes += header_bytes
        if depth > MAX_DEPTH:
            raise Unreadable("its MIME parts are nested too deeply")
        if self._parts > MAX_PARTS:
            raise Unreadable("it has too many MIME parts")
        # The gates see only a mail's start, and must have seen all of its own headers.
        if self._header_bytes > (MAX_HEADERS if depth else START_BYTES):
            raise Unreadable("its headers are too long")


def _between(boundary: bytes, body: memoryview) -> Iterator[memoryview]:
    start = None
    for line in re.finditer(rb"--%b(--)?[ \t]*+%b" % (re.escape(boundary), _LINE_END), body):
        if line.start() and body[line.start() - 1] not in b"\r\n":
            continue
        if start is not None and start < line.start():
            yield _without_line_end(body[start : line.start()])
        if line[1]:
            return
        start = line.end()
    if start is not None:
        yield _without_line_end(body[start:])


def _without_line_end(piece: memoryview) -> memoryview:
    """The last one belongs to the boundary."""
    end = bytes(piece[-2:])
    return piece[: len(piece) - len(end) + len(end.removesuffix(b"\n").removesuffix(b"\r"))]
