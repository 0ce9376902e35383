"""The MIME tree: which parts are the body, and which are attached."""

from dataclasses import dataclass, field
from typing import Literal

from .decoding import bytes_of, charset_of, filename_of, header, is_blank, pieces_of
from .page import MAX_CHARACTERS
from .parts import Part
from .results import Attachment

_BODY_TYPES = ("text/plain", "text/html")
_SEALS = {
    "application/pkcs7-signature",
    "application/x-pkcs7-signature",
    "application/pgp-signature",
}


@dataclass
class Contents:
    bodies: list[Part] = field(default_factory=list)  # in reading order
    files: list[Part] = field(default_factory=list)


def contents_of(part: Part, preferred: str) -> Contents:
    """Sort the parts, taking the body of the `preferred` type where there is a choice."""
    if part.mime in _SEALS:
        return Contents()
    if _is_body(part):
        return Contents(bodies=[part])
    if not part.mime.startswith("multipart/"):
        return Contents(files=[part])
    children = [contents_of(child, preferred) for child in part.children]
    if part.mime == "multipart/alternative":
        return _choose(children, preferred)
    return Contents(
        [body for child in children for body in child.bodies],
        [file for child in children for file in child.files],
    )


def body_of(message: Part, subtype: Literal["plain", "html"]) -> str:
    """Of a very long one, only the start."""
    bodies = contents_of(message, subtype).bodies
    text = ""
    for number, body in enumerate(one for one in bodies if one.mime == f"text/{subtype}"):
        text += "\n" if number else ""
        for piece in pieces_of(body):
            text += piece
            if len(text) > MAX_CHARACTERS:
                return text
    return text


def attachment_of(part: Part) -> Attachment:
    data = bytes(bytes_of(part))
    return Attachment(filename_of(part), part.mime, charset_of(part), data)


def content_id(part: Part) -> str:
    return header(part, "content-id").strip("<>")


def _is_body(part: Part) -> bool:
    if part.mime.startswith("multipart/"):
        return not part.is_multipart()  # its boundary is missing, but its text is there
    return (
        part.mime in _BODY_TYPES
        and part.get_content_disposition() != "attachment"
        and not filename_of(part)
    )


def _choose(versions: list[Contents], preferred: str) -> Contents:
    def merit(version: Contents) -> tuple[bool, bool]:
        filled = [body for body in version.bodies if not is_blank(body)]
        return bool(filled), any(body.mime == f"text/{preferred}" for body in filled)

    best = max(reversed(versions), key=merit, default=Contents())
    return Contents(best.bodies, [file for version in versions for file in version.files])
