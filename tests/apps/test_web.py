"""opencode 1's own web front end, which is embedded in its program."""

from base64 import urlsafe_b64encode

from playwright.sync_api import expect

from afk.sandbox.processes import wait_for
from tests.support.opencode1 import Opencode
from tests.support.world import World


def test_commands_show_their_message_and_leave_the_session_alone(browser, tmp_path):
    with World(tmp_path, Opencode) as world, browser.new_page() as page:
        session = world.start().session("hello", Opencode.shell("true"), "done")
        session.run(plan_on_m2=True)
        project = urlsafe_b64encode(bytes(world.project)).decode().rstrip("=")
        page.goto(f"http://127.0.0.1:{world.opencode.port}/{project}/session/{session.id}")
        box = page.locator("[contenteditable=true]")

        def send(command, description, message):
            box.fill(command)
            page.get_by_text(description).wait_for()  # the list of commands has loaded
            box.fill(f"{command} ")
            box.press("Enter")
            expect(page.get_by_text(message)).to_be_visible()
            expect(page.get_by_text("Failed to send command")).to_have_count(0)

        send("/afk", "Leave the screen", "Email mode is on.")
        expect(page.get_by_role("button", name="Stop")).to_have_count(0)
        world.outlast_pause_mail()
        assert len(session.requests) == 1 and not session.mails()
        send("/back", "Back at the screen", "Email mode is off.")

        session.prompt("again", plan_on_m2=True)
        wait_for(session.permission)
        session.command("afk")  # the page has no input box during a prompt
        expect(page.get_by_text("Email mode is on.")).to_have_count(2)
        session.answer_permission("once")
        session.finish(3)
        assert len(session.requests) == 3
        assert "Email mode is" not in "".join(session.requests[-1].texts("user"))
        assert {message["agent"] for message in session.messages()} == {"plan"}
