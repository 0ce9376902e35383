"""Signs that no person wrote a mail. Each function gives the sign that it found."""

import re

from afk.mail.headers import Headers
from afk.mail.reading import Part, body_of

BOUNCE_FIELDS = "FROM CONTENT-TYPE X-FAILED-RECIPIENTS"

_BOUNCE = {
    "From": r"(.*[<\s])?(mailer-daemon|postmaster)(@|>|$)",
    "Content-Type": r"multipart/report(?!.*disposition-notification)",
    "X-Failed-Recipients": "",
}
_RESPONDER = {
    "Auto-Submitted": r"(?!no\b)",
    "Return-Path": r"<\s*>$|$|[^@]*\+auto_",
    "Precedence": r"auto_reply|bulk|junk",
    "Content-Type": r"multipart/report",
    "X-Apple-Action": r"vacation",
    "X-QQ-AUTO-REPLY": r"(?!false)",
    "X-Autoreply": r"(?!no\b|false)",
    "X-Autorespond": "",
    "X-MS-Exchange-Inbox-Rules-Loop": "",
    "X-MS-Exchange-Generated-Message-Source": "",
}
_RESPONDER_SUBJECT = re.compile(
    r"[\[【]?(QQ邮箱)?自[动動][回答][复覆]"
    r"|(auto(matic)?[ -]?(reply|response)|out of (the )?office)\b",
    re.IGNORECASE,
)
_OUTLOOK_REACTION = re.compile(r"\s*\[[\w -]{1,20}\]\s.{1,200} reacted to your message:")
_OUTLOOK_REACTION_IMAGE = re.compile(r"""src=["']https://[^"'<>\s]{1,200}/assets/reaction/""")


def _first_sign(headers: Headers, signs: dict[str, str]) -> str | None:
    for name, pattern in signs.items():
        if name in headers and re.match(pattern, headers[name], re.IGNORECASE):
            return name
    return None


def bounce(headers: Headers) -> str | None:
    return _first_sign(headers, _BOUNCE)


def responder(headers: Headers) -> str | None:
    """An out-of-office reply or a read receipt."""
    return _first_sign(headers, _RESPONDER) or (
        "Subject" if _RESPONDER_SUBJECT.match(headers.subject) else None
    )


def reaction(message: Part) -> str | None:
    for part in message.walk():
        if part.get_content_type() == "text/vnd.google.email-reaction+json":
            return "Gmail"
        if part.get_content_disposition() == "reaction":
            return "RFC 9078"
    above_the_quote = re.split("divRplyFwdMsg|<blockquote", body_of(message, "html"), maxsplit=1)[0]
    opens_with_it = _OUTLOOK_REACTION.match(body_of(message, "plain"))
    return "Outlook" if opens_with_it or _OUTLOOK_REACTION_IMAGE.search(above_the_quote) else None
