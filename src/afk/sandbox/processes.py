"""Ports, waits and child processes."""

import itertools
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any

BLOCK = 500


@cache
def _own_ports() -> tuple[socket.socket, Iterator[int]]:
    """A block below the ephemeral range, held by its first port.

    So a port stays this process's own while the server on it is not yet up, or is down.
    """
    for first in range(12_000, 32_000, BLOCK):
        with suppress(OSError):
            lock = socket.create_server(("127.0.0.1", first))
            return lock, itertools.cycle(range(first + 1, first + BLOCK))
    raise OSError("no free ports")


def free_port() -> int:
    for port in itertools.islice(_own_ports()[1], BLOCK):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError("no free port")


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_for[T](condition: Callable[[], T | None], what: str = "", timeout: float = 30) -> T:
    """The condition's first true value."""
    deadline, pause = time.monotonic() + timeout, 0.002
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:.0f} s for {what or condition}")
        time.sleep(pause := min(1.5 * pause, 0.05))
    return value


def end(process: subprocess.Popen[Any], how: signal.Signals = signal.SIGTERM) -> None:
    """Ends a process that was started in a session of its own, and its children."""
    if process.poll() is None:
        os.killpg(process.pid, how)
        try:
            process.wait(5)
        except subprocess.TimeoutExpired:
            end(process, signal.SIGKILL)
