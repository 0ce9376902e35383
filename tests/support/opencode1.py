"""opencode 1, with the calls that only tests make."""

from pathlib import Path
from typing import Any

from afk.sandbox import opencode
from afk.sandbox.model import Call

PLAN_ON_M2 = {"agent": "plan", "model": {"providerID": "fake", "modelID": "m2"}, "variant": "high"}


class Opencode(opencode.Opencode):
    def open(self, directory: Path) -> None:
        """Loads the plugins for a directory."""
        self.call("GET", "/session/status", directory)

    def sessions(self, directory: Path) -> list[dict[str, Any]]:
        listed = self.call("GET", "/session?limit=10000", directory)
        return [session for session in listed if session["directory"] == str(directory)]

    def prompt(self, directory: Path, session: str, text: str, plan_on_m2: bool = False) -> None:
        super().prompt(directory, session, text, **PLAN_ON_M2 if plan_on_m2 else {})

    def permission(self, directory: Path, session: str) -> str | None:
        """The id of the prompt that the session waits on."""
        listed = self.call("GET", "/permission", directory)
        return next((asked["id"] for asked in listed if asked["sessionID"] == session), None)

    def answer_permission(self, directory: Path, session: str, reply: str) -> None:
        asked = self.permission(directory, session)
        self.call("POST", f"/permission/{asked}/reply", directory, {"reply": reply})

    def answer_question(self, directory: Path, session: str, answer: str) -> None:
        [asked] = [q for q in self.call("GET", "/question", directory) if q["sessionID"] == session]
        self.call("POST", f"/question/{asked['id']}/reply", directory, {"answers": [[answer]]})

    def abort(self, directory: Path, session: str) -> None:
        self.call("POST", f"/session/{session}/abort", directory)

    def delete(self, directory: Path, session: str) -> None:
        self.call("DELETE", f"/session/{session}", directory)

    @staticmethod
    def shell(command: str) -> Call:
        return Call("bash", {"command": command, "description": "a command"})

    @staticmethod
    def write(path: Path, content: str) -> Call:
        return Call("write", {"filePath": str(path), "content": content})

    @staticmethod
    def subagent(prompt: str) -> Call:
        return Call("task", {"description": "a task", "prompt": prompt, "subagent_type": "general"})
