"""How the daemon is doing, for `afk status` and for the moment that the user walks off."""

import asyncio
import os
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from afk import __version__, paths
from afk.daemon.service import Service

CHECK_S = 8
RETRY_S = 10


def problems(service: Service) -> list[str]:
    """All that is known to keep mail from going, or replies from being heard."""
    relay, watcher = service.relay, service.watcher
    mailbox = [watcher.problem, *watcher.folder_problems] if watcher else []
    found = [service.settings.problem, *relay.problems(), *mailbox, *relay.sending.problems()]
    return list(dict.fromkeys(filter(None, found)))


def status(service: Service) -> dict[str, Any]:
    relay, settings, watcher = service.relay, service.settings, service.watcher
    config = settings.config

    def about(session_id: str) -> dict[str, str]:
        return {"sessionID": session_id, "project": relay.sessions.get(session_id).project}

    return {
        "mode": relay.away.mode,
        "problems": problems(service),
        "daemon": {
            "pid": os.getpid(),
            "version": __version__,
            "package": str(paths.PACKAGE),
            "problem": "; ".join(filter(None, relay.problems())),
        },
        "keepAwake": service.awake.state if config and config.keep_awake else "off",
        "config": {
            "file": str(paths.config_file()),
            "problem": settings.problem,
            "warnings": settings.warnings,
        },
        "mailbox": {
            "state": watcher.state if watcher else "off",
            "name": f"{config.imap.user} {config.folder}" if config else "",
            "problem": watcher.problem if watcher else "",
        },
        "outbox": {
            "recipient": config.recipient if config else "",
            "queued": len(relay.outbox.queued()),
            "problem": relay.sending.problem,
            "lastRejection": relay.sending.last_rejection,
        },
        "clients": [
            {"instanceId": c.id, "directory": c.directory, "storage": c.storage}
            | {"version": c.version}
            for c in service.streams.named
        ]
        + [{"version": ""} for _ in service.streams.plain.streams],
        "background": [
            {"directory": place.directory, "pid": server.pid}
            for place, server in service.waker.servers.items()
        ],
        "asks": [
            about(ask.session_id) | {"kind": ask.kind, "subject": ask.subject, "at": ask.at}
            for ask in relay.asks.open()
        ],
        "waiting": [
            about(entry.session_id) | {"uid": entry.key, "at": entry.at}
            for entry in service.state.backlog.pending.find()
        ],
        "refused": [asdict(refused) for refused in relay.intake.refused.values()],
    }


async def obstacles(service: Service) -> list[str]:
    """What would keep a mail from going out, or its reply from coming back."""
    service.refresh()
    if service.watcher and service.watcher.state == "down" and service.watcher.rested_s > RETRY_S:
        service.reconnect()  # the user is asking, and may have just mended the cause
    config, watcher, postman = service.settings.config, service.watcher, service.postman
    if not (config and watcher and postman):
        return [service.settings.problem]
    sending = f"{config.smtp} has not answered yet"
    with suppress(TimeoutError):
        async with asyncio.timeout(CHECK_S):
            sending = await postman.check()
            await watcher.settled.wait()
    found = list(dict.fromkeys([*problems(service), sending]))
    if watcher.state == "connecting":
        found.append(f"{config.imap} has not answered yet")
    if not config.allows(config.recipient):
        found.append(f'"allowList" lacks {config.recipient}, so replies from there are ignored')
    return [problem for problem in found if problem]


async def farewell(service: Service) -> tuple[str, bool]:
    """What to tell a user who is leaving, and whether all is well."""
    service.refresh()
    service.keep_awake()
    found, may_sleep = await asyncio.gather(obstacles(service), service.awake.fails(CHECK_S))
    say, config = service.settings.text, service.settings.config
    about_sleep = [say("switch.maySleep")] if may_sleep else []
    if found or not config:
        lines = [say("switch.onButBroken"), *(f"- {one}" for one in found), say("switch.seeDoctor")]
        return "\n".join(lines + about_sleep), False
    lines = [say("switch.on", recipient=config.recipient, mailbox=config.imap.user)]
    if service.watcher and service.watcher.state == "polling":
        lines.append(say("switch.polling", seconds=f"{config.tuning.poll_ms / 1000:g}"))
    if not (service.streams.named or paths.plugin_file().exists()):
        lines.append(say("switch.noPlugin"))
    return "\n".join(lines + about_sleep), True
