import os
import subprocess
import sys

from afk.sandbox.opencode import CACHE


def test_the_demo_runs_the_main_job_and_leaves_nothing(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    env = os.environ | {"TMPDIR": str(scratch), "AFK_CACHE": str(CACHE)}
    command = [sys.executable, "-m", "afk", "demo"]
    demo = subprocess.run(
        command, env=env, input="Use flat files\n", capture_output=True, text=True
    )
    assert demo.returncode == 0, demo.stderr
    assert "1. SQLite" in demo.stdout
    assert "Going on with your answer: Use flat files" in demo.stdout
    assert not list(scratch.iterdir())
    processes = subprocess.run(["ps", "axeww"], capture_output=True, text=True).stdout
    assert str(scratch) not in processes
