"""A letter as the bytes of a mail."""

from base64 import b64encode
from dataclasses import dataclass
from email import policy
from email.message import EmailMessage
from email.utils import formatdate

from afk.letter import Letter
from afk.mail import plain
from afk.mail.token import Token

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
        from afk.mail import html  # Markdown costs memory that an idle daemon need not hold

        page = html.render(letter, envelope.sender, str(token))
        body.add_alternative(page, subtype="html", cte="quoted-printable")
    for file in letter.enclosures:
        body.add_attachment(
            file.text.encode(), "text", "plain", filename=file.name, params={"charset": "utf-8"}
        )
    # By hand: Python 3.11 and 3.12 garble mixed Chinese subjects and long ids as they fold them.
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return head.encode() + body.as_bytes()
