"""What would otherwise leave the user, or the agent, waiting unheard."""

import threading

from afk.sandbox.processes import wait_for
from afk.sandbox.smtp import text_of
from tests.support.opencode1 import Opencode


def test_a_hung_command_is_mailed_and_one_that_prints_is_not(own_world):
    world, home = own_world, own_world.home
    home.configure(tuning={"stallNotifyMs": 2000})
    world.start().session().run()  # opencode's first turn is slow to begin
    home.switch("on")
    printing = world.session(world.kind.shell("until [ -e done ]; do echo .; sleep 0.1; done"))
    hung = world.session(world.kind.shell("sleep 60"))
    for session in (printing, hung):
        session.prompt("go")
        home.reply(session.mail("Allow?"), "yes")

    stalled = hung.mail("Stalled", "sleep 60")
    home.settle(uid := home.reply(stalled, "any news?"))
    wait_for(lambda: str(uid) in home.stored("journal.json"))
    assert hung.is_busy() and len(hung.requests) == 1
    home.reply(stalled, "/stop")
    assert "any news?" in text_of(hung.mail("the session is stopped"))
    assert printing.is_busy() and not hung.is_busy()
    (world.project / "done").touch()
    printing.finish(2).mail("Idle")
    assert not printing.mails("Stalled") and len(hung.requests) == 1


def test_a_huge_diff_is_mailed_in_part_and_blocks_nobody(world):
    file = world.project / "huge.txt"
    file.write_text(("x" * 999_999 + "\n") * 33)
    huge = world.session(world.kind.write(file, "small\n"))
    huge.prompt("go")
    mail = huge.mail("Allow?", "huge.txt")
    assert "left out" in text_of(mail)
    world.session("another session").run().mail("another session")
    world.home.reply(mail, "/no")
    huge.finish(1)


def test_a_no_with_text_is_read_once_though_two_prompts_are_open(world):
    session = world.session([world.kind.shell(f"touch {name}") for name in ("left", "right")])
    session.prompt("go")
    session.mail("touch left")
    world.home.reply(session.mail("touch right"), "no, use the other folder")
    session.hears("use the other folder")
    session.finish(2)
    copies = 1 if world.kind is Opencode else 2  # opencode 2 makes it each call's result
    assert str(session.requests[-1].body).count("use the other folder") == copies
    assert len(session.requests) == 2 and not (world.project / "right").exists()


def test_a_stop_returns_the_unread_reply_and_nothing_wakes_the_session(world):
    home, release = world.home, threading.Event()
    session = world.session("ready", lambda _: release.wait(30) and "too late").run()
    session.write("read in time")
    session.hears("read in time")
    uid = session.write("never read")
    wait_for(lambda: str(uid) in home.stored("journal.json"))
    session.write("/stop")
    confirmation = text_of(session.mail("the session is stopped"))
    release.set()
    world.outlast_pause_mail()
    assert not session.is_busy() and len(session.requests) == 2
    assert "never read" in confirmation and "read in time" not in confirmation

    session.write("carry on")
    session.hears("carry on")
    assert session.times_told("never read") == (0 if world.kind is Opencode else 1)  # as stored
    assert "never read" not in str(session.requests[-1].body)
    assert "read in time" in str(session.requests[-1].body)
