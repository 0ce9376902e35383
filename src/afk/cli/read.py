"""afk read."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from afk.errors import AfkError
from afk.mail import reading
from afk.mail.limits import MAX_MAIL_BYTES


def read(arguments: Namespace) -> int:
    plain = html = ""
    if arguments.sent:
        with _refusing(arguments.sent):
            sent = _load(arguments.sent)
            plain, html = reading.body_of(sent, "plain"), reading.body_of(sent, "html")
        if not plain.strip():
            raise AfkError(f"{arguments.sent} is not a mail from afk: it has no plain text")
    with _refusing(arguments.file):
        found = reading.read(_load(arguments.file), plain, lambda: html)
    sys.stdout.buffer.write(f"{found.text}\n".encode())
    return 0


def _load(name: str) -> reading.Part:
    raw = _bytes_in(name)
    if len(raw) > MAX_MAIL_BYTES:
        raise AfkError(f"{name} is over {MAX_MAIL_BYTES // 10**6} MB")
    return reading.parse(raw.removeprefix(b"\xef\xbb\xbf"))


def _bytes_in(name: str) -> bytes:
    if name == "-":
        return sys.stdin.buffer.read(MAX_MAIL_BYTES + 1)
    with Path(name).open("rb") as file:
        return file.read(MAX_MAIL_BYTES + 1)


@contextmanager
def _refusing(name: str) -> Iterator[None]:
    try:
        yield
    except reading.Unreadable as error:
        raise AfkError(f"{name} cannot be read: {error}") from None
