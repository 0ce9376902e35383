import json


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
