"""The MIME tree: which parts are the body, and which are attached."""

from dataclasses import dataclass, field
from email.errors import MessageError
from email.generator import BytesGenerator
from email.message import Message
from email.parser import BytesFeedParser
from io import BytesIO
from typing import Literal

from .decoding import bytes_of, charset_of, filename_of, header, text_of
from .results import Attachment, Unreadable

# The parser tests each line against the boundary of every level around it.
MAX_DEPTH = 20
MAX_PARTS = 1000
# The standard library splits a header's parameters in quadratic time.
MAX_CONTENT_HEADER = 8000

_CHUNK = 1 << 20
_BODY_TYPES = ("text/plain", "text/html")
_SEALS = {
    "application/pkcs7-signature",
    "application/x-pkcs7-signature",
    "application/pgp-signature",
}


class _BoundedPart(Message):
    """Stops the parser at the first part that is over a limit."""

    def __init__(self) -> None:
        super().__init__()
        self._depth = 0
        self._all_parts: list[None] = []

    def attach(self, payload: Message | str) -> None:
        if isinstance(payload, _BoundedPart):
            payload._depth = self._depth + 1
            payload._all_parts = self._all_parts
        self._all_parts.append(None)
        if self._depth >= MAX_DEPTH:
            raise Unreadable("its MIME parts are nested too deeply")
        if len(self._all_parts) > MAX_PARTS:
            raise Unreadable("it has too many MIME parts")
        super().attach(payload)

    def set_raw(self, name: str, value: str) -> None:
        if len(value) > MAX_CONTENT_HEADER and name.lower().startswith("content-"):
            raise Unreadable("one of its MIME headers is too long")
        super().set_raw(name, value)


def parse(raw: bytes) -> Message:
    parser = BytesFeedParser(_BoundedPart)
    try:
        for start in range(
            0, len(raw), _CHUNK
        ):  # parsed whole, it is buffered at four times its size
            parser.feed(raw[start : start + _CHUNK])
        return parser.close()
    except (TypeError, ValueError) as error:  # a boundary in broken RFC 2231 form
        raise Unreadable("its MIME headers are malformed") from error


@dataclass
class Contents:
    bodies: list[Message] = field(default_factory=list)  # in reading order
    files: list[Message] = field(default_factory=list)


def contents_of(part: Message, preferred: str) -> Contents:
    """Sort the parts, taking the body of the `preferred` type where there is a choice."""
    if part.get_content_type() in _SEALS:
        return Contents()
    if _is_body(part):
        return Contents(bodies=[part])
    if part.get_content_maintype() != "multipart":
        return Contents(files=[part])
    children = [contents_of(child, preferred) for child in _children(part)]
    if part.get_content_subtype() == "alternative":
        return _choose(children, preferred)
    return Contents(
        [body for child in children for body in child.bodies],
        [file for child in children for file in child.files],
    )


def body_of(message: Message, subtype: Literal["plain", "html"]) -> str:
    bodies = contents_of(message, subtype).bodies
    return "\n".join(text_of(body) for body in bodies if body.get_content_subtype() == subtype)


def attachment_of(part: Message) -> Attachment:
    data = b"".join(map(_flatten, _children(part))) if part.is_multipart() else bytes_of(part)
    return Attachment(filename_of(part), part.get_content_type(), charset_of(part), data)


def content_id(part: Message) -> str:
    return header(part, "content-id").strip("<>")


def _is_body(part: Message) -> bool:
    if part.get_content_maintype() == "multipart":
        return not part.is_multipart()  # its boundary is missing, but its text is there
    return (
        part.get_content_type() in _BODY_TYPES
        and part.get_content_disposition() != "attachment"
        and not filename_of(part)
    )


def _children(part: Message) -> list[Message]:
    return [child for child in part.get_payload() if isinstance(child, Message)]


def _choose(versions: list[Contents], preferred: str) -> Contents:
    def merit(version: Contents) -> tuple[bool, bool]:
        filled = [body for body in version.bodies if bytes_of(body).strip()]
        return bool(filled), any(body.get_content_subtype() == preferred for body in filled)

    best = max(reversed(versions), key=merit, default=Contents())
    return Contents(best.bodies, [file for version in versions for file in version.files])


def _flatten(message: Message) -> bytes:
    out = BytesIO()
    # Long headers stay as they came: folding them again can fail.
    policy = message.policy.clone(max_line_length=None)
    try:
        BytesGenerator(out, mangle_from_=False, policy=policy).flatten(message)
    except (MessageError, UnicodeError):
        return "\n".join(map(text_of, message.walk())).encode()
    return out.getvalue()
