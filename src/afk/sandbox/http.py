"""JSON over HTTP to a server on loopback, past any proxy setting."""

import json
from contextlib import closing
from http.client import HTTPConnection
from typing import Any


def request(
    port: int, method: str, path: str, body: Any = None, headers: dict[str, str] | None = None
) -> tuple[int, Any]:
    data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as link:
        link.request(method, path, data, {"Content-Type": "application/json"} | (headers or {}))
        answer = link.getresponse()
        return answer.status, json.loads(answer.read() or b"null")
