import shutil
import threading

import pytest

from afk.sandbox.model import SUMMARY, Fail
from afk.sandbox.processes import wait_for
from afk.sandbox.smtp import text_of


def delivered(session, text):
    uid = session.write(text)
    wait_for(lambda: str(uid) in session.world.home.stored("journal.json"), text)


def answered_by(session, text, command=""):
    """The agent and model that answer this mail."""
    calls = len(session.requests)
    session.write(f"{command} {text}".strip())
    session.hears(text)
    assert len(session.finish(calls + 1).requests) == calls + 1
    answers = [m for m in session.messages() if m["role"] == "assistant"]
    return answers[-1]["agent"], session.requests[-1].body["model"]


def test_a_switch_calls_no_model_and_lasts(world):
    session = world.session().run()
    for command, notice in (("/plan", "agent is now plan"), ("/model m2", "model is now fake/m2")):
        session.write(command)
        session.mail(notice)
    assert len(session.requests) == 1 and not session.is_busy()
    assert answered_by(session, "think first") == ("plan", "m2")
    assert answered_by(session, "do it !`touch x`", "/build") == ("build", "m2")
    assert answered_by(session, "and the docs", "/model m1") == ("build", "m1")
    assert answered_by(session, "look again", "/agent plan") == ("plan", "m1")
    assert not (world.project / "x").exists()


@pytest.mark.parametrize(
    ("command", "notice", "then"),
    [
        ("/plan", "agent is now", ("plan", "m1")),
        ("/model m2", "model is now", ("build", "m2")),
        ("/compact", "being compacted", ("build", "m1")),
    ],
)
def test_a_command_in_a_turns_last_step_adds_no_step(world, command, notice, then):
    release = threading.Event()
    session, other = world.session(lambda _: release.wait(30) and "done"), world.session()
    session.prompt("go")
    wait_for(lambda: session.requests)
    session.write(command)
    delivered(other, "not held up")
    release.set()
    session.mail(notice)
    assert len(session.finish(1).requests) == 1
    assert answered_by(session, "think first") == then
    assert len(world.model.compactions[session.id]) == (command == "/compact")


def test_text_follows_a_compaction_that_holds_up_no_other_session(world):
    session, other, release = world.session().run(), world.session(), threading.Event()
    world.model.summaries[session.id] = [lambda _: release.wait(30) and SUMMARY]
    session.write("/compact\nnow the tests")
    wait_for(lambda: world.model.compactions[session.id])
    other.write("not held up")
    other.hears("not held up")
    release.set()
    session.hears("now the tests")
    assert "The work so far" in str(session.finish(2).requests[-1].body)
    assert len(world.model.compactions[session.id]) == 1 and len(session.requests) == 2


def test_a_failed_compaction_is_mailed_and_swallows_no_reply(world):
    session = world.session().run()
    world.model.summaries[session.id] = [Fail(400, "No credit for a summary")]
    session.write("/compact")
    session.mail("No credit for a summary")
    assert answered_by(session, "carry on") == ("build", "m1")


def test_a_compaction_whose_ack_was_lost_is_not_repeated(own_world):
    world, home = own_world, own_world.home
    home.configure(tuning={"clientGraceMs": 100})
    session = world.start().session().run()
    session.kill_opencode()
    home.settle(session.write("/compact"))
    home.afk("stop")
    unacked = shutil.copytree(home.state_dir, home.root / "unacked")
    for _ in range(2):
        shutil.rmtree(home.state_dir)
        shutil.copytree(unacked, home.state_dir)
        home.start()
        world.opencode.start()
        world.open(world.project)
        wait_for(lambda: not home.waiting() and world.model.compactions[session.id])
        session.finish(1)
        home.settle()
        world.opencode.stop()
        home.afk("stop")
    assert len(session.mails("being compacted")) == 2
    assert len(world.model.compactions[session.id]) == 1


def test_another_model_ends_a_long_retry(world):
    limited = Fail(429, "Slow down", {"retry-after": "600"})
    session = world.session(*[lambda r: limited if r.body["model"] == "m1" else "ok"] * 5)
    session.prompt("go")
    world.home.reply(session.mail("Slow down", "tries again at"), "/model m2\ntry this one")
    session.hears("try this one")
    assert [request.body["model"] for request in session.finish(2).requests] == ["m1", "m2"]


def test_the_daemon_knows_the_choices_and_what_the_keyboard_chose(world):
    session = world.session().run().run("think", plan_on_m2=True)
    session.write("/model")
    listed = text_of(session.mail("fake/small"))
    assert "fake/m1" in listed
    session.write("/agent title")
    listed = text_of(session.mail("build", "plan", "title"))
    assert "compaction" not in listed and "explore" not in listed
    session.write("/status")
    session.mail("plan · fake/m2")


def test_new_starts_in_another_project(world):
    other = world.directory("blog")
    world.open(other)
    world.session().run().write("/new @blog Fix the feed")
    world.smtp.wait_for("new session created", "[blog]")
    [new] = world.opencode.sessions(other)
    [request] = wait_for(lambda: world.model.requests[new["id"]])
    assert "\nFix the feed\n" in "".join(request.texts("user"))
