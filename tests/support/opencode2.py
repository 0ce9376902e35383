"""opencode 2, behind the same calls as opencode 1."""

from base64 import b64encode
from pathlib import Path
from typing import Any

from afk.sandbox.home import Home
from afk.sandbox.model import Call, Model
from afk.sandbox.processes import wait_for
from tests.support.opencode1 import Opencode


class Opencode2(Opencode):
    package = "@opencode/cli@2.2.5"
    headers = {"Authorization": f"Basic {b64encode(b'opencode:sandbox').decode()}"}

    def __init__(self, home: Home, model: Model) -> None:
        super().__init__(home, model)
        self.env["OPENCODE_PASSWORD"] = "sandbox"

    def call(self, method: str, path: str, directory: Path, body: Any = None) -> Any:
        answer = super().call(method, f"/api{path}", directory, body)
        return answer.get("data", answer) if isinstance(answer, dict) else answer

    def open(self, directory: Path) -> None:
        def is_loaded() -> bool:
            plugins = self.call("GET", "/plugin", directory)
            return any(p.get("id") == "afk" and p["state"]["status"] == "active" for p in plugins)

        wait_for(is_loaded, "the plugin")

    def create(self, directory: Path, title: str) -> str:
        body = {"title": title, "location": {"directory": str(directory)}}
        return str(self.call("POST", "/session", directory, body)["id"])

    def sessions(self, directory: Path) -> list[dict[str, Any]]:
        listed = self.call("GET", "/session?limit=1000", directory)
        return [one for one in listed if one["location"]["directory"] == str(directory)]

    def prompt(self, directory: Path, session: str, text: str, plan_on_m2: bool = False) -> None:
        if plan_on_m2:
            model = {"providerID": "fake", "id": "m2", "variant": "high"}
            self.call("POST", f"/session/{session}/agent", directory, {"agent": "plan"})
            self.call("POST", f"/session/{session}/model", directory, {"model": model})
        self.call("POST", f"/session/{session}/prompt", directory, {"text": text})

    def command(self, directory: Path, session: str, name: str) -> None:
        self.request(
            "POST", f"/api/session/{session}/command", directory, {"name": name, "text": ""}
        )

    def messages(self, directory: Path, session: str) -> list[dict[str, str]]:
        listed = self.call("GET", f"/session/{session}/message?order=asc&limit=200", directory)
        return [
            {
                "role": message["type"],
                "agent": message.get("agent", ""),
                "text": "\n".join(p.get("text", "") for p in message.get("content", [message])),
            }
            for message in listed
            if message["type"] in ("user", "assistant")
        ]

    def is_busy(self, directory: Path, session: str) -> bool:
        return session in self.call("GET", "/session/active", directory)

    def permission(self, directory: Path, session: str) -> str | None:
        listed = self.call("GET", f"/session/{session}/permission", directory)
        return listed[0]["id"] if listed else None

    def answer_permission(self, directory: Path, session: str, reply: str) -> None:
        path = f"/session/{session}/permission/{self.permission(directory, session)}/reply"
        self.call("POST", path, directory, {"decision": reply})

    def answer_question(self, directory: Path, session: str, answer: str) -> None:
        [form] = self.call("GET", f"/session/{session}/form", directory)
        path = f"/session/{session}/form/{form['id']}/reply"
        self.call("POST", path, directory, {"answer": {"q0": answer}})

    def abort(self, directory: Path, session: str) -> None:
        self.call("POST", f"/session/{session}/interrupt", directory)

    @staticmethod
    def shell(command: str) -> Call:
        return Call("shell", {"command": command})

    @staticmethod
    def write(path: Path, content: str) -> Call:
        return Call("write", {"path": str(path), "content": content})

    @staticmethod
    def subagent(prompt: str) -> Call:
        return Call("subagent", {"agent": "general", "description": "a task", "prompt": prompt})
