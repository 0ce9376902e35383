"""Tries both mail servers, for `afk setup` and `afk doctor`."""

import asyncio
import ssl
from dataclasses import dataclass

from afk.config import Config, Server
from afk.mail import access, errors, imap, smtp
from afk.mail.errors import LoginRefused, MailError, Misconfigured, NotTls, SmtpSwitchedOff

HANDSHAKE_S = 5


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
            await smtp.check(config)
        except MailError as error:
            found.smtp = error

    await asyncio.gather(try_imap(), try_smtp())
    return found


def attempt(config: Config) -> Logins:
    return asyncio.run(_try(config))


async def _opens_with_tls(server: Server) -> bool | None:
    try:
        async with asyncio.timeout(HANDSHAKE_S):
            tls = access.tls_context(server)
            _, writer = await asyncio.open_connection(server.host, server.port, ssl=tls)
    except ssl.SSLCertVerificationError:
        return True
    except (OSError, UnicodeError, MailError) as error:
        return False if isinstance(errors.unreachable(server, error), NotTls) else None
    writer.transport.abort()
    return True


def opens_with_tls(server: Server) -> bool | None:
    """None if that cannot be told; the login then says why. No password is sent.

    Trying TLS is quick either way, whereas a TLS port just stays silent to clear text.
    """
    return asyncio.run(_opens_with_tls(server))


def security(server: Server) -> str:
    if server.secure:
        return "TLS verified"
    return "on this machine, where TLS is optional" if server.is_loopback else "STARTTLS verified"


def polling(config: Config) -> str:
    return f"has no IDLE, so afk polls every {config.tuning.poll_ms / 1000:g} s"


def fix(error: MailError, config: Config) -> str:
    if isinstance(error, SmtpSwitchedOff):
        return (
            f"Give `afk setup` a mailbox at another provider, "
            f"with mail going to {config.recipient}. "
            'At work, an administrator may switch "Authenticated SMTP" on instead.'
        )
    if isinstance(error, LoginRefused):
        usual = "Most providers want an app password here, not the account's own."
        return config.provider.password_help if config.provider else usual
    if isinstance(error, Misconfigured):
        return "Change that with `afk setup`, or in the config file."
    return "Check the host, the port and your network, then try again."
