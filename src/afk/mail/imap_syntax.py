"""IMAP's way of writing names, sets, dates and FETCH answers."""

import re
import time
from base64 import b64encode
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Literal

from afk import clock
from afk.mail.headers import Headers
from afk.mail.limits import START_BYTES

Folder = Literal["watched", "junk", "archive"]

QUOTED = r'"(?:[^"\\]|\\.)*"'
LIST_ANSWER = re.compile(
    rf"\* LIST \((?P<flags>[^)]*)\) (?:NIL|(?P<delimiter>{QUOTED})) (?P<name>{QUOTED}|\S+)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Fetched:
    uid: int
    size: int
    arrived: int
    data: bytes
    whole: bool
    folder: Folder = "watched"
    is_draft: bool = False

    @cached_property
    def headers(self) -> Headers:
        return Headers(self.data[:START_BYTES])


@dataclass(frozen=True)
class Mailbox:
    account: str
    uid_validity: str
    newest_uid: int
    has_uid_next: bool


@dataclass(frozen=True)
class Listed:
    name: str  # as the server spells it
    delimiter: str
    flags: frozenset[str]  # in lower case


def folder_name(name: str) -> str:
    """Modified UTF-7 (RFC 3501, 5.1.3)."""

    def shifted(run: re.Match[str]) -> str:
        return f"&{b64encode(run[0].encode('utf-16-be'), b'+,').decode().rstrip('=')}-"

    return re.sub(r"[^ -~]+", shifted, name.replace("&", "&-"))


def uid_set(uids: Iterable[int]) -> str:
    runs: list[list[int]] = []
    for uid in uids:
        if runs and runs[-1][1] == uid - 1:
            runs[-1][1] = uid
        else:
            runs.append([uid, uid])
    return ",".join(f"{first}:{last}" if last > first else str(first) for first, last in runs)


def _arrival(attributes: str) -> int:
    with suppress(ValueError, TypeError):
        date = re.findall(r'INTERNALDATE "([^"]*)"', attributes)
        return int(parsedate_to_datetime("".join(date).replace("-", " ", 2)).timestamp() * 1000)
    return clock.now()


def date(moment: int) -> str:
    _, month, day, _, year = time.asctime(time.gmtime(moment / 1000)).split()  # in any locale
    return f"{int(day):02}-{month}-{year}"


def _entries(lines: list[bytes | bytearray]) -> list[list[bytes]]:
    """Each answer's text and its literal, which is a bytearray among the lines."""
    entries: list[list[bytes]] = [[b"", b""]]
    for line in lines:
        if isinstance(line, bytearray):
            entries[-1][1] = bytes(line)
        elif line.startswith(b"* "):
            entries.append([line, b""])
        else:
            entries[-1][0] += line
    return entries


def _unquoted(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if text.startswith('"') else text


def listed(lines: list[bytes | bytearray]) -> list[Listed]:
    found = []
    for raw, literal in _entries(lines):
        if parts := LIST_ANSWER.match(raw.decode(errors="replace")):
            name = literal.decode(errors="replace") or _unquoted(parts["name"])
            delimiter, flags = _unquoted(parts["delimiter"] or ""), parts["flags"].lower().split()
            if name.isprintable():  # it goes back to the server inside a command
                found.append(Listed(name, delimiter, frozenset(flags)))
    return found


def fetched(lines: list[bytes | bytearray], limit: int) -> dict[int, tuple[int, Fetched]]:
    """By UID, each mail with its sequence number."""
    found = {}
    for raw, data in _entries(lines):
        attributes = raw.decode(errors="replace").upper()
        numbers = dict(re.findall(r"(^\*|\bUID|RFC822\.SIZE) (\d+)", attributes))
        if "BODY[" in attributes and "UID" in numbers:  # else an unasked flag change
            uid, size = int(numbers["UID"]), int(numbers.get("RFC822.SIZE", len(data)))
            is_draft = bool(re.search(r"FLAGS \([^)]*\\DRAFT\b", attributes))
            arrived, whole = _arrival(attributes), len(data) < limit
            mail = Fetched(uid, size, arrived, data, whole, is_draft=is_draft)
            found[uid] = (int(numbers["*"]), mail)
    return found
