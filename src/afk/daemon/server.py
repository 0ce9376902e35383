"""Serves on a bound socket until told to stop."""

import asyncio
import logging
import os
import signal
import socket
import sys

from aiohttp import web

from afk import __version__, endpoint, paths
from afk.daemon import logs
from afk.daemon.routes import application
from afk.daemon.service import Service
from afk.errors import AfkError
from afk.store import files

log = logging.getLogger(__name__)


async def _serve(listener: socket.socket) -> bool:
    """Whether a fresh daemon should take over."""
    service = Service()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, service.stopping.set)
    # Cancelling a handler is how a dropped stream is noticed at once.
    runner = web.AppRunner(
        application(service), access_log=None, handler_cancellation=True, shutdown_timeout=0.05
    )
    await runner.setup()
    # A copy, so that the port stays locked until the state is closed.
    await web.SockSite(runner, listener.dup()).start()
    log.info("afk %s listens on port %s", __version__, listener.getsockname()[1])
    await service.stopping.wait()
    await runner.cleanup()
    await service.close()
    log.info("stopped")
    return service.hands_over and not paths.stop_marker().exists()


def run(listener: socket.socket) -> None:
    files.make_private_dir(paths.state_dir())
    paths.stop_marker().unlink(missing_ok=True)
    logs.start()
    try:
        if asyncio.run(_serve(listener)):
            os.execv(sys.executable, endpoint.DAEMON)  # the same process, for whoever started it
    except Exception as error:
        known = isinstance(error, AfkError)
        log.error("cannot run: %s", error if known else "a fault in afk", exc_info=not known)
        raise SystemExit(1) from None
