"""What a person or an agent waits for, on a new state folder and on a heavy one."""

import os
from contextlib import closing
from unittest import mock

from afk import clock
from afk.letter import Letter, markdown
from afk.mail.token import base36
from afk.protocol import SessionReport
from afk.store.records import Decision, Sent, Session
from afk.store.state import State
from benchmarks.rig import REPORT, median_ms, show, timed

MONTH_OF_MAILS = 10_000
CLIENTS = 50


def _fill_a_month(home):
    env = {"XDG_STATE_HOME": str(home.state_dir.parents[1])}
    with (
        mock.patch.dict(os.environ, env, clear=True),
        closing(State()) as state,
        state.transaction(),
    ):
        letter = Letter(want="Decide", topic="Which?", blocks=[markdown(REPORT * 20)])
        for number in range(MONTH_OF_MAILS):
            at, session = clock.now() - 250_000 * (number + 1), f"ses_old{number // 10}"
            same = {"key": base36(at), "session_id": session, "at": at}
            state.sent.put(Sent(**same, state="sent", letter=letter, subject="Which?"))
            state.asks.put(Decision(**same, state="answered"))
            state.sessions.put(Session(**same | {"key": session}, report=SessionReport(id=session)))
            state.backlog.hear(base36(at), str(10**6 + number), at)
            state.backlog.finish(base36(at))


def _measure(rig, load, clients):
    home = rig.home
    show(f"Start to a first answer, {load}", f"{1000 * timed(lambda: home.start(False)):.0f} ms")
    home.wait_until_watching()
    streams = [rig.listen(f"/nowhere/{number}") for number in range(clients)]
    for number, stream in enumerate(streams):
        stream.report(stream.session(f"ses_live{number}"))
    times = {
        command: median_ms([timed(lambda c=command: home.afk(c)) for _ in range(9)])
        for command in ("--help", "status", "off", "on")
    }
    show(
        f"`afk --help`, `status`, `off`, `on`, {load}",
        ", ".join(f"{t:.0f}" for t in times.values()) + " ms",
    )

    client = streams[0]
    for size, message in (("a short", REPORT), ("a 100 kB", REPORT * 1500)):

        def notify(message=message):
            fresh = f"{clock.now()}\n\n{message}"  # the same text would be rendered only once
            client.tool(client.session("ses_live0"), "notify_user", subject="Done", message=fresh)

        show(
            f"Tool call to {size} mail's acceptance, {load}",
            f"{median_ms([timed(notify) for _ in range(7)]):.0f} ms",
        )
    delays = []
    for _ in range(7):
        pushes = len(rig.proxy.pushes)
        rig.mailbox.deliver(rig.reply(session="ses_live0"))
        client.take()
        delays.append(client.times[-1] - rig.proxy.pushes[pushes])
    show(f"Push to a named client, {load}", f"{median_ms(delays):.0f} ms")


def commands(new_rig):
    with new_rig() as rig:
        _measure(rig, "new", clients=1)
    with new_rig() as rig:
        _fill_a_month(rig.home)
        _measure(rig, "heavy", CLIENTS)
