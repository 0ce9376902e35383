import signal
import socket
import subprocess

from afk.sandbox import http
from afk.sandbox.imap import PASSWORD
from afk.sandbox.processes import wait_for
from tests.support.bench import SESSION


def refusal(status, error):
    return status, {"ok": False, "error": error}


def test_only_health_is_open(daemon):
    def get(path, **headers):
        return http.request(daemon.port, "GET", path, headers=headers)

    bearer = f"Bearer {daemon.secret}"
    assert get("/health", Host="evil.example") == (200, {"ok": True})
    assert get("/mode", Host="evil.example", Authorization=bearer) == refusal(403, "forbidden host")
    for path in ("/mode", "/events", "/pending", "/status", "/nothing"):
        for wrong in ("", "Bearer x", "Bearer é", bearer.lower()):
            assert get(path, Authorization=wrong) == refusal(401, "unauthorized")
    for host in ("LOCALHOST:1", "[::1]:4100", "127.0.0.1"):
        assert get("/mode?x=1", Host=host, Authorization=daemon.secret)[1]["mode"] == "off"
    assert daemon.request("GET", "/nothing") == refusal(404, "not found")
    assert daemon.request("PUT", "/mode") == refusal(404, "not found")


def test_no_request_crashes_it(daemon):
    assert daemon.request("POST", "/mode", b"{") == refusal(400, "invalid body")
    assert daemon.request("POST", "/mode") == refusal(400, 'mode must be "on" or "off"')
    assert daemon.request("POST", "/register", {}) == refusal(400, "sessionID is required")
    incomplete = refusal(400, "uid, sessionID and instanceId are required")
    assert daemon.request("POST", "/ack", {"uid": 1, "sessionID": ""}) == incomplete
    assert daemon.request("POST", "/mode", b" " * 1_000_001)[0] == 413
    for path in ("/mode", "/claim", "/ack", "/decline", "/register", "/report", "/tool", "/switch"):
        for body in (b"[]", b"null", b"\xff", b"[" * 100_000, b'{"sessionID": "\\ud800"}'):
            assert daemon.request("POST", path, body)[0] == 400
    with socket.create_connection(("127.0.0.1", daemon.port)) as link:
        link.sendall(b"\x16\x03 no HTTP\r\n\r\n")
        assert b" 400 " in link.recv(100)
    assert daemon.is_up()


def test_the_originals_protocol_from_mail_to_journal(daemon):
    stream, other = daemon.listen(), daemon.listen()
    assert stream.response.headers["Content-Type"] == "text/event-stream"
    assert stream.raw.startswith(b'retry: 3000\n\nevent: mode\ndata: {"mode":"off"}\n')

    def register():
        return daemon.call("POST", "/register", {"sessionID": SESSION})["alreadyPending"]

    assert [register(), register()] == [False, True]
    uid = daemon.write("\n 好的\n  go on \n")
    delivery = stream.next()
    expected = {
        "uid": str(uid),
        "sessionID": SESSION,
        "body": "好的\n  go on",
        "from": "me@example.test",
    }
    assert delivery == other.next() == expected
    assert wait_for(lambda: daemon.stored("pending.json"))[0].items() >= expected.items()
    assert register()

    assert stream.post("/ack", delivery) == refusal(409, "not the claimant")
    assert not stream.claim(delivery | {"sessionID": "ses_other"})
    assert stream.claim(delivery | {"uid": uid}) and stream.claim(delivery)
    assert not other.claim(delivery)
    assert daemon.stored("pending.json")[0]["claimedBy"] == stream.id
    assert not daemon.flags(uid) and daemon.stored("journal.json") == []

    assert stream.post("/ack", delivery) == (200, {"ok": True})
    assert stream.post("/ack", delivery)[0] == 409
    assert (daemon.stored("pending.json"), daemon.stored("journal.json")) == ([], [str(uid)])
    wait_for(lambda: daemon.flags(uid) == {"\\Seen"})
    assert not register()
    assert daemon.call("DELETE", "/register", {"sessionID": SESSION}) == {"ok": True}
    assert not register()

    daemon.write("/new a task")
    assert stream.next().items() >= {"command": "new", "body": "a task"}.items()
    daemon.switch("off")
    wait_for(lambda: stream.modes == [{"mode": "off"}] * 2)
    assert daemon.state_dir.stat().st_mode & 0o777 == 0o700
    assert {file.stat().st_mode & 0o777 for file in daemon.state_dir.iterdir()} == {0o600}


def test_streams_are_limited(daemon):
    for _ in range(100):
        daemon.listen()
    assert daemon.request("GET", "/events") == refusal(429, "too many SSE clients")


def test_a_second_daemon_exits_without_touching_state(daemon, tmp_path):
    env = daemon.env | {"XDG_STATE_HOME": str(tmp_path / "second")}
    second = subprocess.run([*daemon.command, "daemon"], env=env, capture_output=True)
    assert (second.returncode, second.stdout + second.stderr) == (0, b"")
    assert not (tmp_path / "second").exists()
    daemon.process.send_signal(signal.SIGINT)
    assert daemon.process.wait() == 0


def test_a_bad_config_is_named_and_the_daemon_serves(home):
    home.configure(imap={"port": PASSWORD})
    home.start(watching=False)
    home.switch("on")
    client = home.client()
    result = client.tool(client.session(SESSION), "notify_user", subject="a", message="b")
    shown = home.afk("status").stdout
    assert result.startswith("[ERROR]") and '"imap.port"' in result and '"imap.port"' in shown
    assert PASSWORD not in result + shown + home.log()
