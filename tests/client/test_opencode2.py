"""What only opencode 2 has. Runs with --opencode 2."""

import json
import socket
import time
from contextlib import closing

from afk.sandbox.model import Call
from afk.sandbox.processes import free_port, wait_for
from tests.support.opencode1 import Opencode
from tests.support.reports import reported
from tests.support.terminal import Terminal
from tests.support.world import decision


def test_a_reply_wakes_a_directory_that_opencode_has_unloaded(world):
    directory = world.directory()
    session = world.session(
        decision(), "waiting", world.kind.shell("touch woken"), directory=directory
    ).run()
    world.opencode.call("DELETE", "/debug/location", directory)
    wait_for(
        lambda: (
            str(directory) not in str(world.opencode.call("GET", "/debug/location", world.project))
        )
    )
    world.home.reply(session.mail("Which database?"), "SQLite")
    world.home.reply(session.mail("Allow?", "touch woken"), "yes")
    wait_for((directory / "woken").exists)
    assert len(world.clients(directory)) == 1


def test_a_command_that_loads_its_directory_costs_no_model_call(world):
    directory = world.directory()
    session = world.opencode.create(directory, "Not yet loaded")
    world.opencode.command(directory, session, "back")
    assert world.home.call("GET", "/mode")["mode"] == "off"
    assert not any(message["text"] for message in world.opencode.messages(directory, session))


def test_a_form_that_no_plugin_can_answer_is_mailed_for_the_keyboard(world):
    session = world.session().run()
    form = {"title": "Sign in", "fields": [{"key": "q0", "title": "Your PIN", "type": "string"}]}
    world.opencode.call("POST", f"/session/{session.id}/form", world.project, form)
    session.mail("Your PIN", "at the keyboard")
    assert [ask["kind"] for ask in session.asks()] == ["form"]
    session.answer_question("1234")
    wait_for(lambda: not session.asks())


def test_a_script_still_runs_after_a_tool_that_it_called(world):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"http://127.0.0.1:{mute.getsockname()[1]}"
        code = f"await tools.opencode.models({{}}); await fetch('{url}')"
        session = world.session(Call("execute", {"code": code}))
        session.prompt("go")
        mute.settimeout(30)
        with mute.accept()[0]:
            session.prompt("and then")  # typing brings a report
            report = reported(session, lambda report: report.get("running"))
            assert [call["tool"] for call in report["running"]] == ["execute"]
            session.abort()


def test_a_session_that_is_renamed_before_its_first_turn_is_mailed_by_its_last_name(world):
    session = world.session(decision())
    for title in ("First thought", "Second thought"):
        world.opencode.call("PATCH", f"/session/{session.id}", world.project, {"title": title})
    session.run().mail("Which database?", "Second thought")


def test_arguments_that_afk_cannot_read_do_not_fail_the_call(world):
    (world.project / "odd").write_text("its content")
    session = world.session(Call("read", {"path": "odd", "patchText": {"toString": 1}})).run()
    assert "its content" in session.results()[0]


def test_a_model_that_writes_slowly_has_not_stalled(own_world, monkeypatch):
    world = own_world
    world.home.configure(tuning={"stallNotifyMs": 2000})
    world.start().session().run()
    world.home.switch("on")
    slow, hung = world.session(), world.session()
    answer = world.model._answer
    word = json.dumps({"id": "1", "choices": [{"index": 0, "delta": {"content": "word "}}]})

    def trickle(http):
        asker = http.headers["x-opencode-session-id"]
        if asker not in (slow.id, hung.id):
            return answer(http)
        http.send_response(200)
        http.send_header("Content-Type", "text/event-stream")
        http.end_headers()
        while True:  # until opencode hangs up
            http.wfile.write((f"data: {word}\n\n" if asker == slow.id else ":\n\n").encode())
            time.sleep(0.1)

    monkeypatch.setattr(world.model, "_answer", trickle)
    slow.prompt("go")
    began = reported(slow, lambda report: report["activity"] == "working")["since"]
    reported(slow, lambda report: report.get("outputAt", 0) > began + 1000)
    hung.prompt("go")
    hung.mail("Stalled")
    assert slow.is_busy() and not slow.mails("Stalled")


def test_both_versions_share_one_install_daemon_and_directory(own_world):
    world = own_world
    older = Opencode(world.home, world.model)
    world.callback(older.stop)
    world.home.afk("install")
    older.start()  # first, as opencode 1 cannot open a database that opencode 2 has created
    older.create(world.project, "makes the database")
    world.start()
    world.open(world.project, older, clients=2)
    sessions = [world.session(opencode=one) for one in (older, world.opencode)]
    for session in sessions:
        session.write(f"for {session.id}")
    for session in sessions:
        session.hears(f"for {session.id}")
    for command in ("status", "doctor"):
        shown = world.home.afk(command).stdout
        assert "opencode 1.19.6" in shown and "opencode 2.2.5" in shown


def test_the_shared_service_goes_on_by_mail_after_its_tui_has_closed(own_world):
    world, home = own_world, own_world.home

    home.afk("install")
    world.service("set", "port", str(free_port()))
    world.callback(world.service, "stop")
    world.model.unclaimed = [world.kind.shell("touch one"), "all done"]
    with closing(Terminal([world.opencode.program], world.project, world.opencode.env)) as tui:
        tui.shows("ctrl+p")
        wait_for(lambda: world.clients(world.project))
        tui.shows("m1")  # an Enter can get lost while the TUI still loads
        tui.type("/afk")
        tui.shows("Leave the screen")
        tui.press("Space")
        wait_for(lambda: "Leave the screen" not in tui.screen())
        tui.press("Enter")
        tui.shows("Mail goes to me@example.test")
        tui.type("make the file")
        tui.press("Enter")
        mail = world.smtp.wait_for("touch one")
    home.reply(mail, "yes")
    world.smtp.wait_for("all done")
    assert (world.project / "one").exists() and not world.smtp.matching("is gone")


def test_a_command_that_comes_as_plain_text_switches_unless_a_subagent_sent_it(own_world):
    world = own_world.start()
    session = world.session("ok", world.kind.subagent("/back"), "done", "ok").run("/afk ")
    assert world.home.status()["mode"] == "on"
    world.model.unclaimed = ["helped"]
    session.run().finish(3)
    assert not world.model.unclaimed and world.home.status()["mode"] == "on"
    session.run("/back")
    assert world.home.status()["mode"] == "off"
