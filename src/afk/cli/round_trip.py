"""Sends a test mail through the daemon, and waits for its reply to pass the gates."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

from afk import clock
from afk.cli import link
from afk.errors import AfkError
from afk.text import printable

WORTH_SAYING = ("from_the_owner", "not_automatic", "not_a_reaction")
UNDELIVERED_FIX = "Check the address; `afk setup --recipient ADDRESS` changes it."


class Undelivered(AfkError):
    """The test mail was refused, or has bounced."""


class SenderAllowed(Exception):
    """The reply came from another address, and the user has just allowed that."""


@dataclass
class Answer:
    sender: str
    doubt: str  # why a real reply like it would be held


def _wait(key: str, seconds: float, offer: Callable[[str], bool] | None) -> Answer | None:
    started = said_until = clock.now()
    while (waited := (clock.now() - started) / 1000) < seconds:
        probe = link.call("GET", f"/probe?key={key}")
        if probe["answeredBy"]:
            return Answer(probe["answeredBy"], probe["doubt"])
        if probe["bounce"]:
            raise Undelivered(f"the test mail bounced: {printable(probe['bounce'])}")
        for refused in link.call("GET", "/status")["refused"]:
            if refused["gate"] in WORTH_SAYING and refused["at"] > said_until:
                said_until = refused["at"]
                print(f"\rA mail from {refused['sender']!r} was ignored: {refused['reason']}.")
                # The daemon names a sender only if the mail bore one of afk's tokens.
                if offer and refused["gate"] == "from_the_owner" and offer(refused["sender"]):
                    raise SenderAllowed
        if sys.stdout.isatty():
            print(f"\rWaiting for your reply: {waited:.0f} s (Ctrl-C skips) ", end="", flush=True)
        time.sleep(0.25)
    return None


def run(
    recipient: str, seconds: float, offer: Callable[[str], bool] | None = None
) -> Answer | None:
    """None if no reply came in time. `offer` gets a sender who is not allowed, and may allow it."""
    link.start()
    probe = link.call("POST", "/probe")
    try:
        if probe["problem"]:
            raise Undelivered(f"the test mail was not sent: {probe['problem']}")
        print(
            f"Sent a test mail to {recipient}. Tap its button, or reply.",
            flush=True,
        )
        return _wait(probe["key"], seconds, offer)
    except KeyboardInterrupt:
        return None
    finally:
        print()
        link.call("DELETE", "/probe")
