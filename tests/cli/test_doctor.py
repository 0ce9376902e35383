import socket
import threading

import pytest

from afk.cli.doctor import _opencode
from afk.sandbox.imap import PASSWORD
from afk.sandbox.processes import wait_for


def test_all_is_well_without_opencode_on_path_and_no_mail_is_sent(home):
    home.afk("install")
    home.env["PATH"] = "/usr/bin:/bin"
    doctor = home.afk("doctor")
    assert doctor.returncode == 0, doctor.stdout
    for topic in ("config", "permissions", "IMAP", "SMTP", "folder", "IDLE", "daemon", "plugin"):
        assert f"ok    {topic}: " in doctor.stdout
    assert not home.smtp.mails and not home.is_up()
    assert home.afk("doctor", "--send-test", "--wait", "0.1").returncode == 1
    assert len(home.smtp.mails) == 1


def test_each_fault_is_named_with_a_fix_and_no_secret(home):
    home.configure(folder="Absent", smtp={"password": "wrong-secret"})
    (home.config_dir / "afk.json").chmod(0o644)
    (home.config_dir / "opencode.json").write_text('{"plugin": ["opencode-afk"]}')
    (old := home.root / "opencode").write_text("#!/bin/sh\necho 1.2.3")
    old.chmod(0o755)
    home.env["PATH"] = str(home.root)
    with socket.create_server(("127.0.0.1", home.port)) as squatter:
        threading.Thread(
            target=lambda: squatter.accept()[0].sendall(b"SSH-2.0\r\n"), daemon=True
        ).start()
        doctor = home.afk("doctor")
    assert doctor.returncode == 1 and not doctor.stderr
    lines = doctor.stdout.splitlines()
    faults = (
        "others can read",
        "'Absent'",
        "refused the password",
        "another program",
        "not installed",
        "original afk would",
        "1.2.3",
    )
    for fault in faults:
        [place] = [n for n, line in enumerate(lines) if fault in line]
        assert "fix: " in lines[place + 1]
    assert PASSWORD not in doctor.stdout and "wrong-secret" not in doctor.stdout


def test_it_fails_with_the_mode_on_and_no_daemon(daemon):
    daemon.afk("install")
    daemon.env["PATH"] = "/usr/bin:/bin"
    daemon.switch("on")
    daemon.stop()
    doctor = daemon.afk("doctor")
    assert doctor.returncode == 1 and "FAIL  daemon: email mode is on" in doctor.stdout


@pytest.mark.parametrize(("version", "level"), [("1.18.14", "FAIL"), ("1.18.15", "warn")])
def test_it_fails_for_an_opencode_that_is_too_old(tmp_path, monkeypatch, version, level):
    (program := tmp_path / "opencode").write_text(f"#!/bin/sh\necho {version}")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert [finding.level for finding in _opencode()] == [level]


def test_each_problem_of_the_daemon_is_said_once_and_fails(daemon):
    daemon.afk("install")
    daemon.env["PATH"] = "/usr/bin:/bin"
    daemon.configure(folder="Absent")
    wait_for(lambda: daemon.status()["mailbox"]["problem"])
    assert daemon.afk("status").stdout.count("cannot open") == 1
    doctor = daemon.afk("doctor")
    assert doctor.returncode == 1 and doctor.stdout.count("cannot open") == 1
