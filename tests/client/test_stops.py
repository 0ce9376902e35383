import signal
import threading
import uuid

import pytest

from afk.sandbox.model import Call, Fail
from afk.sandbox.processes import wait_for
from afk.sandbox.smtp import text_of
from tests.support.opencode1 import Opencode
from tests.support.world import decision


def touching(world):
    """A shell call, and the file that it would make."""
    file = world.project / uuid.uuid4().hex
    return world.kind.shell(f"cd . && touch {file.name} # note"), file


def blocked(world, *steps):
    session = world.session(*steps)
    session.prompt("go")
    return session


def questions(*texts, multiple=False):
    options = [{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cool"}]
    asked = [
        {"question": t, "header": "h", "options": options, "multiple": multiple} for t in texts
    ]
    return Call("question", {"questions": asked})


def test_a_yes_allows_one_command_and_never_the_next(world):
    (first, made), (second, not_made) = touching(world), touching(world)
    session = blocked(world, first, second)
    mail = session.mail(made.name)
    assert f"\ncd . && touch {made.name} # note\n" in text_of(mail)
    assert "starts with “touch”" in text_of(mail) and "[shop]" in mail["Subject"]
    world.home.reply(mail, "Yes!")
    next_mail = session.mail(not_made.name)
    world.home.reply(mail, "yes")
    session.mail("too late")
    world.home.reply(next_mail, "use the other folder")
    session.hears("use the other folder")
    session.finish(3)
    assert made.exists() and not not_made.exists() and len(session.mails("Allow?")) == 2


def test_permissions_that_open_together_share_a_mail(world):
    calls, files = zip(*(touching(world) for _ in range(3)), strict=True)
    session = blocked(world, list(calls))
    mail = session.mail(*(file.name for file in files))
    second = sorted(files, key=lambda file: text_of(mail).rindex(file.name))[1]
    world.home.reply(mail, "/yes 2")
    wait_for(second.exists)
    assert [file for file in files if file.exists()] == [second]
    world.home.reply(mail, "yes")
    session.finish(2)
    assert all(file.exists() for file in files) and len(session.mails("Allow?")) == 1


def test_a_refusal_of_several_permissions_is_read_once(world):
    calls, files = zip(*(touching(world) for _ in range(2)), strict=True)
    session = blocked(world, list(calls))
    world.home.reply(session.mail(*(file.name for file in files)), "use the other folder")
    session.hears("use the other folder")
    assert len(session.finish(2).requests) == 2 and session.times_told("other folder") <= 1
    assert not any(file.exists() for file in files)
    wait_for(lambda: not session.asks() and not world.home.waiting())
    assert not session.mails("too late")


def test_always_allows_the_next_too(world):
    directory = world.directory()
    session = world.session(
        *(world.kind.shell(f"mkdir {name}") for name in "ab"), directory=directory
    )
    session.prompt("go")
    world.home.reply(session.mail("mkdir a"), "always")
    session.finish(3)
    assert (directory / "b").exists() and len(session.mails("Allow?")) == 1


def test_a_subagents_prompt_is_mailed_for_its_main_session(world):
    call, file = touching(world)
    world.model.unclaimed = [call]
    session = blocked(world, world.kind.subagent("do it"))
    world.home.reply(session.mail("subagent", file.name), "/yes")
    session.finish(2)
    assert file.exists()


def test_an_edit_shows_its_whole_diff_unless_it_is_secret(world):
    content = "".join(f"line {n}\n" for n in range(3000))
    files = (world.project / "long.txt", world.project / ".env.test")
    session = blocked(
        world, world.kind.write(files[0], content), world.kind.write(files[1], "KEY=hush")
    )
    mail = session.mail("long.txt")
    assert content.replace("line", "+line") in text_of(mail)
    world.home.reply(mail, "ok")
    assert "hush" not in text_of(session.mail(".env.test"))
    assert files[0].read_text() == content
    session.abort()


def test_the_keyboard_or_an_abort_closes_a_prompt_first(world):
    for close in ("keyboard", "abort"):
        call, file = touching(world)
        session = blocked(world, call)
        mail = session.mail(file.name)
        session.abort() if close == "abort" else session.answer_permission("reject")
        wait_for(lambda session=session: not session.asks())
        world.home.reply(mail, "yes")
        session.mail("too late")
        assert not file.exists()
    world.outlast_pause_mail()
    assert len(session.mails()) == 2


def test_questions_take_numbers_labels_and_free_text(world):
    many = questions("First?", "Second?", multiple=True)
    session = blocked(world, questions("Colour?"), many, questions("Third?", "Fourth?"))
    mail = session.mail("Colour?")
    assert "1. Red: warm\n2. Blue: cool" in text_of(mail)
    world.home.reply(mail, "2")
    session.hears('"Colour?"="Blue"')
    world.home.reply(session.mail("First?", "Second?"), "1, blue\nteal")
    session.hears('"First?"="Red, Blue", "Second?"="teal"')
    world.home.reply(session.mail("Third?"), "Surprise me.\nReally.\nAnything.")
    session.hears("Surprise me.\nReally.\nAnything.")


def test_a_late_answer_to_a_question_or_decision_arrives_as_text(world):
    session = blocked(world, questions("Colour?"), decision(options=["SQLite", "Postgres"]))
    question = session.mail("Colour?")
    session.answer_question("Red")
    session.finish(3).run("SQLite")
    for mail, expected in ((question, "Blue"), (session.mail("Which database?"), "Postgres")):
        world.home.reply(mail, "2")
        assert "It came late" in session.hears(f">>>\n{expected}\n<<<")


def test_an_error_is_mailed_once_and_a_reply_starts_a_turn(world):
    session = world.session(Fail(400, "Your credit is used up")).run()
    mail = session.mail("Your credit is used up")
    world.outlast_pause_mail()
    assert len(session.mails()) == 1
    world.home.reply(mail, "topped up")
    session.hears("topped up")


def test_long_retrying_is_mailed_and_a_reply_ends_the_wait(world):
    limited = Fail(429, "Slow down", {"retry-after": "600"})
    session = blocked(world, lambda request: limited)
    session.script += [lambda r: "ok" if "try now" in "".join(r.texts("user")) else limited] * 5
    world.home.reply(session.mail("Slow down", "tries again at"), "try now")
    session.hears("try now")
    assert session.times_told("try now") == 1


@pytest.mark.parametrize("end", ["reject", "abort"])
def test_text_for_a_blocked_session_runs_afterwards(world, end):
    call, file = touching(world)
    session = blocked(world, call)
    session.mail(file.name)
    session.write("also fix the docs")
    session.mail("waits behind", file.name)
    session.abort() if end == "abort" else session.answer_permission("reject")
    session.hears("also fix the docs")


def test_text_stored_just_before_a_prompt_is_not_stranded(world):
    (call, file), release = touching(world), threading.Event()
    session = blocked(world, lambda _: release.wait(30) and call)
    wait_for(lambda: session.requests)
    uid = session.write("also fix the docs")
    wait_for(lambda: str(uid) in world.home.stored("journal.json"))
    release.set()
    session.mail(file.name)
    session.abort()
    session.hears("also fix the docs")
    assert session.times_told("also fix the docs") == 1


def test_commands_by_mail_call_no_model_and_only_stop_closes_the_ask(world):
    directory = world.directory()
    (directory / "app.py").write_text("print('new')\n")
    (directory / ".env").write_text("KEY=hush\n")
    session = world.session(world.kind.shell("touch never"), directory=directory)
    session.prompt("go")
    mail = session.mail("touch never")
    for command in ("/status", "/diff", "/help"):
        world.home.reply(mail, command)
    status = text_of(session.mail("Live sessions"))
    assert (
        f"{directory.name}: A test\nwaiting for under a minute\nbuild · fake/m1\nwaits on: "
        in status
    )
    diff = session.mail("changes in the work tree", ".env")
    [patch] = [part.get_content() for part in diff.iter_attachments()]
    assert "+print('new')" in patch and "hush" not in patch + text_of(diff)
    session.mail("/new TASK")
    assert len(session.asks()) == 1

    world.home.reply(mail, "/stop")
    session.mail("the session is stopped")
    assert not session.is_busy() and len(session.requests) == 1
    wait_for(lambda: not session.asks())
    session.write("/etc/hosts is wrong")
    session.hears("/etc/hosts is wrong")


def test_stops_from_before_the_mode_or_while_the_daemon_was_down_and_a_crash(own_world):
    world, home = own_world.start(), own_world.home
    (early, made), (late, _) = touching(world), touching(world)
    first = blocked(world, early)
    wait_for(first.permission)
    assert not world.smtp.mails
    home.switch("on")
    home.reply(first.mail(made.name), "yes")
    first.finish(2).mail("Idle")

    home.afk("stop")
    second, failed = blocked(world, late), world.session(Fail(400, "No credit")).run()
    wait_for(second.permission)
    home.afk("on")
    mail = second.mail("Allow?")
    failed.mail("No credit")
    home.settle()
    recap = home.afk("off").stdout
    assert "mails sent 4, answers taken 1, commands approved 1" in recap
    assert made.name in recap and "Still waiting (1)" in recap

    home.switch("on")
    world.opencode.stop(signal.SIGKILL)
    gone = second.mail("opencode is gone")
    home.reply(mail, "yes")
    second.mail("lost with opencode")
    home.reply(gone, "pick it up again")
    world.opencode.start()
    world.open(world.project)
    second.hears("pick it up again")
    assert len(world.smtp.matching("is gone")) == 1 and len(second.mails("Allow?")) == 1


def test_a_pause_mail_names_the_branch_the_files_and_the_todos(world):
    (directory := world.directory()).joinpath("others.py").write_text("pass\n")
    todos = [{"content": "Write it", "status": "completed", "priority": "high"}]
    has_todos = world.kind is Opencode
    steps = [Call("todowrite", {"todos": todos})] * has_todos
    steps.append(world.kind.write(directory / "new.py", "pass\n"))
    session = world.session(*steps, "done", directory=directory)
    session.prompt("go")
    wait_for(session.permission)
    session.answer_permission("once")
    text = text_of(session.mail("Idle"))
    assert "new.py  +1 -0" in text and "trunk" in text and "others.py" not in text
    assert ("[x] Write it" in text) == has_todos
