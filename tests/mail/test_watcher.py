from afk.sandbox.processes import wait_for
from tests.support.bench import other_mail


def test_mail_from_while_it_was_down_is_found_even_if_read(daemon):
    daemon.stop()
    daemon.imap.deliver(other_mail(), daemon.mail("one"), other_mail())
    uid = daemon.write("two")
    with daemon.imap.session() as app:
        app.select("INBOX")
        app.store("1:*", "+FLAGS", "\\Seen")
    daemon.start()
    assert daemon.waiting() == ["one", "two"]
    assert daemon.stored("last-uid.json")["lastUid"] == uid


def test_other_mail_is_not_changed_stored_or_downloaded(home, proxy):
    home.start()
    stream = home.listen()
    uids = [home.imap.deliver(other_mail(size)) for size in (2_000_000, *[50_000] * 20)]
    home.write("hello")
    stream.take()
    wait_for(lambda: proxy.sent("STORE"))
    assert proxy.bytes_down < 500_000
    assert not any(home.imap.flags(uid) for uid in uids[:3])
    assert len(proxy.connections) == 1 and not proxy.sent("SEEN") + proxy.sent("SEARCH SUBJECT")
    stored = b"".join(file.read_bytes() for file in home.state_dir.iterdir())
    assert b"Lunch" not in stored and b"friend@" not in stored


def test_a_push_is_answered_with_one_fetch(home, proxy):
    home.configure(tuning={"autoIdleDelayMs": 60_000})
    home.start()
    stream, before = home.listen(), len(proxy.commands)
    home.write("hello")
    stream.next()
    done, fetch = proxy.commands[before : before + 2]
    assert done == b"DONE\r\n" and b"BODY.PEEK[]<0.65536>" in fetch


def test_a_reply_longer_than_the_first_fetch_arrives_whole(daemon):
    stream, text = daemon.listen(), "\n".join(f"line {n}" for n in range(9000))
    daemon.write(text)
    assert stream.next()["body"] == text


def test_deleting_mail_does_not_hide_the_next(daemon):
    stream = daemon.listen()
    daemon.settle(daemon.imap.deliver(*[other_mail()] * 3))
    with daemon.imap.session() as app:
        app.select("INBOX")
        app.store("1:*", "+FLAGS", "\\Deleted")
        app.expunge()
    daemon.write("hello")
    assert stream.next(timeout=10)["body"] == "hello"
