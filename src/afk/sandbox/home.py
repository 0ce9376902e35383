"""A user's home folder with afk configured for the sandbox's servers, and its daemon."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from afk.sandbox import http
from afk.sandbox.imap import PASSWORD, USER, ImapServer
from afk.sandbox.processes import end, free_port, is_listening, wait_for
from afk.sandbox.smtp import SmtpServer

WATCHED = ("watching", "polling")


class Home:
    def __init__(self, root: Path, imap: ImapServer, smtp: SmtpServer) -> None:
        self.root, self.imap, self.smtp = root.resolve(), imap, smtp
        self.config_dir = self.root / ".config/opencode"
        self.state_dir = self.root / ".local/state/opencode/afk"
        self.config_dir.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.command = [sys.executable, "-m", "afk"]
        # Nothing else is inherited, so that nothing can lead to the real home or a real account.
        self.env = {
            "HOME": str(self.root),
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "AFK_DAEMON_PORT": str(self.port),
        }
        self.process: subprocess.Popen[bytes] | None = None
        self.config: dict[str, Any] = {
            name: {
                "host": "127.0.0.1",
                "port": port,
                "secure": False,
                "user": user,
                "password": PASSWORD,
            }
            for name, port, user in (("imap", imap.port, imap.user), ("smtp", smtp.port, USER))
        }
        self.configure()

    def configure(self, **keys: Any) -> None:
        """Sets keys of afk.json. An object is merged into the one that is there."""
        for key, value in keys.items():
            merges = isinstance(value, dict) and key in self.config
            self.config[key] = self.config[key] | value if merges else value
        draft = self.config_dir / "afk.draft"
        draft.touch(0o600)
        draft.write_text(json.dumps(self.config))
        draft.replace(self.config_dir / "afk.json")

    def afk(self, *arguments: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        command = [*self.command, *arguments]
        return subprocess.run(command, env=self.env, input=stdin, capture_output=True, text=True)

    def spawn_daemon(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [*self.command, "daemon"],
            env=self.env,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def start(self, watching: bool = True) -> None:
        self.process = self.spawn_daemon()
        wait_for(self.is_up, "the daemon")
        if watching:
            self.wait_until_watching()

    def is_up(self) -> bool:
        with suppress(OSError):
            return http.request(self.port, "GET", "/health")[0] == 200
        return False

    def wait_until_watching(self) -> None:
        wait_for(lambda: self.is_up() and self.status()["mailbox"]["state"] in WATCHED, "IDLE")

    @property
    def secret(self) -> str:
        return (
            Path(self.env.get("AFK_DAEMON_SECRET", self.state_dir / "daemon-secret"))
            .read_text()
            .strip()
        )

    def request(self, method: str, path: str, body: Any = None) -> tuple[int, Any]:
        return http.request(
            self.port, method, path, body, {"Authorization": f"Bearer {self.secret}"}
        )

    def call(self, method: str, path: str, body: Any = None) -> Any:
        status, answer = self.request(method, path, body)
        assert status == 200, answer
        return answer

    def status(self) -> Any:
        return self.call("GET", "/status")

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        """Ends this home's daemon, whether we or a client started it."""
        if self.process and self.process.poll() is None:
            end(self.process, how)
        elif is_listening(self.port):
            os.kill(self.status()["daemon"]["pid"], how)
        self.process = None

    def close(self) -> None:
        with suppress(FileNotFoundError):
            (self.state_dir / "stopped").touch()  # or an opencode that is still exiting revives it
        self.stop()
        wait_for(lambda: not is_listening(self.port), "the daemon's end")
