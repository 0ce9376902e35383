"""Ports, waits and child processes."""

import itertools
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")

# Below the ephemeral range, and apart for each process: a port stays ours while its server is down.
_PORTS = itertools.cycle(range(first := 12_000 + os.getpid() % 40 * 500, first + 500))


def free_port() -> int:
    for port in itertools.islice(_PORTS, 500):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError("no free port")


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_for(condition: Callable[[], T | None], what: str = "", timeout: float = 30) -> T:
    """The condition's first true value."""
    deadline, pause = time.monotonic() + timeout, 0.002
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:.0f} s for {what or condition}")
        time.sleep(pause := min(1.5 * pause, 0.05))
    return value


def end(process: "subprocess.Popen[Any]", how: signal.Signals = signal.SIGTERM) -> None:
    """Ends a process that was started in a session of its own, and its children."""
    if process.poll() is None:
        os.killpg(process.pid, how)
        try:
            process.wait(5)
        except subprocess.TimeoutExpired:
            end(process, signal.SIGKILL)
