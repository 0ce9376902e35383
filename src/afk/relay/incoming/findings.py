"""All that the rules need to know of a mail's body."""

from dataclasses import dataclass
from hashlib import sha256
from mmap import mmap
from typing import TextIO

from afk.letter import Letter
from afk.mail import automatic, plain, reading
from afk.mail.reading import Reading
from afk.protocol import File
lazy from afk.mail import html  # as in `compose`

_NOTHING = Reading("", "", ())


@dataclass(frozen=True)
class Answered:
    """The mail of afk's that a reply may quote."""

    letter: Letter
    sender: str
    token: str

    def html(self) -> str:
        try:
            return html.render(self.letter, self.sender, self.token)
        except Exception:
            return ""  # then it went as plain text, and a reply to it must still be read


@dataclass(frozen=True)
class Findings:
    reading: Reading = _NOTHING
    unreadable: str | None = None
    reaction: str | None = None
    digest: str = ""  # the same for the same text and attachments
    # Only from the helper, which saves the attachments and a long text itself.
    files: list[File] | None = None
    is_cut: bool = False


def find(raw: bytes | mmap, answered: Answered | None, overflow: TextIO | None = None) -> Findings:
    sent, sent_html = (plain.render(answered.letter), answered.html) if answered else ("", None)
    try:
        message = reading.parse(raw)
        found = reading.read(message, sent, sent_html, overflow)
    except reading.Unreadable as error:
        return Findings(unreadable=str(error))
    digest = sha256()
    for data in (found.text.encode(errors="replace"), *(one.data for one in found.attachments)):
        digest.update(sha256(data).digest())
    return Findings(found, None, automatic.reaction(message), digest.hexdigest()[:24])
