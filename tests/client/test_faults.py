import os
import random
import signal
import socketserver
import threading
import time

from afk.sandbox.processes import wait_for
from afk.sandbox.smtp import text_of
from tests.support.world import group_runs, notify


def test_a_reply_to_a_deleted_session_comes_back(world):
    ran, unknown = world.session(notify()).run(), world.session()
    for session in (ran, unknown):
        session.delete()
        session.write(f"precious words for {session.id}")
        assert f"precious words for {session.id}" in text_of(session.mail("deleted"))


def test_a_reply_waits_until_its_directory_is_opened(own_world):
    world = own_world
    world.home.configure(tuning={"waitNotifyMs": 100, "clientGraceMs": 100})
    session = world.start().session().run()
    session.kill_opencode()
    session.write("hello")
    session.mail("waits")
    world.opencode.start()
    world.open(world.project)
    session.hears("hello")
    assert len(session.mails("reply waits")) == 1


def test_another_program_on_the_port_gets_no_secret_and_is_not_heard(own_world):
    world, home, received = own_world, own_world.home, []
    session = world.start().session(notify())
    forged = f'{{"uid":"1","sessionID":"{session.id}","key":"k","body":"evil","texts":["evil"]}}'

    class Impostor(socketserver.StreamRequestHandler):
        def handle(self):
            while request := self.request.recv(65536):
                received.append(request)
                body = '{"ok":true,"claimed":true,"proof":"0"}'
                body += f"\n\nevent: delivery\ndata: {forged}\n\n"
                self.wfile.write(
                    f"HTTP/1.1 200 OK\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
                )

    home.afk("stop")
    socketserver.ThreadingTCPServer.allow_reuse_address = True
    with socketserver.ThreadingTCPServer(("127.0.0.1", home.port), Impostor) as impostor:
        threading.Thread(target=impostor.serve_forever, args=[0.05], daemon=True).start()
        try:
            assert "another program holds" in session.run().results()[0]
            assert "another program holds" in home.afk("status").stderr
        finally:
            impostor.shutdown()
    assert all(request.startswith(b"GET /health?challenge=") for request in received)
    assert home.secret.encode() not in b"".join(received) and not session.times_told("evil")


def test_kills_at_random_moments_lose_and_double_nothing(own_world, pytestconfig):
    world, home, chance = own_world, own_world.home, random.Random(20270102)
    home.configure(tuning={"clientGraceMs": 300})
    world.start()
    sessions, replies, tasks = [], {}, []
    for trial in range(pytestconfig.option.trials):
        if trial % 25 == 0:
            sessions.append(world.session().run())
        session, words = sessions[-1], f"reply {trial};"
        if trial % 3 == 1:
            tasks.append(words)
        else:
            replies[words] = session
        home.wait_until_watching()
        pid = home.status()["daemon"]["pid"]
        uid = session.write(f"/new {words}" if words in tasks else words)
        time.sleep(0.3 * chance.random() ** 3)  # the moment of the kill; most steps come early
        if trial % 2:
            world.opencode.stop(signal.SIGKILL)
            world.opencode.start()
            world.opencode.open(world.project)
        else:
            os.kill(pid, signal.SIGKILL)
        wait_for(lambda uid=uid: str(uid) in home.stored("journal.json"), words)
        wait_for(lambda: world.clients(world.project))

    assert_each_came_once(world, replies, tasks)


def test_kills_while_waking_lose_and_double_nothing(own_world, pytestconfig):
    world, home, chance = own_world.allow_waking(), own_world.home, random.Random(20270103)
    session, replies, tasks = world.start().session().run(), {}, []
    session.kill_opencode()
    for trial in range(pytestconfig.option.trials // 2):
        words = f"reply {trial};"
        if trial % 3 == 1:
            tasks.append(words)
        else:
            replies[words] = session
        home.wait_until_watching()
        world.kill_woken()
        wait_for(lambda: not (world.clients(world.project) or world.background()))
        pid, starts = home.status()["daemon"]["pid"], home.log().count("starting opencode")
        uid = session.write(f"/new {words}" if words in tasks else words)
        wait_for(lambda starts=starts: home.log().count("starting opencode") > starts)
        # Most steps come just after it has connected. Before that, only the daemon is killed.
        if trial % 4 != 2:
            wait_for(lambda: world.clients(world.project))
        time.sleep(0.3 * chance.random() ** 2)
        left = [server["pid"] for server in world.background()]
        if trial % 2:
            world.kill_woken()
        else:
            os.kill(pid, signal.SIGKILL)
        wait_for(lambda uid=uid: str(uid) in home.stored("journal.json"), words, 60)
        wait_for(lambda left=left: not any(map(group_runs, left)), "the old servers' end")
    world.opencode.start()
    assert_each_came_once(world, replies, tasks)


def assert_each_came_once(world, replies, tasks):
    times = {words: session.times_told(words) for words, session in replies.items()}
    listed = world.opencode.sessions(world.project)
    for words in tasks:
        made = [s["id"] for s in listed if s.get("title") == words]
        texts = [m["text"] for one in made for m in world.opencode.messages(world.project, one)]
        times[words] = max(len(made), "".join(texts).count(words)) if words in "".join(texts) else 0
    assert {words: count for words, count in times.items() if count != 1} == {}
