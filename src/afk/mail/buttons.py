"""The link of a button."""

from urllib.parse import quote

SUBJECT = "Re: afk"  # and then the token


def link(reply_to: str, token: str, answer: str) -> str:
    """No text of the agent's or the project's: some apps decode a link before they split it."""
    subject = quote(f"{SUBJECT} {token}", safe="")
    body = f"&body={quote(answer, safe='')}" if answer else ""
    return f"mailto:{quote(reply_to, safe='@')}?subject={subject}{body}"
