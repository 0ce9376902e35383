"""A scripted model behind an OpenAI-compatible API."""

import json
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

SUMMARY = "## Objective\n- The work so far, in short."  # opencode 2 wants its template's headings


@dataclass
class Call:
    tool: str
    arguments: dict[str, Any]
    said: str = ""  # written just before the call


@dataclass
class Fail:
    status: int
    message: str
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class Request:
    body: dict[str, Any]
    at: float

    def texts(self, role: str) -> list[str]:
        contents = [m.get("content") or "" for m in self.body["messages"] if m["role"] == role]
        return [
            content if isinstance(content, str) else "\n".join(p.get("text", "") for p in content)
            for content in contents
        ]

    @property
    def is_compaction(self) -> bool:
        return any("<template>\n## " in text for text in self.texts("user")[-1:])


# A string is said, and a list of calls is made at once. A function may block, and gives the step.
Step = str | Call | list[Call] | Fail | Callable[[Request], "Step"]


class Model:
    """Each call of a session takes that session's next step. With none left it says "ok"."""

    def __init__(self) -> None:
        self.scripts: defaultdict[str, list[Step]] = defaultdict(list)
        self.requests: defaultdict[str, list[Request]] = defaultdict(list)
        self.unclaimed: list[Step] = []  # for the next session that has no script
        # Compactions are kept apart, and take no step of a script.
        self.compactions: defaultdict[str, list[Request]] = defaultdict(list)
        self.summaries: defaultdict[str, list[Step]] = defaultdict(list)
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                with suppress(ConnectionError):
                    model._answer(self)

            def log_message(self, *_: Any) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.socket.close()

    def _next_step(self, session_id: str, request: Request) -> str | Call | list[Call] | Fail:
        if request.is_compaction:
            script, requests, default = self.summaries[session_id], self.compactions, SUMMARY
        elif request.body.get("tools"):
            if session_id not in self.scripts:
                self.scripts[session_id], self.unclaimed = self.unclaimed, []
            script, requests, default = self.scripts[session_id], self.requests, "ok"
        else:
            return "A title"
        step = script.pop(0) if script else default
        requests[session_id].append(request)
        while callable(step):
            step = step(request)
        return step

    def _answer(self, http: BaseHTTPRequestHandler) -> None:
        body = json.loads(http.rfile.read(int(http.headers["Content-Length"])))
        step = self._next_step(
            http.headers["x-opencode-session-id"], Request(body, time.monotonic())
        )
        if isinstance(step, Fail):
            status, headers = step.status, {"Content-Type": "application/json"} | step.headers
            text = json.dumps({"error": {"message": step.message}})
        else:
            status, headers, text = 200, {"Content-Type": "text/event-stream"}, _stream(step)
        http.send_response(status)
        for name, value in headers.items():
            http.send_header(name, value)
        http.end_headers()
        http.wfile.write(text.encode())


def _tool_call(index: int, call: Call) -> dict[str, Any]:
    function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
    return {"index": index, "id": uuid.uuid4().hex, "type": "function", "function": function}


def _stream(step: str | Call | list[Call]) -> str:
    delta: dict[str, Any] = {"role": "assistant"}
    if isinstance(step, str):
        delta["content"], finish = step, "stop"
    else:
        calls = step if isinstance(step, list) else [step]
        delta["tool_calls"] = [_tool_call(index, call) for index, call in enumerate(calls)]
        delta["content"] = "".join(call.said for call in calls) or None
        finish = "tool_calls"
    choices = ({"index": 0, "delta": delta}, {"index": 0, "delta": {}, "finish_reason": finish})
    events = [json.dumps({"id": "1", "choices": [choice]}) for choice in choices]
    return "".join(f"data: {event}\n\n" for event in (*events, "[DONE]"))
