import json

from afk.sandbox.processes import wait_for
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
