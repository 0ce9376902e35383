"""The daemon from bind to exit."""

import errno
import gc
import socket
import sys
lazy import ctypes

from afk import endpoint
from afk.errors import AfkError

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def _bind() -> socket.socket | None:
    host, port = endpoint.host(), endpoint.port()
    try:
        return socket.create_server((host, port), family=endpoint.family(), backlog=256)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            return None
        raise AfkError(f"cannot listen on {host}:{port}: {error.strerror}") from None


def _import_aiohttp() -> None:
    """Without its client, which afk never uses, and which would load the system's certificates."""
    sys.set_lazy_imports_filter(lambda importer, *_: importer == "aiohttp")
    sys.set_lazy_imports("all")
    import aiohttp  # noqa: F401

    sys.set_lazy_imports("normal")
    sys.set_lazy_imports_filter(None)


def _return_large_blocks() -> None:
    """Left to itself, glibc keeps for good the 100 MiB that a few large mails have taken."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        for option in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
            mallopt(option, 2**20)


def run() -> None:
    """The bind is the lock. It comes before any state, and before the slow imports."""
    listener = _bind()
    if listener is None:
        if sys.stderr.isatty():
            print(f"Port {endpoint.port()} is taken; see `afk status`.", file=sys.stderr)
        return
    _return_large_blocks()
    # After each query, the rules wait this long for a thread that is laying out a large mail.
    sys.setswitchinterval(0.00002)
    gc.disable()
    _import_aiohttp()
    from afk.daemon import server

    gc.freeze()  # or each full collection would pause the daemon for 30 ms, to look at modules
    gc.enable()
    server.run(listener)
