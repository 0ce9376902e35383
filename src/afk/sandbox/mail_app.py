"""Writes replies the way a mail app does."""

import uuid
from email import policy
from email.message import EmailMessage
from email.utils import formatdate

from afk.sandbox.smtp import text_of


def new_mail(subject: str, text: str, sender: str, **headers: str | None) -> EmailMessage:
    """Write `-` as `_` in a header's name. None leaves the header out."""
    mail = EmailMessage(policy.SMTP.clone(max_line_length=998))
    usual = {"From": sender, "Subject": subject, "Date": formatdate()}
    usual["Message-ID"] = f"<{uuid.uuid4().hex}@example.test>"
    for name, value in (usual | {k.replace("_", "-"): v for k, v in headers.items()}).items():
        if value is not None:
            mail[name] = value
    mail.set_content(text)
    return mail


def reply_to(mail: EmailMessage, text: str, **headers: str | None) -> EmailMessage:
    quoted = "".join(f"> {line}\n" for line in text_of(mail).splitlines())
    body = f"{text}\n\nOn {mail['Date']}, {mail['From']} wrote:\n{quoted}"
    threading: dict[str, str | None] = {
        "To": mail["From"],
        "In_Reply_To": mail["Message-ID"],
        "References": f"{mail['References']} {mail['Message-ID']}",
    }
    return new_mail(f"Re: {mail['Subject']}", body, mail["To"], **threading | headers)
