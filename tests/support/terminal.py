"""opencode's TUI in tmux."""

import shutil
import subprocess
import tempfile

import pytest

from afk.sandbox.processes import wait_for


class Terminal:
    def __init__(self, command, directory, env):
        if not shutil.which("tmux"):
            pytest.skip("needs tmux")  # .ci/run installs it
        self._folder = tempfile.TemporaryDirectory()  # short, as a socket's path must be
        self._env = env | {"TERM": "xterm-256color"}
        self._tmux("new-session", "-d", "-x", "140", "-y", "40", "-c", directory, *command)

    def _tmux(self, *arguments):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", f"{self._folder.name}/socket", *arguments]
        return subprocess.run(command, env=self._env, capture_output=True, text=True).stdout

    def screen(self):
        return self._tmux("capture-pane", "-p")

    def shows(self, words):
        try:
            wait_for(lambda: words in self.screen(), repr(words), 45)
        except TimeoutError as error:
            error.add_note(self.screen())
            raise

    def press(self, *keys):
        self._tmux("send-keys", *keys)

    def type(self, text):
        self._tmux("send-keys", "-l", text)
        self.shows(text.strip())

    def close(self):
        self._tmux("kill-server")
        self._folder.cleanup()
