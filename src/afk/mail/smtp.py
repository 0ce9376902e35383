"""The one place that sends mail."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

import aiosmtplib

from afk.config import Config, Server
from afk.mail import access, errors, refusals
from afk.mail.errors import MailError, Misconfigured, Rejected

TIMEOUT_S = 30
SLOWEST_BYTES_PER_S = 20_000
AUTHENTICATION_REQUIRED = 530

Send = Callable[[bytes], Awaitable[None]]


@contextmanager
def _explained(server: Server, secret: str, sending: bool) -> Iterator[None]:
    try:
        try:
            yield
        except aiosmtplib.SMTPRecipientsRefused as error:
            raise error.recipients[0] from None
    except aiosmtplib.SMTPResponseException as error:
        answer = access.scrub(f"{error.code} {error.message}", server, secret)
        if error.code < 500 or (not sending and refusals.is_passing(answer)):
            raise (Rejected if sending else MailError)(f"{server} says {answer}") from None
        if "smtpclientauthentication is disabled" in answer.lower():
            raise errors.smtp_switched_off(server, answer) from None
        if isinstance(error, aiosmtplib.SMTPAuthenticationError):
            raise errors.login_refused(server, answer) from None
        about_the_mail = sending and error.code != AUTHENTICATION_REQUIRED
        raise (Rejected if about_the_mail else Misconfigured)(f"{server} says {answer}") from None
    except (OSError, UnicodeError) as error:
        raise errors.unreachable(server, error) from None
    except aiosmtplib.SMTPException as error:
        raise Misconfigured(f"{server}: {access.scrub(str(error), server, secret)}") from None


async def _log_in(client: aiosmtplib.SMTP, server: Server, secret: str) -> None:
    await client.connect()
    await client.ehlo()
    if not server.secure:
        if client.supports_extension("starttls"):
            await client.starttls(tls_context=access.tls_context(server))
            await client.ehlo()
        elif not server.is_loopback:
            raise errors.no_starttls(server)
    if server.token_command:
        await client.auth_xoauth2(server.user, secret)
    elif secret and client.supports_extension("auth"):
        # One method only: `login` tries a wrong password with each, and each counts.
        methods = client.supported_auth_methods
        attempt = next((m for m in ("plain", "login") if m in methods), None)
        await (getattr(client, f"auth_{attempt}") if attempt else client.login)(server.user, secret)


@asynccontextmanager
async def connect(config: Config) -> AsyncIterator[Send]:
    """Logs in. Whatever fails is a MailError that holds no password."""
    server = config.smtp
    if not (server.user and config.sender):
        raise Misconfigured('"smtp.user" is missing from the config, or is not an email address')
    secret = await access.credential(server)
    client = aiosmtplib.SMTP(
        hostname=server.host,
        port=server.port,
        use_tls=bool(server.secure),
        start_tls=False,
        tls_context=access.tls_context(server) if server.secure else None,
        local_hostname="[127.0.0.1]",  # looking up the real name can block
        timeout=TIMEOUT_S,
    )
    options = [] if (config.sender + config.recipient).isascii() else ["SMTPUTF8"]

    async def send(mail: bytes) -> None:
        patience = TIMEOUT_S + len(mail) / SLOWEST_BYTES_PER_S
        with _explained(server, secret, sending=True):
            await client.sendmail(
                config.sender, [config.recipient], mail, mail_options=options, timeout=patience
            )

    try:
        with _explained(server, secret, sending=False):
            await _log_in(client, server, secret)
        yield send
        with suppress(aiosmtplib.SMTPException, OSError):
            await client.quit(timeout=1)
    finally:
        client.close()
