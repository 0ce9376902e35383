"""The routing token, `[omo:<sessionID>.<n>.<sig>]`, and the ids that carry it in a thread."""

import hmac
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
_IN_SUBJECT = re.compile(
    r"\[omo:(?P<session>ses_[A-Za-z0-9]+)(?:\.(?P<n>[0-9a-z]{1,12}))?\.(?P<sig>[0-9a-f]{32})\]"
)
_IN_ID = re.compile(r"<(?P<n>[0-9a-z]{1,12})\.(?P<sig>[0-9a-f]{32})(?:\.r)?@afk\.invalid>")


def base36(number: int) -> str:
    higher, digit = divmod(number, 36)
    return (base36(higher) if higher else "") + _DIGITS[digit]


@dataclass(frozen=True)
class Token:
    session_id: str
    n: str | None  # None in the original's form, which names no mail
    sig: str

    def __str__(self) -> str:
        return f"[omo:{'.'.join(filter(None, (self.session_id, self.n, self.sig)))}]"

    @property
    def issued(self) -> int | None:
        return int(self.n, 36) if self.n else None

    @property
    def message_id(self) -> str:
        return f"<{self.n}.{self.sig}@afk.invalid>"

    @property
    def reference(self) -> str:
        """Rides in References, which survives where a provider replaces the Message-ID."""
        return f"<{self.n}.{self.sig}.r@afk.invalid>"


def sign(secret: str, session_id: str, n: str | None) -> Token:
    signed = f"{session_id}.{n}" if n else session_id
    digest = hmac.new(secret.encode(), signed.encode(), "sha256").hexdigest()
    return Token(session_id, n, digest[:32])


def defuse(text: str) -> str:
    """Keeps an agent's words from passing for a token."""
    return text.replace("[omo:", "[omo ")


class Verifier:
    """Finds the last token in a text that this machine signed."""

    def __init__(self, secret: str, session_of: Callable[[str], str | None]) -> None:
        self._secret, self._session_of = secret, session_of

    def in_subject(self, subject: str) -> Token | None:
        # Mail apps fold long subjects anywhere, and a token holds no space.
        found = _IN_SUBJECT.finditer("".join(subject.split()))
        return self._last_valid(Token(m["session"], m["n"], m["sig"]) for m in found)

    def in_ids(self, header: str) -> Token | None:
        found = _IN_ID.finditer("".join(header.split()))
        return self._last_valid(
            Token(self._session_of(m["n"]) or "", m["n"], m["sig"]) for m in found
        )

    def _last_valid(self, tokens: Iterable[Token]) -> Token | None:
        for token in reversed(list(tokens)):
            if hmac.compare_digest(token.sig, sign(self._secret, token.session_id, token.n).sig):
                return token
        return None
