import json
import subprocess

from afk.sandbox.imap import PASSWORD
from afk.sandbox.processes import free_port


def test_on_status_off_and_stop_from_a_shell(home):
    assert "not running" in home.afk("status").stdout
    on = home.afk("on")
    assert on.returncode == 0 and "Mail goes to me@example.test" in on.stdout
    home.ask(home.client())
    home.settle(home.write("hello", "ses_other"))
    status = json.loads(home.afk("status", "--json").stdout)
    assert (status["mode"], status["mailbox"]["state"]) == ("on", "watching")
    assert [len(status[key]) for key in ("clients", "asks", "waiting")] == [1, 1, 1]
    shown = home.afk("status").stdout
    assert "mode: on" in shown and "Which one?" in shown and "waiting replies: 1" in shown

    assert home.afk("stop").returncode == 0 and not home.is_up()
    assert json.loads(home.afk("status", "--json").stdout)["mode"] == "on"
    assert home.afk("off").returncode == 0 and not home.is_up()
    assert home.stored("mode.json") == {"mode": "off"}


def test_on_says_what_is_broken_and_a_mended_config_applies_at_once(home):
    home.configure(imap={"password": "wrong"}, smtp={"port": free_port()})
    on = home.afk("on")
    assert (
        on.returncode == 1 and "refused the password" in on.stdout and "cannot reach" in on.stdout
    )
    assert "is watched" not in on.stdout
    home.configure(imap={"password": PASSWORD}, smtp={"port": home.smtp.port})
    on = home.afk("on")
    assert on.returncode == 0 and "is watched" in on.stdout and "run `afk install`" in on.stdout


def test_logs_reads_rotated_files_and_follows(home):
    home.state_dir.mkdir(parents=True)
    (home.state_dir / "afk.log").write_text("an old line\n" * 83_333)
    command = [*home.command, "logs", "-f", "-n", "1"]
    with subprocess.Popen(command, env=home.env, stdout=subprocess.PIPE, text=True) as follower:
        try:
            assert follower.stdout.readline() == "an old line\n"
            home.start()
            assert "listens on port" in follower.stdout.readline()
        finally:
            follower.kill()
    assert (home.state_dir / "afk.log").stat().st_size < 10_000
    shown = home.afk("logs").stdout
    assert shown.startswith("an old line") and "listens on port" in shown
