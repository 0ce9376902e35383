"""What reading a mail gives."""

from dataclasses import dataclass


class Unreadable(Exception):
    """The mail is refused. The message is a reason for a person."""


@dataclass(frozen=True)
class Attachment:
    name: str  # as the mail gave it: may be empty or hostile
    mime: str
    charset: str | None  # a Python codec name
    data: bytes


@dataclass(frozen=True)
class Reading:
    text: str  # an inline answer keeps the line that it answers, marked "> "
    own_words: str  # decides an approval: `text` without quoted lines and signature
    attachments: tuple[Attachment, ...]
    signature: str = ""  # what the app marked as one, and so is not in `own_words`
    has_overflowed: bool = False  # the text went there, and is not here
