"""What large outgoing mail costs the daemon, and everyone else."""

import os
import subprocess
import time
from pathlib import Path

from afk.sandbox.mail_app import reply_to
from afk.sandbox.processes import wait_for
from benchmarks.rig import show, timed

DIFF = "--- a/f\n+++ b/f\n@@ -1,250 +1,250 @@\n" + "".join(
    f"-total_{n} = compute_price(order_{n}, 1)\n+total_{n} = compute_price(order_{n}, 2)\n"
    for n in range(250)
)


def cpu_s(rig):
    fields = Path(f"/proc/{rig.home.process.pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def permission(number):
    change = {"path": f"src/file{number}.py", "diff": DIFF}
    return {"kind": "permission", "id": f"per_{number}", "action": "edit", "changes": [change]}


def question(number):
    return {"kind": "question", "id": f"que_{number}", "questions": [{"text": f"{number}{DIFF}"}]}


def together(client, count):
    client.report(client.session("ses_many", prompts=[*map(permission, range(count))]))
    return 1


def in_as_many_sessions(client, count):
    for number in range(count):
        client.report(client.session(f"ses_many{number}", prompts=[permission(number)]))
    return count


def as_questions(client, count):
    client.report(client.session("ses_many", prompts=[*map(question, range(count))]))
    return count


def prompts(new_rig):
    for ask in (together, in_as_many_sessions, as_questions):
        for count in (20, 200):
            with new_rig() as rig:
                spent = cpu_for(ask, count, rig)
            show(
                f"{count} prompts of 20 kB, {ask.__name__.replace('_', ' ')}", f"{spent:.2f} CPU-s"
            )


def cpu_for(ask, count, rig):
    rig.home.start()
    rig.home.switch("on")
    client = rig.listen("/projects/shop")
    client.tool(client.session("ses_warm"), "notify_user", subject="Warm", message="up")
    before = cpu_s(rig)
    mails = ask(client, count)
    wait_for(lambda: len(rig.smtp.mails) > mails, timeout=120)
    rig.home.settle()
    return cpu_s(rig) - before


def many_files(new_rig):
    with new_rig() as rig:
        project = rig.home.root / "large"
        subprocess.run(["git", "init", "-q", project], check=True)
        for folder in range(100):
            (project / str(folder)).mkdir()
            for file in range(1000):
                (project / str(folder) / f"{file}.txt").write_text("new\n")
        rig.home.start()
        rig.home.switch("on")
        large, other = rig.listen(str(project)), rig.listen("/projects/shop")
        large.tool(large.session("ses_large"), "notify_user", subject="First", message="mail")
        rig.mailbox.deliver(reply_to(rig.smtp.mails[0], "/diff").as_bytes())
        wait_for(lambda: rig.home.status()["outbox"]["queued"])
        started, session = time.monotonic(), other.session("ses_other")
        mail = timed(lambda: other.tool(session, "notify_user", subject="Hi", message="there"))
        answers = []
        while len(rig.smtp.mails) < 3:
            answers.append(timed(lambda: rig.home.request("GET", "/health")))
            time.sleep(0.01)
        assert rig.smtp.matching("100000") + rig.smtp.matching("100,000"), "no diff was mailed"
        show("/diff of 100,000 new files", f"{time.monotonic() - started:.1f} s")
        show("The daemon's slowest answer meanwhile", f"{1000 * max(answers):.0f} ms")
        show("Another session's mail meanwhile", f"{1000 * mail:.0f} ms")
