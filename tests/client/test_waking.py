import json
import os
import signal
import subprocess

import pytest

from afk.sandbox import http
from afk.sandbox.processes import wait_for
from afk.sandbox.smtp import text_of
from tests.support.opencode2 import Opencode2
from tests.support.world import decision, group_runs

KEY = "sk-only-in-memory"


@pytest.fixture
def waking(own_world):
    own_world.opencode.env["SOME_API_KEY"] = KEY
    return own_world.allow_waking()


@pytest.fixture
def private(waking):
    if waking.kind is Opencode2:
        pytest.skip("opencode 2 is woken as its shared service, which afk never ends")
    return waking.start()


def test_a_closed_opencode_is_resumed_in_its_own_environment(waking):
    world, home = waking.start(), waking.home
    home.switch("on")
    look = world.kind.shell('echo "[$SOME_API_KEY|$OPENCODE_SERVER_PASSWORD]" > seen')
    session = world.session(world.kind.shell("touch never"), look, decision(), "Asked.", "Done.")
    session.prompt("go")
    session.mail("touch never")
    world.opencode.stop()
    gone = session.mail("opencode is gone")
    assert "starts it again" in text_of(gone) and "Resume" in text_of(gone)

    home.reply(gone, "continue")
    # opencode 2 resumes the turn by itself, so the reply may come to wait behind this prompt.
    home.reply(session.mail("Allow?", "> seen"), "yes")
    asked = session.mail("Which database?")
    assert (world.project / "seen").read_text() == f"[{KEY}|]\n"
    wait_for(lambda: not world.background(), "the idle server's end")
    home.reply(asked, "SQLite")
    session.mail("Done.")
    wait_for(lambda: not world.background(), "the idle server's end")
    assert session.mails("opencode is gone") == [gone]
    blocked = session.mails("waits behind a prompt") if world.kind is Opencode2 else []
    assert session.mails("reply waits") == blocked

    kept = [path.read_bytes() for path in home.state_dir.iterdir() if path.is_file()]
    assert KEY.encode() not in b"".join(kept) and KEY not in json.dumps(home.status())


def test_after_a_restart_the_environment_is_not_guessed(waking):
    world, home = waking.start(), waking.home
    home.configure(tuning={"waitNotifyMs": 100})
    session = world.session().run()
    session.kill_opencode()
    home.stop()
    home.start()
    session.write("hello")
    assert "will not guess" in text_of(session.mail("cannot start opencode"))
    assert "starting opencode" not in home.log()


def test_typing_stops_the_background_run_first(private):
    world = private
    session = world.session("ok", world.kind.shell("touch never"), "Mine now.").run()
    session.kill_opencode()
    session.write("go on")
    session.mail("touch never")
    [server], gone = world.background(), session.mails("opencode is gone")
    world.opencode.start()
    world.open(world.project, clients=2)
    assert session.asks() and world.background() == [server]  # a prompt is not idleness
    session.run("I am back")
    assert not session.asks()
    wait_for(lambda: not group_runs(server["pid"]), "the server's end")
    assert session.messages()[-1]["text"] == "Mine now." and len(session.requests) == 3
    assert session.mails("opencode is gone") == gone


@pytest.mark.parametrize("killed", [False, True], ids=["afk stop", "kill"])
def test_a_private_server_is_locked_and_ends_with_the_daemon(private, killed):
    world, home = private, private.home
    pid_file = world.project / "pid"
    session = world.session("ok", world.kind.shell("echo $$ > pid; sleep 100")).run()
    session.kill_opencode()
    session.write("go on")
    home.reply(session.mail("Allow?", "sleep 100"), "yes")
    command = int(wait_for(lambda: pid_file.exists() and pid_file.read_text()))
    [server] = world.background()
    find = ["pgrep", "-P", str(server["pid"])]
    show = ["ps", "-ww", "-o", "args=", "-p", subprocess.check_output(find, text=True).strip()]
    port = int(subprocess.check_output(show).split()[-1])
    assert http.request(port, "GET", "/session")[0] == 401
    assert group_runs(command) and str(world.project) in home.afk("status").stdout

    if killed:
        os.kill(home.status()["daemon"]["pid"], signal.SIGKILL)
        assert "starts it again" in text_of(session.mail("opencode is gone"))
        wait_for(lambda: not group_runs(server["pid"]), "the server's end")
    else:
        assert home.afk("stop").returncode == 0
    assert not group_runs(server["pid"]) and not group_runs(command)


def test_a_new_task_wakes_another_project(waking):
    world = waking.start()
    world.open(blog := world.directory("blog"))
    session = world.session().run()
    session.kill_opencode()
    world.model.unclaimed = ["Posted."]
    session.write("/new @blog write a post")
    world.smtp.wait_for("[blog]", "Posted.")
    assert world.home.log().count("starting opencode") == 1
    assert f"starting opencode in {blog}\n" in world.home.log()


def test_typing_in_a_second_opencode_stops_the_reply_that_runs_in_the_first(own_world):
    """As in a standalone TUI beside opencode 2's service."""
    world = own_world.start()
    session = world.session("ok", world.kind.shell("touch never"), "Mine now.").run()
    session.write("go on")
    session.mail("touch never")
    second = world.another_opencode()
    second.start()
    second.open(world.project)
    wait_for(lambda: len(world.home.status()["clients"]) == 2)
    second.prompt(world.project, session.id, "I am back")
    session.hears("I am back")
    assert not session.is_busy()
    wait_for(lambda: not session.asks())
