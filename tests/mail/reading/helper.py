"""Builds replies as mail apps write them."""

from email.message import EmailMessage

from afk.mail.reading import Reading, parse, read

SUBJECT = "Allow a command in shop? [omo:ses_0123456789abcdef.k3x9.Zm9vYmFyYmF6]"
ATTRIBUTION = "On Tue, Mar 3, 2026 at 9:15 AM afk <afk@example.com> wrote:"
HEADER_BLOCK = (
    "From: afk <afk@example.com>\nSent: Tuesday, March 3, 2026 9:15 AM\n"
    f"To: Kim <kim@example.com>\nSubject: {SUBJECT}"
)
SENT = """\
The cache needs **two choices** before I go on.

Which backend should hold it?

1. Redis
2. A table in the main database

Should `old_entries` be purged tonight?

Answer with a number, or yes
"""


def mail(body: str, subtype: str = "plain", **parameters: str) -> EmailMessage:
    message = EmailMessage()
    message["From"] = "Kim <kim@example.com>"
    message["To"] = "afk@example.com"
    message["Subject"] = f"Re: {SUBJECT}"
    message.set_content(body, subtype=subtype, params=parameters, cte="base64")
    return message


def reading(message: EmailMessage, sent: str = "") -> Reading:
    return read(parse(message.as_bytes()), sent)


def plain(body: str, sent: str = "", **parameters: str) -> Reading:
    return reading(mail(body, **parameters), sent)


def html(body: str, sent: str = "") -> Reading:
    return reading(mail(body, "html"), sent)


def marked(text: str) -> str:
    return "".join(f"> {line}\n" for line in text.splitlines())


def divs(text: str) -> str:
    escaped = text.replace("<", "&lt;").replace(">", "&gt;")
    return "".join(f"<div>{line or '<br>'}</div>" for line in escaped.splitlines())


def cite(content: str) -> str:
    return f'<blockquote type="cite">{content}</blockquote>'
