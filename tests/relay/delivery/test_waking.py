"""The daemon's side of waking, with a script in the place of opencode."""

import pytest

from afk.sandbox.processes import wait_for
from afk.sandbox.smtp import text_of


@pytest.fixture
def closed(home):
    """Gives a session whose opencode, which is this shell script, has closed."""
    home.configure(tuning={"clientGraceMs": 50, "waitNotifyMs": 100})
    home.start()

    def close(name, script, kind="private"):
        (directory := home.root / name).mkdir()
        (program := home.root / f"{name}.sh").write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o700)
        client = home.client(str(directory), f"ses_{name}")
        launch = {"kind": kind, "program": str(program), "environment": home.env}
        home.call("POST", "/launch", launch | {"instanceId": client.id})
        client.close()
        return f"ses_{name}"

    return close


@pytest.mark.parametrize("kind", ["private", "service"])
def test_a_start_that_fails_is_told_and_the_reply_kept(home, closed, kind):
    home.write("precious", closed("shop", "exit 3", kind))
    assert "precious" in text_of(home.smtp.wait_for("starting it failed (exit 3)"))
    assert home.waiting() == ["precious"] and home.log().count("starting opencode") == 1


def test_a_fourth_server_waits_for_room(home, closed):
    script = "while [ ! -e over ]; do sleep 0.1; done"
    for name in "abcd":
        home.write(name, closed(name, script))
        wait_for(lambda name=name: name == "d" or f"/{name}\n" in home.log())
    home.smtp.wait_for("[omo:ses_d", "three are running")
    assert len(home.status()["background"]) == 3
    (home.root / "a/over").touch()
    wait_for(lambda: str(home.root / "d") in [s["directory"] for s in home.status()["background"]])


def test_nothing_starts_in_a_directory_that_is_gone_or_with_waking_off(home, closed):
    gone, other = closed("gone", "exit 3"), closed("other", "exit 3")
    (home.root / "gone").rmdir()
    home.write("one", gone)
    home.smtp.wait_for("the directory is gone")
    home.configure(wake=False)
    home.status()  # which reads the config
    home.write("two", other)
    home.smtp.wait_for("is off in the config")
    assert "starting opencode" not in home.log()
