"""The way of a reply, from the IMAP server to the event stream."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor
from email import message_from_bytes, policy
from functools import partial

from afk.sandbox.imap import USER
from afk.sandbox.mail_app import new_mail, reply_to
from afk.sandbox.processes import wait_for
from afk.sandbox.smtp import text_of
from benchmarks.rig import REPORT, SESSION, Floor, against_floor, median_ms, show, timed, unrelated

RUNS = 61
AFTER_THE_LAST_S = 0.1


def _delays(rig, make_mail, arrival):
    """From the server's push, and from its accepting the mail. Each comes just after an ack."""
    from_push, from_accepting = [], []
    arrived = time.monotonic()
    with ThreadPoolExecutor(1) as pool:
        for _ in range(RUNS):
            # The same for both: Dovecot announces at once what it got before IDLE, else in 500 ms.
            time.sleep(max(0, arrived + AFTER_THE_LAST_S - time.monotonic()))
            waiting, pushes = pool.submit(arrival), len(rig.proxy.pushes)
            rig.mailbox.deliver(make_mail())
            accepted, arrived = time.monotonic(), waiting.result()
            from_push.append(arrived - rig.proxy.pushes[pushes])
            from_accepting.append(arrived - accepted)
    return median_ms(from_push), median_ms(from_accepting)


def _quoting(mail, words):
    reply = reply_to(mail, words)
    quote = f'<blockquote type="cite">{text_of(mail, "html").partition("<body>")[2]}</blockquote>'
    reply.add_alternative(f"<div>{words}</div><div>On 2 Jan 2027, afk wrote:</div>{quote}", "html")
    return reply.as_bytes()


def latency(new_rig):
    _latency(new_rig, "")


def latency_tls(new_rig):
    _latency(partial(new_rig, tls=True), ", over TLS")


def _floor(new_rig, make_mail):
    with new_rig() as rig:
        return _delays(rig, make_mail, Floor(rig).fetch_next)


def _latency(new_rig, how):
    floors = _floor(new_rig, lambda: new_mail("Re:", "Use SQLite.", USER).as_bytes())
    with new_rig() as rig:
        rig.home.start()
        stream = rig.listen()
        ours = _delays(rig, rig.reply, lambda: stream.take() and stream.times[-1])
        rig.home.switch("on")
        client, number = rig.listen("/nowhere/shop"), itertools.count()
        client.report()
        client.tool(client.session(SESSION), "notify_user", subject="Done", message=REPORT * 5)
        quoted, _ = _delays(
            rig,
            lambda: _quoting(rig.smtp.mails[0], f"Try {next(number)}"),
            lambda: client.take() and client.times[-1],
        )
    quoted_floor, _ = _floor(new_rig, lambda: _quoting(rig.smtp.mails[0], "Try"))
    ours, floors = (ours[0], quoted, ours[1]), (floors[0], quoted_floor, floors[1])
    works = (
        "Server's push to the SSE delivery",
        "The same, for an HTML reply that quotes afk's mail",
        "A reply just after an ack, from its acceptance",
    )
    for work, ms, least in zip(works, ours, floors, strict=True):
        show(work + how, against_floor(ms, least))


def catch_up(new_rig):
    for count in (1000, 10_000):
        with new_rig() as rig:
            rig.home.start()
            rig.home.stop()
            rig.mailbox.drop_in(*[unrelated(50_000)] * count, rig.reply())
            rig.proxy.bytes_down = rig.proxy.round_trips = 0
            started = time.monotonic()
            rig.home.start(watching=False)
            stream = rig.listen()
            stream.next(timeout=300)
            traffic = f"{rig.proxy.round_trips} round trips, {rig.proxy.bytes_down / 1e6:.2f} MB"
            seconds = stream.times[0] - started
            show(f"Start behind {count:,} unrelated mails", f"{seconds:.1f} s, {traffic}")


def flood(new_rig):
    with new_rig() as rig:
        rig.home.start()
        rig.wait_until_idle()
        show("Idle memory", f"{rig.home.memory_mib('VmRSS'):.0f} MiB")
        stream, rig.proxy.bytes_down = rig.listen(), 0
        rig.mailbox.deliver(unrelated(25_000_000))
        for _ in range(100):
            rig.mailbox.deliver(unrelated(50_000))
        rig.mailbox.deliver(rig.reply())
        stream.next()
        show("A 25 MB mail and 100 of 50 kB during IDLE", f"{rig.proxy.bytes_down / 1e6:.2f} MB")
        show("Peak memory meanwhile", f"{rig.home.memory_mib('VmHWM'):.0f} MiB")


def burst(new_rig):
    for directory, count in itertools.product((None, "/nowhere/shop"), (200, 2000)):
        with new_rig() as rig:
            rig.home.start()
            rig.wait_until_idle()
            stream, pushes = rig.listen(directory), len(rig.proxy.pushes)
            rig.mailbox.drop_in(*(rig.reply(f"Reply {number}") for number in range(count)))
            for _ in range(count):
                if directory:
                    stream.report(stream.session(SESSION))
                stream.take()
            how = "with a report before each" if directory else "claimed and acked one by one"
            seconds = time.monotonic() - rig.proxy.pushes[pushes]
            show(f"{count:,} replies at once, {how}", f"{seconds:.1f} s")


def start(new_rig):
    def until_idle():
        seen = len(rig.proxy.sent("IDLE"))
        rig.home.start(watching=False)
        wait_for(lambda: len(rig.proxy.sent("IDLE")) > seen)

    times = []
    with new_rig() as rig:
        for _ in range(7):
            times.append(timed(until_idle))
            rig.home.stop()
    show("Start to IDLE", f"{median_ms(times):.0f} ms")


def silent_link(new_rig):
    with new_rig() as rig:
        rig.home.start()
        stream = rig.listen()
        wait_for(lambda: len(rig.proxy.sent("IDLE")) == 3)  # the first at full length
        rig.wait_until_idle()
        rig.proxy.each(lambda link: setattr(link, "silent", True))
        rig.mailbox.deliver(rig.reply())
        show("A reply after the link has gone silent", f"{timed(lambda: stream.next(100)):.0f} s")


def long_replies(new_rig):
    with new_rig() as rig:
        rig.home.start()
        stream, paste = rig.listen(), "    total += price * quantity  # a line of code\n" * 21_000
        heavy = message_from_bytes(rig.reply(), policy=policy.SMTP)
        heavy.add_attachment(bytes(18_000_000), "application", "zip", filename="all.zip")
        mails = {"with a 1 MB paste": rig.reply(paste), "of 25 MB, with a file": heavy.as_bytes()}
        for name, mail in mails.items():
            rig.wait_until_idle()
            pushes = len(rig.proxy.pushes)
            rig.mailbox.deliver(mail)
            stream.take()
            ms = 1000 * (stream.times[-1] - rig.proxy.pushes[pushes])
            show(f"Push to delivery of a reply {name}", f"{ms:.0f} ms")
