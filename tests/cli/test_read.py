import subprocess
import sys

from afk.sandbox.mail_app import new_mail


def read(*arguments):
    command = [sys.executable, "-m", "afk", "read", *arguments]
    return subprocess.run(command, env={"LC_ALL": "C"}, capture_output=True, encoding="utf-8")


def test_read_needs_no_config_and_refuses_in_one_line(tmp_path):
    text = "好的\n    indented\n\nOn Monday, afk <me@example.test> wrote:\n> old"
    (file := tmp_path / "reply.eml").write_bytes(
        new_mail("Re: hi", text, "me@example.test").as_bytes()
    )
    assert read(file).stdout == "好的\n    indented\n"
    file.write_bytes(b"Content-Type: text/html\n\n" + b"<div>" * 100_000)
    for refused in (read(file), read(tmp_path / "absent.eml")):
        assert refused.returncode == 1 and refused.stderr.count("\n") == 1


def test_the_sent_mail_shows_what_was_typed_into_its_quote(tmp_path):
    text = "Should the old table be dropped tonight?\nReply to this mail to go on."
    quote = "From: afk <me@example.test>\nDate: 2 March 2026\n\n" + text.replace("?", "?\nNo.")
    for name, body in (("sent", text), ("reply", quote)):
        (tmp_path / name).write_bytes(new_mail("hi", body, "me@example.test").as_bytes())
    shown = read(tmp_path / "reply", "--sent", tmp_path / "sent").stdout
    assert shown == "> Should the old table be dropped tonight?\nNo.\n"
