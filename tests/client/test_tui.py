from contextlib import closing

from afk.sandbox.processes import wait_for
from tests.support.terminal import Terminal


def test_a_prompt_on_screen_is_answered_by_mail_and_an_exit_is_reported(own_world):
    world, home = own_world, own_world.home
    home.afk("install")
    world.model.unclaimed = [world.kind.shell("touch one"), world.kind.shell("touch two")]
    with closing(Terminal([world.opencode.program], world.project, world.opencode.env)) as tui:
        tui.shows("ctrl+p")
        tui.type("/afk ")
        tui.press("Enter")
        tui.shows("Email mode is on")
        tui.type("make the files")
        tui.press("Enter")
        tui.shows("Allow once")
        home.reply(world.smtp.wait_for("touch one"), "yes")
        wait_for((world.project / "one").exists)
        tui.shows("touch two")
        world.smtp.wait_for("touch two")
    world.smtp.wait_for("opencode is gone")
    assert not (world.project / "two").exists()
