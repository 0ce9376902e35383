"""afk on, off and stop."""

from argparse import Namespace

from afk import paths
from afk.cli import link
from afk.store import files
from afk.text import printable
lazy from afk.cli import stored_mode  # slow to import


def _show(message: str) -> None:
    print(*map(printable, message.split("\n")), sep="\n")


def on(_: Namespace) -> int:
    link.start()
    answer = link.call("POST", "/switch", {"mode": "on"})
    _show(answer["message"])
    return 0 if answer["well"] else 1


def off(_: Namespace) -> int:
    try:
        _show(link.call("POST", "/switch", {"mode": "off"})["message"])
    except link.NotRunning:
        stored_mode.switch_off()
        print("Email mode is off. The daemon is not running.")
    return 0


def stop(_: Namespace) -> int:
    files.make_private_dir(paths.state_dir())
    paths.stop_marker().touch(0o600)  # first, or a client would start it again at once
    print("The daemon is stopped." if link.stop() else "The daemon was not running.")
    return 0
