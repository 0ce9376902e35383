"""Keys and passwords, masked in what is about to be mailed.

The user approves commands by what a mail shows. So in a mail that asks, a mask never covers a
space, a slash, a sign that a shell acts on, or plain words, unless those are in one of afk's own
secrets.

Each pattern takes a whole run and leaves the judging to a function, so no text is read twice.
"""

import json
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pydantic import BaseModel

from afk.letter import Enclosure, Letter
from afk.messages import Messages
from afk.store import files

MASK = "•••"
SHOWN = 4  # characters at the start of a key, to tell which one it is
SHORTEST_KEY = 16
SHORTEST_PIECE = 12  # between two slashes; a shorter one may be a program's name
KEY_LINE = 40  # each line of a private key but the last is longer
PORTION = 2000  # characters
LONGEST_OPENING = 50  # of what tells a key, as its prefix or name does
NOT_WORDING = {"kind", "link", "answer", "stands_for", "session_id", "path", "mime"}

_START = r"(?:(?<![\w$])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
_PREFIXED = re.compile(
    _START + r"(?:(?:sk-(?:ant-|proj-)?|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_"
    r"|gl(?:pat|rt|dt)-|xox[abeprs]-|xapp-|AIza|GOCSPX-|npm_|pypi-|hf_|gsk_|xai-|pplx-|r8_"
    r"|do[opr]_v1_|shp(?:at|ss)_|dckr_pat_|lin_api_|sbp_|tskey-|AGE-SECRET-KEY-)(?P<plain>[\w-]++)"
    r"|(?:AKIA|ASIA|LTAI|AKID)(?P<cloud>[A-Za-z0-9]++)"
    r"|(?:eyJ|ya29\.|SG\.|hvs\.)(?P<dotted>[\w-]++(?:\.[\w-]++)*+))",
    re.ASCII,
)
_NAMED = re.compile(
    r"(?:bearer |authorization[\"']?: ?[\"']?(?:basic|token) "
    r"|(?:api[_-]?key|(?:secret_?access|account)_?key|client_?secret|(?:access|auth|private)[_-]?token)"
    r"[\"']?(?: = |=|: ?)[\"']?)(?P<key>[\w+/.-]++)",
    re.ASCII | re.IGNORECASE,
)
_LOGIN = r"://[\w.%+@-]*+:"
# Only the password's start, if it has a sign in it: what follows may be a command.
_UP_TO_A_SIGN = r"[\w.%+=~!^,:@-]+(?=@)|[\w.%+=~!^,:-]++(?=[^\s/@…]*+[@…])"
_PORT_AND_MORE = r"\d{1,5}+[\"'?,)]"
_WITH_SIGNS = rf"(?!{_PORT_AND_MORE})(?:[^\s/…\"]+(?=@)|[^\s/@…]++(?=…))"
_IN_URL = re.compile(rf"{_LOGIN}(?P<key>{_UP_TO_A_SIGN})")
_WHOLE_IN_URL = re.compile(rf"{_LOGIN}(?P<key>{_WITH_SIGNS}|{_UP_TO_A_SIGN})")
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:(?!-----).){0,20000}+", re.DOTALL
)
_ESCAPE_OR_BASE64 = re.compile(r"\\[nr]|[A-Za-z0-9+/]++")
_PIECE = re.compile(r"[^/+][^/]*+")
_WORDS = re.compile(r"(?:[A-Z]?[a-z]{3,}+\d{0,4}+|[a-z\d]{0,2}+[-_.]|(?<=[-_.])[a-z\d]{1,2}+\Z)++")
_PLACEHOLDER = re.compile(r"[A-Z]++(?:[_-][A-Z]++)++|.*EXAMPLE(?:KEY)?|(.)\1*+")
_NO_PASSWORD = re.compile(
    r"(?i:(?:my|your)?[_-]?(?:pass(?:word|wd)?|pwd|token))"
    r"|%s|%\w+%|\$(?:[A-Z_]++\d?|[a-z_]++)|[$#]?\{.*\}|<.*>|\$\(.*\)|\[.*\]|.*•••"  # stands for one
)
_HASH = re.compile(r"[0-9a-f]{32,}")


def _is_cut(found: re.Match[str]) -> bool:
    return found.end() == len(found.string) or found.string.startswith(("…", ".…"), found.end())


def _is_random(run: str, shortest: int) -> bool:
    return len(run) >= shortest and not (_WORDS.fullmatch(run) or _PLACEHOLDER.fullmatch(run))


def _password(password: str) -> str:
    return password[: min(SHOWN, len(password) // 6)] + MASK


def _pieces(run: str, shown: int = 0) -> str:
    """Base64 has slashes, and so has a path: they stay, and so do words between them."""

    def piece(found: re.Match[str]) -> str:
        if not _is_random(found[0], SHORTEST_PIECE):
            return found[0]
        return found[0][: 0 if found.start() else shown] + MASK

    return _PIECE.sub(piece, run)


def _prefixed(found: re.Match[str]) -> str:
    body = found["plain"] or found["cloud"] or found["dotted"]
    if not _is_random(body, SHOWN if _is_cut(found) else SHORTEST_KEY):
        return found[0]
    if found[0].startswith("eyJ") and "." not in body and not _is_cut(found):
        return found[0]  # any JSON in base64 starts so; a token has dots
    return found[0].removesuffix(body) + MASK


def _named(found: re.Match[str]) -> str:
    key = found["key"]
    name = found[0].removesuffix(key)
    if found.string.startswith((MASK, "("), found.end()):  # masked already, or a call in code
        return found[0]
    if _is_cut(found) and "/" not in key and _is_random(key, SHOWN + 1):
        return name + key[:SHOWN] + MASK
    return name + (_pieces(key, SHOWN) if len(key) >= SHORTEST_KEY else key)


def _in_url(found: re.Match[str]) -> str:
    key = found["key"]
    is_port = key.rstrip(".,:").isdigit() and not found.string.startswith("@", found.end())
    if is_port or _NO_PASSWORD.fullmatch(key) or _PLACEHOLDER.fullmatch(key):
        return found[0]
    return found[0].removesuffix(key) + _password(key)


def _private_key(block: re.Match[str]) -> str:
    follows_line = False

    def line(found: re.Match[str]) -> str:
        nonlocal follows_line
        run = found[0]
        if run.startswith("\\") or run == "+" or _HASH.fullmatch(run):
            return run
        is_key = len(run) >= KEY_LINE or follows_line or block[0].startswith("…", found.end())
        follows_line = len(run) >= KEY_LINE
        return _pieces(run) if is_key else run

    return _ESCAPE_OR_BASE64.sub(line, block[0])


def _own(words: str, secret: str) -> str:
    """Also the start of it, where the text was cut short."""
    words = words.replace(secret, masked := _password(secret))
    start = secret[: SHOWN + 1]
    if start not in words:
        return words
    parts = words.split("…")
    for number, part in enumerate(parts):
        at = part.find(start, max(0, len(part) - len(secret)))
        while at >= 0 and not secret.startswith(part[at:]):
            at = part.find(start, at + 1)
        # With no "…" to show a cut, a short match is more likely a word that ends the text.
        if at >= 0 and (number < len(parts) - 1 or len(part) - at >= SHORTEST_PIECE):
            parts[number] = part[:at] + masked
    return "…".join(parts)


def _in_portions(pattern: re.Pattern[str], mask: Callable[[re.Match[str]], str], words: str) -> str:
    """As `pattern.sub`, which on a large file would hold up the daemon, even from a thread."""
    pieces, done, at = [], 0, 0
    while at < len(words):
        opening = pattern.search(words, at, at + PORTION + LONGEST_OPENING)
        if opening and opening.start() < at + PORTION:
            whole = pattern.match(words, opening.start())
            assert whole
            pieces += [words[done : whole.start()], mask(whole)]
            at = done = whole.end()
        else:
            at += PORTION
    return "".join([*pieces, words[done:]])


def _spellings(secret: str) -> set[str]:
    flat = secret.split()
    return {secret, " ".join(flat), "".join(flat), quote(secret, safe=""), json.dumps(secret)[1:-1]}


class Masks:
    def __init__(self, own_secrets: Iterable[str], asks: bool = True) -> None:
        """`asks` says that the user may be approving what the mail shows."""
        self._url = _IN_URL if asks else _WHOLE_IN_URL
        spellings = {one for secret in own_secrets for one in _spellings(secret) if one}
        self._own = sorted(spellings, key=len, reverse=True)

    def text(self, words: str) -> str:
        for secret in self._own:
            words = _own(words, secret)
        words = _PRIVATE_KEY.sub(_private_key, words)
        words = _in_portions(_PREFIXED, _prefixed, words)
        words = _in_portions(_NAMED, _named, words)
        return self._url.sub(_in_url, words)

    def mail(self, say: Messages, letter: Letter, subject: str) -> tuple[Letter, str]:
        """Masked copies. The letter says so if anything was masked."""
        masked, masked_subject = self._walk(letter), self.text(subject)
        masked.enclosures = [self._file(file) for file in masked.enclosures]
        remark = say("sending.masked")
        if (masked, masked_subject) != (letter, subject) and remark not in letter.hint:
            masked.hint = f"{remark}\n{masked.hint}".strip()
        return masked, masked_subject

    def _walk(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list | tuple):
            return type(value)(map(self._walk, value))
        if isinstance(value, dict):
            return {key: self._walk(item) for key, item in value.items()}
        if isinstance(value, BaseModel):
            wording = {name: field for name, field in value if name not in NOT_WORDING}
            return value.model_copy(update=self._walk(wording))
        return value

    def _file(self, file: Enclosure) -> Enclosure:
        if not file.path or file.is_image:
            return file
        try:
            data = Path(file.path).read_bytes()
        except FileNotFoundError:
            return file  # composing fails on it, and tells the user
        if b"\0" in data or data.startswith(b"%PDF"):  # not text: a mask would break it
            return file
        words = data.decode(errors="surrogateescape")  # so other encodings keep their bytes
        if (masked := self.text(words)) == words:
            return file
        files.write(copy := Path(f"{file.path}-masked"), masked.encode(errors="surrogateescape"))
        return file.model_copy(update={"path": str(copy)})
