import asyncio
import itertools
import re
import threading
import time
from unittest import mock

import pytest

from afk.config import Server, Tuning
from afk.mail import imap as imap_link
from afk.mail.errors import MailError
from afk.sandbox.imap import PASSWORD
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
    assert not any(home.flags(uid) for uid in uids[:3])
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


def test_mail_that_arrives_during_a_scan_is_found(home, proxy):
    home.start()
    home.stop()
    home.write("first")

    def deliver_before_the_fetch(_, line):
        if b"HEADER.FIELDS" in line:
            proxy.on_command = lambda _, line: line
            second.start()
        return line

    second = threading.Thread(target=home.imap.deliver, args=[home.mail("second")])
    proxy.on_command = deliver_before_the_fetch
    home.start()
    wait_for(lambda: home.waiting() == ["first", "second"], timeout=10)


def test_a_link_cut_in_mid_fetch_loses_nothing(home, proxy):
    def cut_once(link, data):
        if b"BODY[]" in data and len(proxy.connections) == 1:
            link.client.write(data[: len(data) // 2])
            link.cut()
            return b""
        return data

    proxy.on_answer = cut_once
    home.start()
    home.write("hello")
    assert home.listen().take()["body"] == "hello" and len(proxy.connections) == 2


def test_a_silent_link_is_replaced(home, proxy):
    assert (
        Tuning().idle_renew_ms + Tuning().answer_timeout_ms + Tuning().backoff_initial_ms < 75_000
    )
    home.configure(tuning={"idleRenewMs": 200, "answerTimeoutMs": 1000})
    home.start()
    proxy.each(lambda link: setattr(link, "silent", True))
    home.write("hello")
    assert home.listen().take()["body"] == "hello" and "stopped answering" in home.log()


def test_a_machine_that_has_slept_drops_its_link(imap, monkeypatch):
    server = Server(host="127.0.0.1", port=imap.port, user=imap.user, password=PASSWORD)
    wall_clock = itertools.count(step=600)
    monkeypatch.setattr(
        imap_link, "time", mock.Mock(monotonic=time.monotonic, time=wall_clock.__next__)
    )

    async def idle():
        async with imap_link.connect(server, 5) as link:
            await link.wait(60)

    with pytest.raises(MailError, match="slept"):
        asyncio.run(idle())


def test_a_mail_that_the_server_will_not_give_holds_up_nothing_and_is_fetched_later(home, proxy):
    home.start()
    home.stop()
    bad = home.write("bad")
    home.write("good")

    def refuse(link, line):
        if b"FETCH %d" % bad in line:
            link.say(line.split()[0] + b" NO some messages could not be fetched")
            return b""
        return line

    proxy.on_command = refuse
    home.start()
    assert home.waiting() == ["good"] and "fetchable" in home.refusals()
    home.stop()
    proxy.on_command = lambda _, line: line
    home.start()
    wait_for(lambda: home.waiting() == ["good", "bad"])


def test_a_wrong_password_is_named_and_not_hammered(home, proxy):
    home.configure(
        imap={"password": "wrong-secret"}, tuning={"backoffInitialMs": 1, "backoffMaxMs": 1}
    )
    home.start(watching=False)
    wait_for(lambda: home.status()["mailbox"]["problem"])
    shown = home.afk("status").stdout
    assert "refused the password" in shown and "wrong-secret" not in shown + home.log()
    assert len(proxy.sent("LOGIN")) == 1


def test_a_mail_that_is_never_announced_is_found_soon_after_other_activity(home, proxy):
    home.configure(tuning={"autoIdleDelayMs": 500})
    proxy.on_answer = lambda _, data: re.sub(rb"\* [1-9]\d* EXISTS\r\n", b"", data)
    home.start()
    home.write("hello")
    wait_for(lambda: home.waiting() == ["hello"], timeout=15)
