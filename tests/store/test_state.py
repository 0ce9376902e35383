import json
import re
import resource
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from afk import paths
from afk.sandbox.processes import wait_for
from afk.store.state import State
from tests.support.bench import SESSION, other_mail

SECRET = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f"


def originals_folder(home, **files):
    """One reply acked, one waiting and one not yet seen, as the original leaves them."""
    home.state_dir.mkdir(parents=True)
    (home.state_dir / "daemon-secret").write_text(SECRET + "\n")
    assert home.token() == "[omo:ses_abc123XYZ.9daeea5067a804cb6a9f447eb71a130e]"
    home.imap.deliver(other_mail())
    acked, waiting, _ = (home.write(text) for text in ("acked", "waiting", "unseen"))
    with home.imap.session() as app:
        app.select("INBOX", readonly=True)
        validity = app.response("UIDVALIDITY")[1][0].decode()
    entry = {
        "uid": str(waiting),
        "sessionID": SESSION,
        "body": "waiting",
        "from": "me@example.test",
    }
    contents = {
        "mode.json": {"mode": "on"},
        "last-uid.json": {"uidValidity": validity, "lastUid": waiting},
        "journal.json": [acked],
        "pending.json": [entry | {"queuedAt": "soon", "claimedBy": "x", "claimedAt": 1}, {}],
    }
    for name, content in contents.items():
        (home.state_dir / name).write_text(files.get(name, json.dumps(content, indent=2)))


def test_the_originals_state_folder_works_unchanged(home):
    originals_folder(home)
    home.start()
    stream = home.listen()
    assert [stream.take()["body"] for _ in range(2)] == ["waiting", "unseen"]
    assert stream.modes == [{"mode": "on"}] and home.secret == SECRET
    assert len(home.stored("journal.json")) == 3 and not home.waiting()


def test_each_file_can_be_moved_by_its_variable(home, tmp_path):
    names = ("DAEMON_SECRET", "MODE", "LAST_UID", "JOURNAL", "PENDING")
    home.env |= {f"AFK_{name}": str(tmp_path / "moved" / name) for name in names}
    home.start()
    home.switch("on")
    home.write("hello")
    home.listen().take()
    wait_for(lambda: all((tmp_path / "moved" / name).exists() for name in names))
    assert [file.name for file in home.state_dir.iterdir()] == ["afk.log"]


def test_damage_in_the_originals_folder_loses_and_repeats_nothing(home):
    originals_folder(home, **{"pending.json": ""})
    home.start()
    assert home.waiting() == ["waiting", "unseen"]


def history(home):
    """A reply from before the first run, then one acked, one waiting and one not yet seen."""
    home.state_dir.mkdir(parents=True)
    (home.state_dir / "daemon-secret").write_text(SECRET)
    home.imap.deliver(home.mail("before the first run"), arrived=time.time() - 60)
    home.start()
    home.switch("on")
    home.write("acked")
    assert home.listen().take()["body"] == "acked"
    home.settle(home.write("waiting"))
    home.stop()
    home.write("unseen")


@pytest.mark.parametrize(
    ("names", "damage"),
    [
        (["daemon-secret"], b"\0\0\0"),
        (["ledger.db", "last-uid.json"], b'{"uidValidity": "1", "las'),
        (["ledger.db"], b"not a database" * 100),
        (["ledger.db", "pending.json"], b""),
    ],
    ids=lambda value: "+".join(value) if isinstance(value, list) else "",
)
def test_damaged_files_are_kept_aside_and_every_reply_comes_once(home, names, damage):
    history(home)
    for name in names:
        (home.state_dir / name).write_bytes(damage)
    home.start()
    assert home.waiting() == ["waiting", "unseen"] and home.status()["mode"] == "on"
    for name in names:
        assert [kept.read_bytes() for kept in home.state_dir.glob(f"{name}.damaged-*")] == [damage]
    if "ledger.db" in names:
        home.smtp.wait_for("records were damaged", "/status")


@pytest.mark.parametrize(
    "content", ["", "[]", '{"mode": "off", "uidValidity": "1", "lastUid": 99}']
)
def test_the_copies_count_for_nothing_beside_a_sound_ledger(home, content):
    history(home)
    names = ("pending.json", "journal.json", "last-uid.json", "baseline.json", "mode.json")
    for name in names:
        (home.state_dir / name).write_text(content)
    assert json.loads(home.afk("status", "--json").stdout)["mode"] == "on"
    home.start()
    assert home.waiting() == ["waiting", "unseen"] and home.status()["mode"] == "on"
    assert home.stored("mode.json") == {"mode": "on"} and len(home.stored("journal.json")) == 1
    assert all((home.state_dir / name).read_text() != content for name in names)


def test_a_missing_ledger_is_filled_from_the_copies(home):
    history(home)
    (home.state_dir / "ledger.db").unlink()
    home.start()
    assert home.waiting() == ["waiting", "unseen"] and home.status()["mode"] == "on"


def test_a_renumbered_mailbox_is_read_again_and_every_reply_comes_once(home):
    history(home)
    with home.imap.session() as app:
        app.create("New")
        app.select("INBOX")
        app.append("New", None, None, home.mail("has an old reply's UID"))
        app.copy("1:*", "New")
    home.configure(folder="New")
    home.start()
    assert home.waiting() == ["waiting", "has an old reply's UID", "unseen"]
    stream = home.listen()
    assert len({stream.take()["uid"] for _ in range(3)}) == 3


def test_a_new_uid_validity_alone_causes_a_rescan(home, proxy):
    history(home)
    proxy.on_answer = lambda _, data: re.sub(rb"UIDVALIDITY \d+", b"UIDVALIDITY 7", data)
    home.start()
    assert home.waiting() == ["waiting", "unseen"] and proxy.sent("SINCE")
    assert home.stored("last-uid.json")["uidValidity"] == "7"


def test_a_reply_from_before_the_first_connect_is_not_taken_for_history(home, proxy):
    proxy.on_answer = lambda link, _: link.cut() or b""
    home.start(watching=False)
    home.reply(home.ask(home.client()), "hello")
    proxy.on_answer = lambda _, data: data
    wait_for(lambda: home.waiting() == ["hello"])


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="Linux only")
def test_on_a_full_disk_one_warning_goes_and_the_cursor_stays_until_there_is_room(daemon):
    daemon.configure(recipient="phone@example.test")
    daemon.switch("on")
    wait_for(lambda: daemon.status()["outbox"]["recipient"] == "phone@example.test")
    daemon.wait_until_watching()
    stream, cursor = daemon.listen(), daemon.stored("last-uid.json")
    daemon.limit_files(0)
    daemon.write("hello")
    wait_for(lambda: "ledger.db" in daemon.status()["mailbox"]["problem"])
    assert daemon.stored("last-uid.json") == cursor and not stream.deliveries
    daemon.smtp.wait_for("cannot write to its disk")
    daemon.limit_files(resource.RLIM_INFINITY)
    assert stream.take()["body"] == "hello" and not daemon.waiting()
    wait_for(lambda: not daemon.status()["problems"])
    assert len(daemon.smtp.mails) == 1


def test_a_migration_that_fails_leaves_the_ledger_as_it_was():
    State().close()
    with closing(sqlite3.connect(paths.ledger_file())) as ledger, ledger:
        ledger.execute("PRAGMA user_version = 1")
        ledger.execute("""INSERT INTO sent VALUES ('a', '', '', 0, '{"at": 0}')""")
    paths.mode_file().unlink(missing_ok=True)
    paths.mode_file().mkdir()  # which is read last
    opening = [sys.executable, "-c", "import afk.store.state as s; s.State()"]
    assert b"mode.json" in subprocess.run(opening, capture_output=True).stderr
    with closing(sqlite3.connect(paths.ledger_file())) as ledger:
        assert ledger.execute("PRAGMA user_version").fetchall() == [(1,)]
        assert ledger.execute("SELECT body FROM sent").fetchall() == [('{"at": 0}',)]
