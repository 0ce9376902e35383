"""A letter as the bytes of a mail."""

from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass
from email import policy
from email.message import EmailMessage
from email.utils import formatdate
from pathlib import Path

from afk.letter import Enclosure, Letter
from afk.mail import plain
from afk.mail.token import Token
lazy from afk.mail import html  # Markdown costs memory that an idle daemon need not hold

MARKER = "X-AFK-Mail"

POLICY = policy.SMTP.clone(cte_type="7bit")
WORD_BYTES = 39


@dataclass(frozen=True)
class Envelope:
    sender: str
    recipient: str
    subject: str  # one line, without the token
    token: Token
    follows: Token | None
    thread: str


def _subject(text: str, token: Token) -> str:
    """The token stays plain, and whole on a line of its own."""
    if text.isascii() and "=?" not in text:
        return f"{text}\r\n {token}"
    words = [b""]
    for character in map(str.encode, text):
        if len(words[-1] + character) > WORD_BYTES:
            words.append(b"")
        words[-1] += character
    return "\r\n ".join(
        [*(f"=?utf-8?b?{b64encode(word).decode()}?=" for word in words), str(token)]
    )


def _enclose(add: Callable[..., None], file: Enclosure, **more: str) -> None:
    data = Path(file.path).read_bytes() if file.path else file.text.encode()
    params = {"charset": "utf-8"} if file.mime.startswith("text/") else {}
    add(data, *file.mime.split("/"), filename=file.name, params=params, **more)


def compose(letter: Letter, envelope: Envelope, with_html: bool = True) -> bytes:
    token, follows = envelope.token, envelope.follows
    earlier = [envelope.thread, *([follows.message_id] if follows else [])]
    headers = {
        "From": f"afk <{envelope.sender}>",
        "To": envelope.recipient,
        "Subject": _subject(envelope.subject, token),
        "Date": formatdate((token.issued or 0) / 1000, localtime=True),
        "Message-ID": token.message_id,
        **({"In-Reply-To": follows.message_id} if follows else {}),
        "References": "\r\n ".join([*earlier, token.reference]),
        MARKER: str(token.n),
        "Auto-Submitted": "auto-generated",
        "X-Auto-Response-Suppress": "OOF, AutoReply, RN, NRN, DR",
        "X-MS-Reactions": "disallow",
    }
    body = EmailMessage(POLICY)
    body.set_content(plain.render(letter), cte="quoted-printable")
    if with_html:
        page = html.render(letter, envelope.sender, str(token))
        body.add_alternative(page, subtype="html", cte="quoted-printable")
        html_part = list(body.iter_parts())[-1]
        assert isinstance(html_part, EmailMessage)
        for number, image in enumerate(letter.enclosures):
            if image.is_image:
                name = f"<{html.image_id(number, str(token))}>"
                _enclose(html_part.add_related, image, cid=name, disposition="inline")
    for file in letter.enclosures:
        if not (with_html and file.is_image):
            _enclose(body.add_attachment, file)
    # By hand: `email` would encode and split the token, and decode a subject's `=?…?=`.
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return head.encode() + body.as_bytes()
