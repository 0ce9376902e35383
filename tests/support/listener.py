"""A program on the daemon's event stream: a plain one, or one that names itself as a client."""

import json
import socket
import threading
import time
import uuid
from contextlib import suppress
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlencode

from afk.sandbox.home import Home
from afk.sandbox.processes import wait_for


class Listener:
    def __init__(self, home: Home, directory: str | None = None, name: str = "") -> None:
        self._home, self.directory, self.id = home, directory, name or uuid.uuid4().hex
        self.raw = b""
        self.modes: list[dict[str, Any]] = []
        self.deliveries: list[dict[str, Any]] = []
        self.times: list[float] = []  # when each delivery came
        self._taken = 0
        query = urlencode({"instanceId": self.id, "directory": directory}) if directory else ""
        link = HTTPConnection("127.0.0.1", home.port)
        link.request("GET", f"/events?{query}", headers={"Authorization": f"Bearer {home.secret}"})
        self._socket = link.sock
        self.response = link.getresponse()
        threading.Thread(target=self._read, daemon=True).start()
        wait_for(lambda: self.modes, "the first event")

    def _read(self) -> None:
        with suppress(OSError, HTTPException, ValueError), self.response:
            for line in self.response:
                self.raw = self.raw[-10_000:] + line
                if line.startswith(b"data: "):
                    data = json.loads(line[6:])
                    if "uid" in data:
                        self.times.append(time.monotonic())
                    (self.deliveries if "uid" in data else self.modes).append(data)

    def next(self, timeout: float = 30) -> dict[str, Any]:
        wait_for(lambda: len(self.deliveries) > self._taken, "a delivery", timeout)
        self._taken += 1
        return self.deliveries[self._taken - 1]

    def post(self, path: str, delivery: dict[str, Any], **more: Any) -> tuple[int, Any]:
        claim = {"uid": delivery["uid"], "sessionID": delivery["sessionID"], "instanceId": self.id}
        return self._home.request("POST", path, claim | more)

    def claim(self, delivery: dict[str, Any]) -> bool:
        return bool(self.post("/claim", delivery)[1]["claimed"])

    def take(self, timeout: float = 30) -> dict[str, Any]:
        """Claims and acks the next delivery."""
        delivery = self.next(timeout)
        assert self.claim(delivery) and self.post("/ack", delivery)[0] == 200
        return delivery

    def report(self, *sessions: dict[str, Any]) -> None:
        self._home.call("POST", "/report", {"instanceId": self.id, "sessions": sessions})

    def session(self, session_id: str, activity: str = "working", **more: Any) -> dict[str, Any]:
        facts = {"id": session_id, "directory": self.directory, "since": int(time.time() * 1000)}
        return facts | {"activity": activity} | more

    def tool(self, session: dict[str, Any], name: str, /, **arguments: Any) -> str:
        call = {"instanceId": self.id, "session": session, "name": name, "arguments": arguments}
        return str(self._home.call("POST", "/tool", call)["result"])

    def close(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()
