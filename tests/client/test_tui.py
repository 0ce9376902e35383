from contextlib import closing

from afk.sandbox.processes import wait_for
from tests.support.opencode2 import Opencode2
from tests.support.terminal import Terminal


def test_a_prompt_on_screen_is_answered_by_mail_and_an_exit_is_reported(own_world):
    world, home = own_world, own_world.home
    home.afk("install")
    alone = ["--standalone"] if world.kind is Opencode2 else []
    world.model.unclaimed = [
        world.kind.shell("touch one"),
        "Made one.",
        world.kind.shell("touch two"),
    ]
    with closing(
        Terminal([world.opencode.program, *alone], world.project, world.opencode.env)
    ) as tui:
        tui.shows("ctrl+p")
        wait_for(lambda: world.clients(world.project))
        tui.shows("m1")
        tui.type("/afk")
        tui.shows("Leave the screen")  # the server's command, which must not be the one picked
        tui.press("Enter")
        tui.shows("Mail goes to me@example.test")
        tui.shows("afk: email mode is on")
        tui.type("/back")
        tui.shows("Back at the screen")
        tui.press("Enter")
        tui.shows("Email mode is off")
        wait_for(lambda: "afk: email mode is on" not in tui.screen())
        assert not world.model.requests
        tui.type("make the files")
        tui.press("Enter")
        tui.shows("Allow once")
        tui.press("C-x", "z")
        tui.shows("afk: email mode is on")
        assert not (world.project / "one").exists()
        home.reply(world.smtp.wait_for("touch one"), "yes")
        wait_for((world.project / "one").exists)
        tui.shows("Made one.")
        [(session, requests)] = world.model.requests.items()
        home.write("Use **tabs** in @README.md", session)
        tui.shows("Use **tabs** in @README.md")
        world.smtp.wait_for("touch two")
        assert "<<<" not in tui.screen() and "by email" not in tui.screen()
        told = "".join(requests[-1].texts("user"))
        assert told.count("**tabs**") == 1 and "@README.md\n<<<END" in told
    world.smtp.wait_for("opencode is gone")
    assert not (world.project / "two").exists()
