from pathlib import Path

from afk import paths
from afk.sandbox.mail_app import reply_to


def test_files_are_saved_privately_under_safe_names(desk):
    desk.report()
    reply = reply_to(desk.decision(), "see these")
    for name in ("../../.bashrc", "a b;$(x)\u202e.zip", "same", "same", "中" * 300):
        reply.add_attachment(b"PK\x03\x04", "application", "zip", filename=name)
    reply.add_attachment(b"\x00\x00\x00 ftypheic", "image", "png", filename="fake.png")
    reply.add_attachment("日志", charset="gb18030", filename="log.txt")
    reply.add_attachment("x" * 100_001, filename="long.txt")
    reply.add_attachment(b"+2AA-", "text", "plain", filename="odd", params={"charset": "utf-7"})
    desk.receive(reply)

    [offer], files = desk.offers, [Path(file.path) for file in desk.deliveries[0].files]
    assert [file.name for file in files[:4]] == ["1-bashrc", "2-a_b_x_.zip", "3-same", "4-same"]
    assert {file.parent.parent for file in files} == {paths.attachments_dir()}
    assert {(f.stat().st_mode & 0o777, f.parent.stat().st_mode & 0o777) for f in files} == {
        (0o600, 0o700)
    }
    text, log = offer["texts"]
    assert all(str(file) in text for file in files) and "\n日志" in log and not offer["images"]


def test_long_text_is_saved_whole_and_never_approves(desk):
    desk.report(prompts=[{"kind": "permission", "id": "1", "action": "bash"}])
    desk.reply(desk.mails()[0], "yes" + "\n" * 100_000 + "but back up first")
    assert not desk.deliveries
    text = "a line of a log\n" * 10_000
    desk.reply(desk.decision(), text)
    [body] = desk.bodies
    assert Path(body.rpartition(" in ")[2].rstrip("]")).read_text() == text.strip()


def test_a_mail_over_the_limit_gets_a_notice_and_is_not_downloaded(home, proxy):
    home.start()
    home.imap.deliver(home.mail("look") + (b"x" * 998 + b"\r\n") * 30_001)
    home.smtp.wait_for("over 30 MB")
    assert not home.waiting() and proxy.bytes_down < 200_000
