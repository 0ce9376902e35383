"""afk doctor: whether afk can work, and the fix for whatever keeps it from it."""

import os
import re
import shutil
import socket
import subprocess
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from afk import config as configuration
from afk import endpoint, paths
from afk.cli import install, link, logins, round_trip, stored_mode
from afk.config import Config
from afk.errors import AfkError
from afk.relay.core.clients import LEAST_OPENCODE, LEAST_OPENCODE_TEXT
from afk.store import files
from afk.text import printable

OLDEST_TESTED = (1, 19)


class Finding(NamedTuple):
    level: Literal["ok", "warn", "FAIL"]
    topic: str
    detail: str
    fix: str = ""


def _privacy(config: Config) -> Iterator[Finding]:
    servers = (config.imap, config.smtp)
    holders = {paths.secret_file(), *(s.password_file for s in servers if s.password_file)}
    if any(server.password for server in servers):
        holders.add(paths.config_file())
    readable = [file for file in sorted(holders) if file.exists() and file.stat().st_mode & 0o077]
    for file in readable:
        yield Finding("warn", "permissions", f"others can read {file}", f"chmod 600 {file}")
    if not readable:
        yield Finding("ok", "permissions", "only you can read the files with secrets")


def _mail(config: Config) -> Iterator[Finding]:
    if not config.allows(config.recipient):
        detail = f"replies from {config.recipient} would be ignored"
        yield Finding("warn", "config", detail, 'Add that address to "allowList".')
    found = logins.attempt(config)
    for topic, server, error in (
        ("IMAP", config.imap, found.imap),
        ("SMTP", config.smtp, found.smtp),
    ):
        if error:
            yield Finding("FAIL", topic, str(error), logins.fix(error, config))
        else:
            yield Finding(
                "ok", topic, f"{server.user} logs in to {server}, {logins.security(server)}"
            )
    if not found.imap:
        yield Finding("ok", "folder", f"{config.folder} opens")
        yield (
            Finding("ok", "IDLE", "replies are pushed")
            if found.can_idle
            else Finding("warn", "IDLE", f"the server {logins.polling(config)}")
        )


def _no_daemon() -> Finding:
    with suppress(files.Damaged):  # the daemon mends that when it starts
        if stored_mode.is_on():
            detail = "email mode is on, but the daemon is not running, so no mail goes or is heard"
            return Finding("FAIL", "daemon", detail, "Run `afk on`, or `afk off` if you are back.")
    return Finding("ok", "daemon", f"not running, and port {endpoint.port()} is free for it")


def _daemon() -> Iterator[Finding]:
    existing = next(p for p in (paths.state_dir(), *paths.state_dir().parents) if p.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        yield Finding("FAIL", "state", f"cannot write in {existing}", "Make it a folder of yours.")
    try:
        status = link.call("GET", "/status")
    except link.NotRunning:
        socket.create_server((endpoint.host(), endpoint.port()), family=endpoint.family()).close()
        yield _no_daemon()
        return
    yield Finding("ok", "daemon", f"afk {status['daemon']['version']} at {endpoint.url()}")
    if status["config"]["file"] != str(paths.config_file()):
        detail = f"it uses another config, {status['config']['file']}"
        yield Finding("warn", "daemon", detail, "Run `afk stop`, then `afk on` from this shell.")
    for problem in status["problems"]:
        yield Finding(
            "FAIL", "daemon", problem, "Mend that, then run `afk on` to try again at once."
        )
    for client in status["clients"]:
        if client["version"]:
            yield Finding("ok", "client", f"{client['version']} in {client['directory']}")


def _plugin() -> Iterator[Finding]:
    loader = paths.plugin_file()
    source = (
        re.search(r'from "(.*index\.js)"', loader.read_text("utf-8")) if loader.exists() else None
    )
    if not (source and Path(source[1]).exists()):
        detail = "names an afk that is gone" if source else "is not installed"
        yield Finding("FAIL", "plugin", f"{loader} {detail}", "Run `afk install`.")
    elif not install.is_current():
        yield Finding("warn", "plugin", "is incomplete or from another afk", "Run `afk install`.")
    else:
        yield Finding("ok", "plugin", str(loader))
    for step in install.leftovers_of_the_original():
        yield Finding("FAIL", "plugin", "the original afk would load too", f"Please {step}.")


def _opencode() -> Iterator[Finding]:
    if not (program := shutil.which("opencode")):
        yield Finding("warn", "opencode", "is not on PATH", "See https://opencode.ai.")
        return
    said = subprocess.run([program, "--version"], capture_output=True, timeout=30).stdout
    if not (found := re.search(rb"(\d+)\.(\d+)\.(\d+)", said)):
        yield Finding("warn", "opencode", "does not say its version", "Run `opencode upgrade`.")
        return
    version, numbers = found[0].decode(), tuple(map(int, found.groups()))
    if numbers < LEAST_OPENCODE:
        detail = f"{version} is too old to take replies; afk needs {LEAST_OPENCODE_TEXT} or later"
        yield Finding("FAIL", "opencode", detail, "Run `opencode upgrade`.")
    elif numbers < OLDEST_TESTED:
        detail = f"{version} is not one that afk is tested on"
        yield Finding("warn", "opencode", detail, "Run `opencode upgrade`.")
    else:
        yield Finding("ok", "opencode", version)


def _account(send_test: float | None) -> Iterator[Finding]:
    config, warnings = configuration.load()
    yield Finding("ok", "config", str(paths.config_file()))
    yield from (Finding("warn", "config", warning, "Remove it.") for warning in warnings)
    yield from _privacy(config)
    yield from _mail(config)
    if send_test is not None:
        yield from _test_mail(config.recipient, send_test)


def _test_mail(recipient: str, seconds: float) -> Iterator[Finding]:
    try:
        answer = round_trip.run(recipient, seconds)
    except round_trip.Undelivered as error:
        yield Finding("FAIL", "test mail", str(error), round_trip.UNDELIVERED_FIX)
        return
    if not answer:
        yield Finding(
            "FAIL", "test mail", "no reply came", "Look in the spam folders at both ends."
        )
    elif answer.doubt:
        yield Finding("warn", "test mail", f"replies are held: {answer.doubt}", 'See "tokenOnly".')
    else:
        yield Finding("ok", "test mail", f"the reply from {answer.sender} passed")


def _guarded(topic: str, findings: Iterator[Finding], fix: str) -> Iterator[Finding]:
    try:
        yield from findings
    except Exception as error:
        shown = str(error) if isinstance(error, AfkError | OSError) else type(error).__name__
        yield Finding("warn" if topic == "opencode" else "FAIL", topic, shown, fix)


def doctor(arguments: Namespace) -> int:
    checks = (
        (
            "config",
            _account(arguments.wait if arguments.send_test else None),
            "Edit it, or run `afk setup`.",
        ),
        ("port", _daemon(), "Free the port, or set AFK_DAEMON_PORT."),
        ("plugin", _plugin(), "Run `afk install`."),
        ("opencode", _opencode(), "Check that `opencode --version` runs."),
    )
    failures: list[str] = []
    for finding in (finding for check in checks for finding in _guarded(*check)):
        if finding.level == "FAIL":
            if any(said in finding.detail for said in failures):  # the daemon has met it too
                continue
            failures.append(finding.detail)
        print(f"{finding.level:<4}  {finding.topic}: {printable(finding.detail)}", flush=True)
        if finding.fix:
            print(f"      fix: {finding.fix}")
    print("afk cannot work until the failures are fixed." if failures else "afk can work.")
    return 1 if failures else 0
