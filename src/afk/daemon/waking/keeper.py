"""A process that runs one private opencode for as long as the daemon holds its stdin open.

opencode 1 outlives whoever started it, and its commands outlive a SIGTERM. So it takes a
process in between to clear both away when the daemon is killed.

The first line on stdin is the order, and a second means "end now". Stdout says what failed.
"""

import base64
import http.client
import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import threading
from contextlib import closing, suppress
from urllib.parse import quote

HOST = "127.0.0.1"
LOAD_S = 60
DISPOSE_S = 2
EXIT_S = 1
ORPHAN_S = 5  # for the plugin to start a new daemon, which can then tell the user


class Server:
    def __init__(self, program: str, directory: str, environment: dict[str, str]) -> None:
        with socket.create_server((HOST, 0)) as probe:  # opencode takes port 0 to mean 4096
            self._port = probe.getsockname()[1]
        self._directory, self._password = directory, secrets.token_hex(32)
        self._is_listening = False
        self._process = subprocess.Popen(
            [program, "serve", "--hostname", HOST, "--port", str(self._port)],
            cwd=directory,
            env=environment | {"OPENCODE_SERVER_PASSWORD": self._password},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def _call(self, method: str, path: str, timeout: float) -> int:
        login = base64.b64encode(f"opencode:{self._password}".encode()).decode()
        headers = {
            "Authorization": f"Basic {login}",
            "x-opencode-directory": quote(self._directory),
        }
        with closing(http.client.HTTPConnection(HOST, self._port, timeout)) as link:
            link.request(method, path, headers=headers)
            return link.getresponse().status

    def run(self) -> str:
        """Has it load the directory, and with that the plugin. Says why it is of no more use."""
        for line in self._process.stdout or ():
            if b"listening on" in line and not self._is_listening:
                self._is_listening = True
                try:
                    if (status := self._call("GET", "/path", LOAD_S)) != 200:
                        return f"HTTP {status}"
                except (OSError, http.client.HTTPException) as error:
                    return type(error).__name__
        return f"exit {self._process.wait()}"

    def end(self) -> None:
        if self._is_listening and self._process.poll() is None:
            with suppress(OSError, http.client.HTTPException):
                self._call("POST", "/global/dispose", DISPOSE_S)  # this ends its commands
        self._process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(EXIT_S)


def main() -> None:
    over = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: over.set())

    def fail(reason: str | None) -> None:
        with suppress(OSError):
            print(reason, flush=True)
        over.set()

    def follow_daemon() -> None:
        if not sys.stdin.readline():
            over.wait(ORPHAN_S)
        over.set()

    try:
        server = Server(**json.loads(sys.stdin.readline()))
    except OSError as error:
        fail(error.strerror)
        return
    threading.Thread(target=lambda: fail(server.run()), daemon=True).start()
    threading.Thread(target=follow_daemon, daemon=True).start()
    over.wait()
    try:
        server.end()
    finally:
        os.killpg(os.getpid(), signal.SIGKILL)  # whatever else it has started, and this process


if __name__ == "__main__":
    main()
