"""IMAP's way of writing names, sets, dates and FETCH answers."""

import re
import time
from base64 import b64encode
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Literal

from afk import clock

Folder = Literal["watched", "junk", "archive"]


@dataclass(frozen=True)
class Fetched:
    uid: int
    size: int
    arrived: int
    data: bytes
    whole: bool
    folder: Folder = "watched"


@dataclass(frozen=True)
class Mailbox:
    account: str
    uid_validity: str
    newest_uid: int
    has_uid_next: bool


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


def fetched(lines: list[bytes | bytearray], limit: int) -> dict[int, tuple[int, Fetched]]:
    """By UID, each mail with its sequence number. A literal is a bytearray among the lines."""
    entries: list[list[bytes]] = [[b"", b""]]
    for line in lines:
        if isinstance(line, bytearray):
            entries[-1][1] = bytes(line)
        elif line.startswith(b"* "):
            entries.append([line, b""])
        else:
            entries[-1][0] += line
    found = {}
    for raw, data in entries:
        attributes = raw.decode(errors="replace").upper()
        numbers = dict(re.findall(r"(^\*|\bUID|RFC822\.SIZE) (\d+)", attributes))
        if "BODY[" in attributes and "UID" in numbers:  # else an unasked flag change
            uid, size = int(numbers["UID"]), int(numbers.get("RFC822.SIZE", len(data)))
            mail = Fetched(uid, size, _arrival(attributes), data, len(data) < limit)
            found[uid] = (int(numbers["*"]), mail)
    return found
