"""afk read."""

import sys
from argparse import Namespace
from pathlib import Path

from afk.errors import AfkError
from afk.mail import reading
from afk.mail.limits import MAX_MAIL_BYTES


def read(arguments: Namespace) -> int:
    with sys.stdin.buffer if arguments.file == "-" else Path(arguments.file).open("rb") as file:
        raw = file.read(MAX_MAIL_BYTES + 1)
    if len(raw) > MAX_MAIL_BYTES:
        raise AfkError(f"{arguments.file} is over {MAX_MAIL_BYTES // 10**6} MB")
    try:
        found = reading.read(reading.parse(raw.removeprefix(b"\xef\xbb\xbf")))
    except reading.Unreadable as error:
        raise AfkError(f"{arguments.file} cannot be read: {error}") from None
    sys.stdout.buffer.write(f"{found.text}\n".encode())
    return 0
