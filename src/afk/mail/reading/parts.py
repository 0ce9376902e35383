"""Splits a mail into its MIME parts without copying their bodies.

The standard parser makes a string of each line, which can take twenty times the mail's size.
"""

import re
from collections.abc import Iterator
from email.message import Message
from email.parser import BytesHeaderParser
from functools import cached_property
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
_AFTER_BOUNDARY = re.compile(rb"(?P<closes>--)?[ \t]*+(?P<more>[^\r\n]*+)%b" % _LINE_END)


class Part(Message):
    """A multipart has children. Any other part has a body, still in its transfer encoding."""

    body = memoryview(b"")

    def set_raw(self, name: str, value: str) -> None:
        if len(value) > MAX_CONTENT_HEADER and name.lower().startswith("content-"):
            raise Unreadable("one of its MIME headers is too long")
        super().set_raw(name, value)

    @cached_property
    def mime(self) -> str:
        """Its type and subtype."""
        return self.get_content_type()

    @property
    def children(self) -> list[Part]:
        parts = self.get_payload() if self.is_multipart() else []
        return [part for part in parts if isinstance(part, Part)]


def parse(raw: bytes | mmap) -> Part:
    try:
        return _Splitter(raw).part(0, len(raw), depth=0)
    except (TypeError, ValueError) as error:  # a boundary in broken RFC 2231 form
        raise Unreadable("its MIME headers are malformed") from error


class _Splitter:
    def __init__(self, raw: bytes | mmap) -> None:
        self._raw = raw
        self._parts = self._header_bytes = 0

    def part(self, start: int, end: int, depth: int) -> Part:
        head = _HEAD.match(self._raw, start, end)
        body_start = head.end() if head else start
        self._count(depth, body_start - start)
        part = BytesHeaderParser(Part).parsebytes(self._raw[start:body_start])
        assert isinstance(part, Part)
        part.body = memoryview(self._raw)[body_start:end]
        if part.get_content_maintype() == "multipart" and (boundary := part.get_boundary()):
            pieces = self._between(
                f"--{boundary}".encode(errors="surrogateescape"), body_start, end
            )
            if children := [self.part(*piece, depth + 1) for piece in pieces]:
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

    def _between(self, boundary: bytes, start: int, end: int) -> Iterator[tuple[int, int]]:
        raw, at, opened = self._raw, start, None
        while (found := raw.find(boundary, at, end)) >= 0:
            rest = _AFTER_BOUNDARY.match(raw, found + len(boundary), end)
            assert rest
            at, opens_a_line = rest.end(), found == start or raw[found - 1] in b"\r\n"
            if rest.end("more") > rest.start("more") or not opens_a_line:
                continue
            if opened is not None and opened < found:
                yield self._without_line_end(opened, found)
            if rest["closes"]:
                return
            opened = at
        if opened is not None:
            yield self._without_line_end(opened, end)

    def _without_line_end(self, start: int, end: int) -> tuple[int, int]:
        """The last one belongs to the boundary."""
        last = self._raw[max(start, end - 2) : end]
        return start, end - len(last) + len(last.removesuffix(b"\n").removesuffix(b"\r"))
