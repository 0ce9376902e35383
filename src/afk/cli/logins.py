"""Tries both mail servers, for `afk setup` and `afk doctor`."""

import asyncio
from dataclasses import dataclass

from afk.config import Config, Server
from afk.mail import imap, smtp
from afk.mail.errors import LoginRefused, MailError, Misconfigured


@dataclass
class Logins:
    imap: MailError | None = None  # covers TLS, the login and the folder
    smtp: MailError | None = None
    can_idle: bool = False


async def _try(config: Config) -> Logins:
    found = Logins()

    async def try_imap() -> None:
        try:
            async with imap.connect(config.imap, config.tuning.answer_timeout_ms / 1000) as link:
                await link.select(config.folder)
                found.can_idle = link.can_idle
        except MailError as error:
            found.imap = error

    async def try_smtp() -> None:
        try:
            async with smtp.connect(config):
                pass
        except MailError as error:
            found.smtp = error

    await asyncio.gather(try_imap(), try_smtp())
    return found


def attempt(config: Config) -> Logins:
    return asyncio.run(_try(config))


def security(server: Server) -> str:
    if server.secure:
        return "TLS verified"
    return "on this machine, where TLS is optional" if server.is_loopback else "STARTTLS verified"


def fix(error: MailError, config: Config) -> str:
    if isinstance(error, LoginRefused):
        usual = "Most providers want an app password here, not the account's own."
        return config.provider.password_help if config.provider else usual
    if isinstance(error, Misconfigured):
        return "Change that with `afk setup`, or in the config file."
    return "Check the host, the port and your network, then try again."
