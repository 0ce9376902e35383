"""The two ways to have opencode load a directory."""

import json
import os
import secrets
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from afk import clock
from afk.daemon.waking.wire import Launch
from afk.relay.core import Client

KEEPER = Path(__file__).with_name("keeper.py")
END_S = 4  # a little over what the keeper allows itself

# These describe the process that reported them, and not the user's setup.
NOT_INHERITED = {
    "AGENT",
    "OPENCODE",
    "OPENCODE_PID",
    "OPENCODE_PASSWORD",
    "OPENCODE_SERVER_PASSWORD",
    "OPENCODE_SERVER_USERNAME",
}


def _environment(launch: Launch) -> dict[str, str]:
    return {name: value for name, value in launch.environment.items() if name not in NOT_INHERITED}


class ServiceCall:
    """A request to opencode 2's shared service, which starts that if need be.

    The service is never ended, as the user's own terminal may be on it by then.
    """

    def __init__(self, launch: Launch, directory: str) -> None:
        self.started = time.monotonic()
        header = f"x-opencode-directory:{quote(directory)}"
        self._process = subprocess.Popen(
            [launch.program, "api", "GET", "/api/location", "-H", header],
            cwd=directory,
            env=_environment(launch),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def failure(self) -> str:
        return f"exit {code}" if (code := self._process.poll()) else ""

    def close(self) -> None:
        self._process.kill()
        self._process.wait()


class PrivateServer:
    """An `opencode serve` of afk's own, under a keeper."""

    def __init__(self, launch: Launch, directory: str) -> None:
        self.started = time.monotonic()
        self.started_at = clock.now()
        self.mark = secrets.token_hex(8)  # its plugin reports this, and so is recognised
        self.client: Client | None = None
        self.idle_since: float | None = None
        self.ending_since: float | None = None
        self._keeper = subprocess.Popen(
            [sys.executable, "-I", KEEPER],
            cwd="/",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self.pid = self._keeper.pid
        environment = _environment(launch) | {"AFK_BACKGROUND": self.mark}
        order = {"program": launch.program, "directory": directory, "environment": environment}
        self._say(json.dumps(order))

    def _say(self, line: str) -> None:
        assert self._keeper.stdin
        with suppress(BrokenPipeError):  # `is_over` will tell
            self._keeper.stdin.write(f"{line}\n".encode())
            self._keeper.stdin.flush()

    def end(self) -> None:
        if self.client:
            self.client.listening = False
        if not self.ending_since:
            self.ending_since = time.monotonic()
            self._say("end")

    @property
    def is_over(self) -> bool:
        is_overdue = self.ending_since and time.monotonic() - self.ending_since > END_S
        return bool(is_overdue) or self._keeper.poll() is not None

    def close(self) -> str:
        """Kills what is left of it, and says what the keeper had to say."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)
        said = self._keeper.communicate()[0].decode(errors="replace").strip()
        return said or f"exit {self._keeper.returncode}"
