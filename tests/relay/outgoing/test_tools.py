import signal
from pathlib import Path

import pytest

from afk.sandbox.processes import wait_for
from afk.sandbox.smtp import text_of
from tests.support.bench import SESSION, ago


def test_the_mode_and_an_open_decision_survive_a_kill(daemon):
    daemon.ask(daemon.client())
    daemon.stop(signal.SIGKILL)
    daemon.start()
    client = daemon.client()
    result = client.tool(client.session(SESSION), "request_decision", subject="a", question="b")
    assert result == "A decision is already pending — wait for the reply"
    assert daemon.stored("mode.json") == {"mode": "on"}


def test_messages_can_be_overridden(home):
    tool = {"requested": "Decision requested {oddly}"}
    home.configure(messages={"tool": tool, "decisionBody": {"question": "问题："}})
    home.start()
    client = home.client()
    home.switch("on")
    result = client.tool(client.session(SESSION), "request_decision", subject="a", question="b")
    assert result == tool["requested"]
    text = text_of(home.smtp.mails[0])
    assert text.startswith("问题： b") and "Reply to this email with your answer" in text


def test_bad_arguments_name_the_argument(daemon):
    client = daemon.client()
    daemon.switch("on")
    good = {"subject": "s", "question": "q"}
    for wrong in ({"subject": " "}, {"options": "a"}, {"question": "x" * 200_001}, {"choices": []}):
        result = client.tool(client.session(SESSION), "request_decision", **good | wrong)
        assert result.startswith(f"[ERROR] Bad arguments for request_decision. {next(iter(wrong))}")
    assert "'on' or 'off'" in client.tool(client.session(SESSION), "set_email_mode", mode="yes")
    assert client.tool(None, "notify_user") == "Call from the main session only"
    assert not daemon.smtp.mails
    daemon.ask(client, context=None)


def test_pause_mail_waits_for_subagents_and_a_refused_notification_does_not_stop_it(daemon):
    client = daemon.client()
    refused = client.tool(client.session(SESSION), "notify_user", subject="a", message="b")
    assert refused.startswith("Email mode is off")
    daemon.switch("on")
    client.report(
        client.session("ses_child", parentID=SESSION),
        client.session(SESSION, "idle", since=ago(61), lastText="main", lastTool="notify_user"),
        client.session("ses_young", "idle", since=ago(1), lastText="young"),
        client.session("ses_other", "idle", since=ago(61), lastText="other"),
    )
    daemon.smtp.wait_for("ses_other")
    daemon.settle()
    assert len(daemon.smtp.mails) == 1
    client.report(client.session("ses_child", "idle", parentID=SESSION, since=ago(61)))
    daemon.smtp.wait_for(SESSION)
    daemon.settle()
    assert len(daemon.smtp.mails) == 2


def test_files_go_along_and_only_from_inside_the_directory(daemon, tmp_path):
    (project := tmp_path / "shop").mkdir()
    contents = {"shot.png": b"\x89PNG\r\n\x1a\n1", "log.txt": "日志".encode(), ".env": b"A=1"}
    contents |= {"big": bytes(10_000_001), "notes": b"-----BEGIN EC PRIVATE KEY-----"}
    for name, data in contents.items():
        (project / name).write_bytes(data)
    (tmp_path / "outside").write_text("private")
    (project / "link").symlink_to(tmp_path / "outside")
    client = daemon.client(str(project))
    daemon.switch("on")
    causes = {"../outside": "is outside", "link": "links to outside", ".env": "secrets"}
    causes |= {"notes": "secrets", "big": "10 MB", ".": "not a file", "a\0": "cannot be read"}
    for name, cause in causes.items():
        arguments = {"subject": "s", "message": "m", "files": ["log.txt", name]}
        result = client.tool(client.session(SESSION), "notify_user", **arguments)
        assert result.startswith("[ERROR] Nothing was mailed") and cause in result
    assert not daemon.smtp.mails

    mail = daemon.ask(client, files=["shot.png", str(project / "log.txt")], options=["A"])
    parts = {part.get_filename(): part for part in mail.walk() if part.get_filename()}
    assert {name: part.get_payload(decode=True) for name, part in parts.items()} == {
        name: contents[name] for name in ("shot.png", "log.txt")
    }
    assert f'<img src="cid:{parts["shot.png"]["Content-ID"].strip("<>")}"' in text_of(mail, "html")


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="Linux only")
def test_large_mails_leave_the_daemon_no_larger(daemon, tmp_path):
    (project := tmp_path / "shop").mkdir()
    (project / "data.bin").write_bytes(bytes(9_000_000))
    client = daemon.client(str(project))
    daemon.ask(client, session="ses_small")
    before = daemon.memory_mib("VmRSS")
    daemon.ask(client, files=["data.bin"])
    wait_for(lambda: daemon.memory_mib("VmRSS") < before + 15, "the memory to be given back", 10)
