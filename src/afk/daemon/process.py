"""The daemon from bind to exit."""

import errno
import socket
import sys

from afk import endpoint
from afk.daemon import memory
from afk.errors import AfkError


def _bind() -> socket.socket | None:
    host, port = endpoint.host(), endpoint.port()
    try:
        return socket.create_server((host, port), family=endpoint.family(), backlog=256)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            return None
        raise AfkError(f"cannot listen on {host}:{port}: {error.strerror}") from None


def run() -> None:
    """The bind is the lock. It comes before any state, and before the slow imports."""
    listener = _bind()
    if listener is None:
        if sys.stderr.isatty():
            print(f"Port {endpoint.port()} is taken; see `afk status`.", file=sys.stderr)
        return
    memory.return_large_blocks()
    # After each query, the rules wait this long for a thread that is laying out a large mail.
    sys.setswitchinterval(0.00002)
    with memory.lean_imports():
        from afk.daemon import server
    server.run(listener)
