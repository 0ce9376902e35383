"""The real opencode with afk installed, a daemon and mail servers."""

import json
import os
import re
import signal
import subprocess
import uuid
from contextlib import ExitStack, closing, suppress
from functools import partial

from afk.sandbox.imap import Pymap
from afk.sandbox.model import Call, Model
from afk.sandbox.processes import free_port, wait_for
from afk.sandbox.smtp import SmtpServer
from tests.support.bench import Bench
from tests.support.opencode2 import Opencode2

QUICK = {"pauseNotifyCooldownMs": 250, "retryNotifyMs": 300, "clientGraceMs": 2000}
# A test is over before optimising compilers and a collector's threads would pay.
SHORT_LIVED = {
    "BUN_JSC_useDFGJIT": "0",
    "BUN_JSC_useFTLJIT": "0",
    "BUN_JSC_useConcurrentGC": "0",
    "BUN_JSC_numberOfGCMarkers": "1",
}


class World(ExitStack):
    def __init__(self, root, kind, lean=True):
        """A lean opencode skips work that a user's does, so it is not one to time."""
        super().__init__()
        self.kind, self._is_lean = kind, lean
        self.imap = self.enter_context(closing(Pymap()))
        self.smtp = self.enter_context(closing(SmtpServer(self.imap)))
        self.model = self.enter_context(closing(Model()))
        self.home = self.enter_context(closing(Bench(root, self.imap, self.smtp)))
        self.home.configure(tuning=QUICK, wake=False)
        self.opencode = self.another_opencode()
        self.project = self.directory("shop")

    def start(self):
        assert self.home.afk("install").returncode == 0
        self.home.start()
        self.opencode.start()
        self.open(self.project)
        return self

    def allow_waking(self):
        self.home.configure(wake=True, tuning={"clientGraceMs": 300})
        if self.kind is Opencode2:
            self.service("set", "port", str(free_port()))  # the default one may be the user's
            self.callback(self.service, "stop")
        return self

    def service(self, *arguments):
        command = [self.opencode.program, "service", *arguments]
        env = self.opencode.env
        return subprocess.run(command, env=env, check=True, capture_output=True, text=True).stdout

    def background(self):
        return self.home.status()["background"]

    def kill_woken(self):
        """Whatever afk has started so far."""
        for server in self.background():
            with suppress(ProcessLookupError):
                os.killpg(server["pid"], signal.SIGKILL)
        with suppress(FileNotFoundError, ProcessLookupError):
            registered = self.home.root / ".local/state/opencode/service.json"
            os.kill(json.loads(registered.read_text())["pid"], signal.SIGKILL)
            registered.unlink()

    def another_opencode(self):
        opencode = self.kind(self.home, self.model)
        if self._is_lean:
            # Reading the catalogue of real models is half of what a start and a first turn cost.
            (no_models := self.home.root / "models.json").write_text("{}")
            opencode.env |= SHORT_LIVED | {"OPENCODE_MODELS_PATH": str(no_models)}
        self.callback(opencode.stop, signal.SIGKILL)
        return opencode

    def directory(self, name=""):
        (path := self.home.root / (name or uuid.uuid4().hex[:8])).mkdir()
        subprocess.run(["git", "init", "-qb", "trunk", path], check=True, env=self.home.env)
        return path

    def clients(self, directory):
        clients = self.home.status()["clients"] if self.home.is_up() else []
        return [c for c in clients if c.get("directory") == str(directory) and c["version"]]

    def open(self, directory, opencode=None, clients=1):
        (opencode or self.opencode).open(directory)
        wait_for(lambda: len(self.clients(directory)) >= clients, "the client")

    def session(self, *steps, directory=None, opencode=None):
        return Session(self, opencode or self.opencode, directory or self.project, steps)

    def outlast_pause_mail(self):
        """A pause mail that was due before this call has been sent when it returns."""
        self.session("sentinel").run().mail("sentinel")


class Session:
    def __init__(self, world, opencode, directory, steps):
        self.world, self.opencode, self.directory = world, opencode, directory
        self.id = opencode.create(directory, "A test")
        self.script = world.model.scripts[self.id] = list(steps)
        self.requests = world.model.requests[self.id]

    def __getattr__(self, name):
        """prompt, command, messages, is_busy, abort and the like."""
        return partial(getattr(self.opencode, name), self.directory, self.id)

    def run(self, text="go", **more):
        """A whole turn from the keyboard."""
        calls = len(self.requests)
        self.prompt(text, **more)
        return self.finish(calls + 1)

    def finish(self, calls):
        wait_for(lambda: len(self.requests) >= calls and not self.is_busy(), "the turn's end")
        return self

    def kill_opencode(self):
        """After a turn. opencode calls that over before the daemon has heard of it at all."""

        def is_reported():
            activities = re.findall(rf"session {self.id} is (\w+)", self.world.home.log())
            return activities[-1:] == ["idle"]

        wait_for(is_reported, "the report of the turn's end")
        self.opencode.stop()

    def results(self):
        return self.requests[-1].texts("tool")

    def hears(self, words):
        """The message with these words, once the model has been given it."""

        def found():
            texts = [t for r in self.requests[-1:] for t in r.texts("user") + r.texts("tool")]
            return next((text for text in texts if words in text), None)

        return wait_for(found, f"the model to hear {words!r}")

    def times_told(self, words):
        return sum(m["text"].count(words) for m in self.messages() if m["role"] == "user")

    def mail(self, *words, **more):
        return self.world.smtp.wait_for(f"[omo:{self.id}", *words, **more)

    def mails(self, *words):
        return self.world.smtp.matching(f"[omo:{self.id}", *words)

    def asks(self):
        return [ask for ask in self.world.home.status()["asks"] if ask["sessionID"] == self.id]

    def write(self, text):
        return self.world.home.write(text, self.id)


def decision(subject="Which database?", **more):
    return Call("request_decision", {"subject": subject, "question": "SQLite or Postgres?"} | more)


def notify(message="All tests pass."):
    return Call("notify_user", {"subject": "Progress", "message": message})


def group_runs(group):
    """Whether any process of that group is alive."""
    listed = subprocess.run(["ps", "-Ao", "pgid=,stat="], capture_output=True, text=True).stdout
    rows = map(str.split, listed.splitlines())
    return any(int(pgid) == group and not state.startswith("Z") for pgid, state in rows)
