"""Each feature through its interface, at the usual size and at ten times that."""

import multiprocessing
import subprocess
import tempfile
import time
from pathlib import Path

from afk.sandbox import http
from afk.sandbox.imap import USER
from afk.sandbox.mail_app import new_mail, reply_to
from afk.sandbox.processes import wait_for
from benchmarks.outgoing import DIFF, permission
from benchmarks.plugin import KINDS
from benchmarks.rig import SESSION, median_ms, show, timed
from tests.support.world import World

RUNS = 5
# The usual size.
SESSIONS, PROJECTS, MODELS, CHANGED_FILES, PROMPTS, FILE_BYTES = 20, 4, 50, 20, 2, 950_000


class Scene:
    """A user who is away, with sessions at work in several projects."""

    def __init__(self, rig, scale):
        self.rig, self.scale, self.project = rig, scale, rig.home.root / "shop"
        subprocess.run(["git", "init", "-q", self.project], check=True)
        self.changed = [self.project / f"{n}.py" for n in range(CHANGED_FILES * scale)]
        for file in self.changed:
            file.write_text(DIFF[:2000])
        rig.home.configure(tuning={"pauseNotifyCooldownMs": 0})
        rig.home.start()
        rig.home.switch("on")
        self.others = [rig.listen(f"/nowhere/project{n}") for n in range(PROJECTS * scale)]
        for number in range(SESSIONS * scale):
            other = self.others[number % len(self.others)]
            other.report(other.session(f"ses_other{number}"))
        self.client = client = rig.listen(str(self.project))
        models = [f"maker/model-{number}x" for number in range(MODELS * scale)]
        choices = {"agents": ["build", "plan"], "models": models}
        rig.home.call("POST", "/report", {"instanceId": client.id, "sessions": [], **choices})
        self.notify()

    def notify(self, **more):
        session = self.client.session(SESSION)
        result = self.client.tool(session, "notify_user", subject="Hi", message="there", **more)
        assert "ERROR" not in result, result

    def until_mailed(self, action):
        """When the mail that it causes was accepted."""
        smtp, before = self.rig.smtp, len(self.rig.smtp.mails)
        action()
        wait_for(lambda: len(smtp.mails) > before)
        return smtp.attempts[-1]

    def answered(self, mail):
        """From the server's push to the acceptance of afk's answer."""
        self.rig.wait_until_idle()
        pushes = len(self.rig.proxy.pushes)
        accepted = self.until_mailed(lambda: self.rig.mailbox.deliver(mail.as_bytes()))
        return accepted - self.rig.proxy.pushes[pushes]

    def command(self, text):
        return self.answered(reply_to(self.rig.smtp.mails[0], text))

    def delivered(self, text, client, to=0, count=1):
        """From the server's push to the last delivery."""
        self.rig.wait_until_idle()
        pushes = len(self.rig.proxy.pushes)
        self.rig.mailbox.deliver(reply_to(self.rig.smtp.mails[to], text).as_bytes())
        for _ in range(count):
            client.take()
        return client.times[-1] - self.rig.proxy.pushes[pushes]

    def idle_mail(self):
        report = self.client.session(SESSION, "idle", edited=[*map(str, self.changed)])
        started = time.monotonic()
        return self.until_mailed(lambda: self.client.report(report)) - started

    def agreement(self):
        first = time.time_ns()
        prompts = [permission(first + number) for number in range(PROMPTS * self.scale)]
        self.until_mailed(lambda: self.client.report(self.client.session(SESSION, prompts=prompts)))
        words = "Sounds good, thanks!\n\nSent from my iPhone"
        seconds = self.delivered(words, self.client, to=-1, count=len(prompts))
        self.client.report(self.client.session(SESSION))
        return seconds

    def file_mail(self, text=DIFF):
        (self.project / "log.txt").write_text(text * (FILE_BYTES * self.scale // len(text)))
        return timed(lambda: self.notify(files=["log.txt"]))

    def back(self):
        self.rig.home.switch("on")
        return self.command("/back")


WORK = {
    "A mail with the subject `afk`": lambda it: it.answered(new_mail("afk", "", USER)),
    "`/status`": lambda it: it.command("/status"),
    "`/model` alone": lambda it: it.command("/model"),
    "`/diff`": lambda it: it.command("/diff"),
    "`/model NAME` with text": lambda it: it.delivered("/model model-7x\nGo on.", it.client),
    "`/new @PROJECT TASK`": lambda it: it.delivered("/new @project1 Fix it.", it.others[1]),
    "Agreement to a mail of permissions": Scene.agreement,
    "An Idle mail with its changed files": Scene.idle_mail,
    "`notify_user` with a text file, masked": Scene.file_mail,
    "The same with no line break in it": lambda it: it.file_mail(DIFF.replace("\n", " ")),
    "`afk status`": lambda it: timed(lambda: it.rig.home.afk("status")),
    "`afk doctor`": lambda it: timed(lambda: it.rig.home.afk("doctor")),
    "`/back`": Scene.back,
}


def _probe(port, is_over, slowest):
    while not is_over.wait(0.02):
        slowest.value = max(slowest.value, timed(lambda: http.request(port, "GET", "/health")))


def _measure(work, scene):
    """The daemon is probed from another process, as the SMTP server here can hold up this one."""
    spawn = multiprocessing.get_context("spawn")
    is_over, slowest = spawn.Event(), spawn.Value("d", 0)
    prober = spawn.Process(target=_probe, args=(scene.rig.home.port, is_over, slowest), daemon=True)
    prober.start()
    wait_for(lambda: slowest.value)
    median = median_ms([work(scene) for _ in range(RUNS)])
    is_over.set()
    prober.join()
    return f"{median:.0f} ms, slowest answer {1000 * slowest.value:.0f} ms"


def features(new_rig):
    for scale in (1, 10):
        with new_rig() as rig:
            scene = Scene(rig, scale)
            for name, work in WORK.items():
                show(f"{name}, at {scale} × the usual size", _measure(work, scene))
            peak, left = map(rig.home.memory_mib, ("VmHWM", "VmRSS"))
            show("Memory over all of these", f"peak {peak:.0f} MiB, then {left:.0f}")


def waking(_):
    for kind in KINDS:
        with tempfile.TemporaryDirectory() as root, World(Path(root), kind, lean=False) as world:
            session = world.allow_waking().start().session().run()
            session.kill_opencode()
            started = time.monotonic()
            session.write("Go on.")
            session.hears("Go on.")
            seconds = time.monotonic() - started
        show(f"{kind.package}: a reply for a closed opencode, to the model", f"{seconds:.1f} s")
