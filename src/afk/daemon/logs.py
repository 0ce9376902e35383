"""The daemon's log: on stderr, and in a private file that is rotated."""

import logging
import os
import traceback
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler
from typing import Any

from afk import paths
from afk.text import printable

MAX_BYTES = 1_000_000


class _PrivateFile(RotatingFileHandler):
    def _open(self) -> TextIOWrapper:
        descriptor = os.open(self.baseFilename, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        return os.fdopen(descriptor, "a", encoding="utf-8", errors="replace")


class _Formatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        """A server's or a sender's words cannot forge a line, or drive the terminal."""
        return printable(super().formatMessage(record))

    def formatException(self, failure: Any) -> str:
        """Where and what kind, but not the message, which might quote a mail or a request."""
        return "".join(traceback.format_tb(failure[2])) + str(failure[0])


def start() -> None:
    logging.raiseExceptions = False  # a full disk must not flood stderr
    handlers: list[logging.Handler] = [
        logging.StreamHandler(),
        _PrivateFile(paths.log_file(), "a", MAX_BYTES, 2, delay=True),
    ]
    for handler in handlers:
        handler.setFormatter(_Formatter("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(handlers=handlers, level=logging.WARNING)
    debug = os.environ.get("AFK_DEBUG", "").lower() in ("1", "true")
    logging.getLogger("afk").setLevel(logging.DEBUG if debug else logging.INFO)
