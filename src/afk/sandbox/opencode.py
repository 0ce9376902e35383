"""The real opencode, offline, on the scripted model."""

import fcntl
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import quote

from platformdirs import user_cache_path

from afk.errors import AfkError
from afk.sandbox import http
from afk.sandbox.home import Home
from afk.sandbox.model import Model
from afk.sandbox.processes import end, free_port, is_listening, wait_for

OFFLINE = ("MODELS_FETCH", "AUTOUPDATE", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "CLAUDE_CODE")
CACHE = Path(os.environ.get("AFK_CACHE") or user_cache_path("afk"))


def install(package: str) -> Path:
    """The program of an npm package, which is fetched once into the user's cache."""
    folder = CACHE / package.replace("/", "-").lstrip("@")
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "installed").exists():
            if not shutil.which("npm"):
                raise AfkError("npm is needed to fetch opencode; install Node.js")
            print(f"Fetching {package} from npm into {folder} (once) ...", file=sys.stderr)
            quiet = ("--no-audit", "--no-fund", "--ignore-scripts", "--loglevel=http")
            # Its install script only picks the binary, and newer npm would not run it unasked.
            script = folder / "node_modules" / package.rpartition("@")[0] / "postinstall.mjs"
            steps = (["npm", "install", "--prefix", folder, *quiet, package], ["node", script])
            # The script runs opencode, which leaves a folder in TMPDIR.
            with tempfile.TemporaryDirectory() as scratch:
                env = os.environ | {"TMPDIR": scratch}
                for step in steps:
                    if subprocess.run(list(map(str, step)), stdout=sys.stderr, env=env).returncode:
                        raise AfkError(f"could not install {package}")
            (folder / "installed").touch()
    return folder / "node_modules/.bin/opencode"


def _config(model: Model) -> dict[str, Any]:
    able = {
        "tool_call": True,
        "limit": {"context": 1_000_000, "output": 4000},
        "modalities": {"input": ["text", "image"], "output": ["text"]},
    }
    variants = {"variants": {"high": {"reasoningEffort": "high"}}}
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"http://127.0.0.1:{model.port}/v1", "apiKey": "none"},
        "models": {"m1": able, "m2": able | variants, "small": {}},
    }
    return {
        "model": "fake/m1",
        "small_model": "fake/small",
        "enabled_providers": ["fake"],
        "provider": {"fake": provider},
        "permission": {"bash": "ask", "edit": "ask"},
        "share": "disabled",
        **dict.fromkeys(("autoupdate", "lsp", "formatter", "snapshot"), False),
    }


class Opencode:
    """`opencode serve` of version 1, and the calls that a person's front end makes."""

    package = "opencode-ai@1.19.6"
    headers: dict[str, str] = {}

    def __init__(self, home: Home, model: Model) -> None:
        self.program = str(install(self.package))
        self.home, self.port = home, 0
        self.env = home.env | {f"OPENCODE_DISABLE_{name}": "1" for name in OFFLINE}
        self._process: subprocess.Popen[bytes] | None = None
        (home.config_dir / "opencode.json").write_text(json.dumps(_config(model)))
        # These two keep opencode from fetching its plugin package at every start.
        (home.config_dir / "node_modules").mkdir(exist_ok=True)
        lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        (home.config_dir / "package-lock.json").write_text(json.dumps(lock))

    def start(self) -> None:
        self.port, self.output = free_port(), self.home.root / f"opencode-{os.urandom(4).hex()}.out"
        with self.output.open("w") as output:
            self._process = subprocess.Popen(
                [self.program, "serve", "--port", str(self.port)],
                cwd=self.home.root,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        wait_for(self._is_up, "opencode", 60)

    def _is_up(self) -> bool:
        if self._process and self._process.poll() is not None:
            raise AfkError(f"opencode did not start: {self.output.read_text()}")
        return "listening" in self.output.read_text() and is_listening(self.port)

    def stop(self, how: signal.Signals = signal.SIGKILL) -> None:
        if self._process:
            end(self._process, how)

    def request(self, method: str, path: str, directory: Path, body: Any = None) -> tuple[int, Any]:
        return http.request(
            self.port,
            method,
            path,
            body,
            self.headers | {"x-opencode-directory": quote(str(directory))},
        )

    def call(self, method: str, path: str, directory: Path, body: Any = None) -> Any:
        status, answer = self.request(method, path, directory, body)
        assert status < 300, (path, status, answer)
        return answer

    def create(self, directory: Path, title: str) -> str:
        return str(self.call("POST", "/session", directory, {"title": title})["id"])

    def prompt(self, directory: Path, session: str, text: str, **settings: Any) -> None:
        body = {"parts": [{"type": "text", "text": text}]} | settings
        self.call("POST", f"/session/{session}/prompt_async", directory, body)

    def command(self, directory: Path, session: str, name: str) -> None:
        self.request(
            "POST", f"/session/{session}/command", directory, {"command": name, "arguments": ""}
        )

    def messages(self, directory: Path, session: str) -> list[dict[str, str]]:
        """Each message's role, agent and text, oldest first."""
        return [
            {
                "role": message["info"]["role"],
                "agent": message["info"]["agent"],
                "text": "\n".join(
                    p["text"]
                    for p in message["parts"]
                    if p["type"] == "text" and not p.get("ignored")
                ),
            }
            for message in self.call("GET", f"/session/{session}/message", directory)
        ]

    def is_busy(self, directory: Path, session: str) -> bool:
        return session in self.call("GET", "/session/status", directory)
