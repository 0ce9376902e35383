"""Reads a heavy mail in a process of its own, which is this module.

A thread would slow the daemon's answers, and its memory would stay with the daemon.
"""

import logging
import mmap
import signal
import sys
import tempfile
from asyncio.subprocess import PIPE
from dataclasses import replace
from typing import BinaryIO
lazy import pickle

from afk import paths
from afk.errors import StorageError
from afk.relay.core import attachments
from afk.relay.incoming.findings import Answered, Findings, find
from afk.subprocesses import running

log = logging.getLogger(__name__)

DEADLINE_S = 300
TRIES = 3


async def find_apart(mail: BinaryIO, key: str, answered: Answered | None) -> Findings:
    """Saves the mail's files under `key`. Doing so again is harmless."""
    program, descriptor = (sys.executable, "-P", "-m", __name__), mail.fileno()
    for _ in range(TRIES):
        helper = running(*program, seconds=DEADLINE_S, stdin=PIPE, pass_fds=[descriptor])
        try:
            async with helper as process:
                answer, _ = await process.communicate(pickle.dumps((descriptor, key, answered)))
        except TimeoutError:
            return Findings(unreadable="reading it takes too long")
        outcome = f"status {process.returncode}" if process.returncode else pickle.loads(answer)
        if isinstance(outcome, Findings):
            return outcome
        if isinstance(outcome, StorageError):
            raise outcome
        log.warning("the process that reads a large mail failed (%s)", outcome)
    return Findings(unreadable=f"afk failed on it: {outcome}")


def _find_and_save(descriptor: int, key: str, answered: Answered | None) -> Findings:
    raw = mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ)
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="", dir=paths.state_dir()) as rest:
        found = find(raw, answered, rest)
        raw.madvise(mmap.MADV_DONTNEED)  # makes room for the text
        read, text = found.reading, found.reading.text
        files = attachments.save(key, read.attachments)
        if read.has_overflowed:
            rest.seek(0)
            body = attachments.too_long(key, iter(lambda: rest.read(65_536), ""))
        else:
            body = attachments.within_limit(key, text)
    read = replace(read, attachments=tuple(replace(one, data=b"") for one in read.attachments))
    if is_cut := body != text:
        read = replace(read, text=body, own_words=body, signature="")
    digest = key if read.has_overflowed else found.digest  # which has not seen that text
    return replace(found, reading=read, digest=digest, files=files, is_cut=is_cut)


def _main() -> None:
    signal.alarm(2 * DEADLINE_S)  # in case the daemon has died
    outcome: Findings | StorageError | str
    try:
        outcome = _find_and_save(*pickle.load(sys.stdin.buffer))
    except StorageError as error:
        outcome = error
    except OSError as error:
        outcome = StorageError(f"cannot write in {paths.state_dir()}: {error.strerror}")
    except Exception as error:
        outcome = type(error).__name__
    sys.stdout.buffer.write(pickle.dumps(outcome))


if __name__ == "__main__":
    _main()
