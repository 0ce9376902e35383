"""A tool call to its mail's being accepted over TLS, against a bare SMTP client."""

import smtplib
import time
from collections import defaultdict
from email import policy

from afk.sandbox.imap import PASSWORD, USER
from benchmarks.rig import PHONE, REPORT, ROUND_TRIP_S, SESSION, against_floor, median_ms, show
from tests.support.proxy import Connection

RUNS = 9
QUIET_S = 4 * ROUND_TRIP_S  # lets a goodbye, or the news of a cut, arrive


class BareClient:
    """smtplib, with a mail that is already written. It logs in when it has no connection."""

    def __init__(self, rig, mail):
        self._port, self._trust, self._mail = rig.smtp_proxy.port, rig.trust(), mail
        self._link = None

    def send(self):
        if not self._link:
            self._link = smtplib.SMTP_SSL("127.0.0.1", self._port, "bare", context=self._trust)
            self._link.login(USER, PASSWORD)
        self._link.sendmail(USER, PHONE, self._mail)

    def close(self):
        self._link.close()


def _accepted(rig, send):
    """The seconds until the server had the mail, and the logins that it took."""
    time.sleep(QUIET_S)
    mails, logins, started = len(rig.smtp.attempts), len(rig.smtp.logins), time.monotonic()
    send()
    return rig.smtp.attempts[mails] - started, len(rig.smtp.logins) - logins


def sending(new_rig):
    with new_rig(tls=True) as rig:
        rig.home.start()
        rig.home.switch("on")
        client = rig.listen("/nowhere/shop")

        def notify():
            client.tool(client.session(SESSION), "notify_user", subject="Done", message=REPORT)

        notify()  # loads what writes a mail, and gives the bare client the same one
        mail = rig.smtp.mails[0].as_bytes(policy=policy.SMTP)
        ours, floors = defaultdict(list), defaultdict(list)
        for _ in range(RUNS):
            rig.smtp_proxy.each(Connection.cut)  # as a server ends a connection that is not used
            bare = BareClient(rig, mail)
            for which in ("a first mail", "the next mail"):
                floors[which].append(_accepted(rig, bare.send)[0])
                ours[which].append(_accepted(rig, notify))
            bare.close()
    for which, runs in ours.items():
        seconds, logins = zip(*runs, strict=True)
        ratio = against_floor(median_ms(seconds), median_ms(floors[which]))
        show(
            f"Tool call to the acceptance of {which}, over TLS",
            f"{ratio}, {sum(logins)} logins for {RUNS} mails",
        )
