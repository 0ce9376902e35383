"""The daemon from bind to exit."""

import errno
import os
import socket
import sys

from afk import endpoint
from afk.errors import AfkError


def _bind() -> socket.socket | None:
    host, port = endpoint.host(), endpoint.port()
    try:
        return socket.create_server((host, port), family=endpoint.family(), backlog=256)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            return None
        raise AfkError(f"cannot listen on {host}:{port}: {error.strerror}") from None


def _import_aiohttp() -> None:
    """Its client, which afk never uses, would load the system's certificates: 80 ms and 2 MiB."""
    before = os.environ.get("SSL_CERT_FILE")
    os.environ["SSL_CERT_FILE"] = os.devnull
    try:
        import aiohttp  # noqa: F401
    finally:
        del os.environ["SSL_CERT_FILE"]
        os.environ.update({} if before is None else {"SSL_CERT_FILE": before})


def run() -> None:
    """The bind is the lock. It comes before any state, and before the slow imports."""
    listener = _bind()
    if listener is None:
        if sys.stderr.isatty():
            print(f"Port {endpoint.port()} is taken; see `afk status`.", file=sys.stderr)
        return
    _import_aiohttp()
    from afk.daemon import server

    server.run(listener)
