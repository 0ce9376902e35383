"""Replies in Junk and Archive."""

import imaplib
import re
import time

import pytest

from afk.mail import folders, imap_syntax
from afk.sandbox.processes import wait_for
from tests.support.bench import other_mail

OFTEN = {"idleRenewMs": 100, "autoIdleDelayMs": 20}
VOUCHED = {"Authentication_Results": "mx.example.test; dmarc=pass header.from=example.test"}


def create(home, *names):
    with home.imap.session() as app:
        for name in names:
            assert app.create(name)[0] == "OK"


def another_look(proxy):
    """A whole one has begun and ended when this returns."""
    looks = len(proxy.sent(" LIST "))
    wait_for(lambda: len(proxy.sent(" LIST ")) >= looks + 2)


def heard(home, *bodies):
    wait_for(lambda: sorted(home.waiting()) == sorted(bodies), f"the replies {bodies}")


@pytest.fixture
def away(home, proxy):
    create(home, "Junk", "Archive")
    home.configure(tuning=OFTEN)
    home.start()
    home.switch("on")
    return home


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ([rb'(\Junk) "/" "Un \"wanted\""', b'() "/" Spam'], {'Un "wanted"': "junk"}),
        ([rb'(\All) "/" Archive', rb'(\Junk) "/" "[Gmail]/Spam"'], {"[Gmail]/Spam": "junk"}),
        ([b'() "/" "&V4NXPpCuTvY-"'], {"&V4NXPpCuTvY-": "junk"}),
        ([b'() "." INBOX.spam', b"() NIL Archive"], {"INBOX.spam": "junk", "Archive": "archive"}),
        ([b'() "/" Work/Archive', rb'(\Noselect) "/" Archives', rb'(\Trash) "/" Junk'], {}),
        ([rb'(\Archive) "/" {3}', bytearray(b"Old"), b""], {"Old": "archive"}),
        ([rb'(\Archive) "/" Watched', b'() "/" Archive'], {}),
    ],
)
def test_which_folders_are_looked_in(answer, expected):
    lines = [b"* LIST " + line if line.startswith(b"(") else line for line in answer]
    assert folders.beside("watched", imap_syntax.listed(lines)) == expected


def test_replies_are_heard_there_and_nothing_else_is_downloaded_or_changed(away, proxy):
    for folder in ("Junk", "Archive"):
        away.imap.deliver(other_mail(500_000), away.mail(folder, **VOUCHED), folder=folder)
    heard(away, "Junk", "Archive")
    stream = away.listen()
    assert {stream.take()["body"] for _ in range(2)} == {"Junk", "Archive"}
    another_look(proxy)
    assert proxy.bytes_down < 300_000 and len(proxy.connections) == 1
    assert not proxy.sent("STORE") and len(proxy.sent("BODY.PEEK[]")) == 2
    opened = len(proxy.sent("EXAMINE"))
    another_look(proxy)
    assert len(proxy.sent("EXAMINE")) == opened


def test_a_reply_in_junk_that_nobody_vouches_for_is_held(away):
    away.imap.deliver(away.mail("doubtful"), folder="Junk")
    wait_for(lambda: [ask["kind"] for ask in away.status()["asks"]] == ["held"])
    assert not away.waiting()


def test_a_draft_never_counts_and_an_archived_reply_counts_once(away, proxy):
    with away.imap.session() as app:
        for folder in ("INBOX", "Junk", "Archive"):
            app.append(
                folder,
                r"(\Draft)",
                imaplib.Time2Internaldate(time.time()),
                away.mail("no", **VOUCHED),
            )
    away.imap.deliver(reply := away.mail("sent", **VOUCHED))
    heard(away, "sent")
    away.imap.deliver(reply, folder="Archive")
    another_look(proxy)
    assert away.waiting() == ["sent"]


def test_the_first_look_replays_nothing_and_each_connect_looks_once(home, proxy):
    create(home, "Archive")
    home.imap.deliver(other_mail(), folder="Archive")
    home.configure(tuning=OFTEN)
    home.start()
    wait_for(lambda: len(proxy.sent(" IDLE")) > 4)
    assert len(proxy.sent(" LIST ")) == 1  # the mode is off, and no ask is open
    home.stop()
    create(home, "Spam")
    home.imap.deliver(home.mail("old", **VOUCHED), arrived=time.time() - 3600, folder="Spam")
    home.imap.deliver(home.mail("new", **VOUCHED), folder="Spam")
    home.start()
    heard(home, "new")


def test_mail_that_reaches_the_inbox_meanwhile_is_heard(away, proxy):
    withheld = []

    def hold_the_return(link, line):
        if b" SELECT " not in line or withheld:
            return line
        withheld.append(line)
        return b""

    another_look(proxy)
    proxy.on_command = hold_the_return
    away.imap.deliver(other_mail(), folder="Junk")
    wait_for(lambda: withheld)
    away.write("meanwhile")
    proxy.each(lambda link: link.server.write(withheld[0]))
    heard(away, "meanwhile")
    assert len(proxy.connections) == 1


@pytest.mark.parametrize("fault", ["refused", "cut", "unfetchable"])
def test_a_folder_that_fails_blocks_nothing_and_is_read_once_it_works(away, proxy, fault):
    opened = [b""]

    def fail(link, line):
        if re.search(rb" (EXAMINE|SELECT) ", line):
            opened[0] = line
        if b"Junk" not in opened[0] or (b"FETCH" if fault == "unfetchable" else b"EXA") not in line:
            return line
        link.cut() if fault == "cut" else link.say(line.split()[0] + b" NO broken")
        return b""

    away.configure(tuning={"backoffInitialMs": 10, "backoffMaxMs": 10})
    wait_for(lambda: len(proxy.connections) == 2)
    proxy.on_command = fail
    for folder in ("Junk", "Archive", "INBOX"):
        away.imap.deliver(away.mail(folder, **VOUCHED), folder=folder)
    heard(away, "Archive", "INBOX")
    another_look(proxy)
    if fault != "unfetchable":
        wait_for(lambda: "cannot read Junk" in str(away.status()["problems"]))
    proxy.on_command = lambda _, line: line
    heard(away, "Archive", "INBOX", "Junk")
    wait_for(lambda: not away.status()["problems"])


def test_a_server_without_idle_or_uidnext_is_looked_through_less_often_than_polled(home, proxy):
    create(home, "Junk")
    home.imap.deliver(other_mail())
    proxy.on_answer = lambda _, data: re.sub(rb"\* OK \[UIDNEXT.*\n| IDLE\b|UIDNEXT \d+", b"", data)
    home.configure(tuning={"pollMs": 10, "idleRenewMs": 400})
    home.start()
    home.switch("on")
    another_look(proxy)
    home.imap.deliver(home.mail("junk", **VOUCHED), folder="Junk")
    home.write("inbox")
    heard(home, "junk", "inbox")
    assert len(proxy.sent(" LIST ")) < len(proxy.sent("NOOP")) / 2
