import signal
import socket
from pathlib import Path

from afk.sandbox.processes import wait_for
from tests.support.world import decision


def test_the_client_starts_revives_and_respects_a_stopped_daemon(own_world):
    world, home = own_world, own_world.home
    home.afk("install")
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        proxy_url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        world.opencode.env |= {"HTTP_PROXY": proxy_url, "http_proxy": proxy_url}
        world.opencode.env |= {"NO_PROXY": f"127.0.0.1:{world.model.port}", "SOME_API_KEY": "k"}
        world.opencode.env["PATH"] = "/usr/bin:/bin"  # where afk is not
        world.opencode.start()
        world.open(world.project)
        pid = home.status()["daemon"]["pid"]
        if (environ := Path(f"/proc/{pid}/environ")).exists():
            assert b"SOME_API_KEY" not in environ.read_bytes()

        session = world.session(decision())
        session.command("afk")
        session.run()
        home.stop(signal.SIGKILL)
        home.reply(session.mail("Which database?"), "SQLite, please")
        session.hears("SQLite, please")
        assert home.status()["daemon"]["pid"] != pid and home.status()["mode"] == "on"

        assert home.afk("stop").returncode == 0
        session.finish(3).script.append(decision())
        assert "afk stop" in session.run().results()[-1]
        assert not home.is_up()
        session.command("afk")
        wait_for(lambda: world.clients(world.project))

        proxy.setblocking(False)
        assert not [r for r in requests_to(proxy) if b"127.0.0.1" in r.partition(b"\r\n")[0]]
    assert "afk" not in world.opencode.output.read_text().replace(str(home.root), "")


def requests_to(server):
    try:
        while True:
            with server.accept()[0] as link:
                yield link.recv(1000)
    except BlockingIOError:
        return


def test_a_reply_goes_to_the_opencode_that_last_ran_the_session(own_world):
    world = own_world.start()
    second = world.another_opencode()
    second.start()
    world.open(world.project, second, clients=2)
    running_in = []
    session = world.session("ok", opencode=second).run()

    def note(_):
        running_in.append([o.is_busy(world.project, session.id) for o in (world.opencode, second)])
        return "noted"

    session.script += [note, note]
    session.write("one")
    session.finish(2).kill_opencode()
    second = session.opencode = world.opencode
    session.write("two")
    session.finish(3)
    assert running_in == [[False, True], [True, True]]
