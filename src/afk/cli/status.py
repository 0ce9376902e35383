"""afk status."""

import json
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from afk import clock
from afk.cli import link
from afk.store import files
from afk.text import printable
lazy from afk.cli import stored_mode  # slow to import

SHOWN = 20
MAILBOX_STATES = {"polling": "polling (the server has no IDLE)", "off": "not watched"}


def _listing(title: str, rows: list[str]) -> Iterator[str]:
    yield f"{title}: {len(rows)}"
    yield from (f"  {row}" for row in rows[:SHOWN])
    if len(rows) > SHOWN:
        yield f"  and {len(rows) - SHOWN} more"


def _joined(*parts: object) -> str:
    return ", ".join(str(part) for part in parts if part)


def _lines(status: dict[str, Any]) -> Iterator[str]:
    daemon, config = status["daemon"], status["config"]
    mailbox, outbox = status["mailbox"], status["outbox"]
    problems = status["problems"]
    yield f"mode: {status['mode']}"
    if problems:
        yield from _listing("problems", problems)
    yield f"daemon: afk {daemon['version']}, pid {daemon['pid']}"
    yield f"config: {config['file']}"
    yield from (f"  {warning}" for warning in config["warnings"])
    link_state = MAILBOX_STATES.get(mailbox["state"], mailbox["state"])
    yield "mailbox: " + _joined(link_state, mailbox["name"])
    recipient = outbox["recipient"] and f"to {outbox['recipient']}"
    yield "outbox: " + _joined(f"{outbox['queued']} queued", recipient)
    reason = outbox["lastRejection"].partition(": ")[2]  # after its time
    if reason and not any(reason in problem for problem in problems):
        yield f"  last refused {outbox['lastRejection']}"
    yield f"keep awake: {status['keepAwake']}"
    yield from _listing(
        "clients",
        [_joined(c.get("directory", "plain stream"), c["version"]) for c in status["clients"]],
    )
    if servers := status["background"]:
        yield from _listing("in the background", [server["directory"] for server in servers])
    yield from _listing(
        "open asks",
        [_joined(a["kind"], a["subject"], a["project"], a["sessionID"]) for a in status["asks"]],
    )
    yield from _listing(
        "waiting replies",
        [_joined(w["project"], w["sessionID"], clock.local(w["at"])) for w in status["waiting"]],
    )
    if status["refused"]:
        yield "mail not taken:"
    for refused in status["refused"]:
        last = _joined(f"last UID {refused['uid']}", refused["sender"], clock.local(refused["at"]))
        yield f"  {refused['count']} × {refused['reason']} ({last})"


def status(arguments: Namespace) -> int:
    try:
        current = link.call("GET", "/status")
        lines = list(_lines(current))
    except link.NotRunning:
        current = {"mode": "off", "daemon": None}
        with suppress(files.Damaged):
            current["mode"] = "on" if stored_mode.is_on() else "off"
        lines = [f"mode: {current['mode']}", "daemon: not running; opencode or `afk on` starts it"]
    if arguments.json:
        print(json.dumps(current, indent=2))
    else:
        for line in lines:  # parts come from mail and agents, so they must not drive the terminal
            print(printable(line))
    return 0
