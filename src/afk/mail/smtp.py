"""The one place that sends mail. Whatever fails is a MailError that holds no password."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import aiosmtplib

from afk.config import Config, Server
from afk.mail import access, errors, refusals
from afk.mail.errors import MailError, Misconfigured, Rejected

TIMEOUT_S = 30
KEEP_S = 70
STALE_S = 3  # a kept connection that is silent for so long is replaced
SLOWEST_BYTES_PER_S = 20_000
AUTHENTICATION_REQUIRED = 530


@contextmanager
def _explained(server: Server, secret: str, sending: bool) -> Iterator[None]:
    try:
        yield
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


async def _connect(config: Config) -> tuple[aiosmtplib.SMTP, str]:
    """A client that is logged in, and the secret that it used."""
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
    try:
        with _explained(server, secret, sending=False):
            await _log_in(client, server, secret)
    except BaseException:
        client.close()
        raise
    return client, secret


async def _log_out(client: aiosmtplib.SMTP) -> None:
    with closing(client), suppress(aiosmtplib.SMTPException, OSError):
        await client.quit(timeout=1)


async def check(config: Config) -> None:
    """Logs in and out."""
    client, _ = await _connect(config)
    await _log_out(client)


class Connection:
    """Stays open between mails, as providers punish frequent logins."""

    def __init__(self) -> None:
        self._client = aiosmtplib.SMTP()
        self._config: Config | None = None
        self._secret = ""
        self._turn = asyncio.Lock()
        self._used_at = 0.0
        self._may_be_stale = False

    async def open(self, config: Config) -> None:
        async with self._turn:
            await self._open(config)

    async def _open(self, config: Config) -> None:
        if config is not self._config or not self._client.is_connected:
            self.drop()
            self._client, self._secret = await _connect(config)
            self._config, self._may_be_stale = config, False
        self._used_at = time.monotonic()

    async def send(self, config: Config, mail: bytes) -> None:
        async with self._turn:
            await self._open(config)
            try:
                await self._begin(config, len(mail))
                patience = TIMEOUT_S + len(mail) / SLOWEST_BYTES_PER_S
                with _explained(config.smtp, self._secret, sending=True):
                    await self._client.data(mail, timeout=patience)
            except Rejected:
                await self._reset()
                raise
            except BaseException:
                self.drop()
                raise
            self._used_at, self._may_be_stale = time.monotonic(), True

    async def _begin(self, config: Config, size: int) -> None:
        """Nothing of the mail has gone yet, so a second try cannot double it."""
        if self._may_be_stale:
            with suppress(MailError):
                await self._address(config, size, STALE_S)
                return
            self.drop()
            await self._open(config)
        await self._address(config, size, TIMEOUT_S)

    async def _address(self, config: Config, size: int, patience: float) -> None:
        options = [f"SIZE={size}"] if self._client.supports_extension("size") else []
        encoding = "ascii"
        if not (config.sender + config.recipient).isascii():
            if not self._client.supports_extension("smtputf8"):
                raise Misconfigured(f"{config.smtp} takes only ASCII addresses (no SMTPUTF8)")
            options, encoding = [*options, "SMTPUTF8"], "utf-8"
        with _explained(config.smtp, self._secret, sending=True):
            client = self._client
            await client.mail(config.sender, options=options, encoding=encoding, timeout=patience)
            await client.rcpt(config.recipient, encoding=encoding, timeout=patience)

    async def _reset(self) -> None:
        """A server that refuses mail after mail must not get a new login for each."""
        self._may_be_stale = False
        try:
            await self._client.rset(timeout=STALE_S)
        except aiosmtplib.SMTPException, OSError:
            self.drop()

    async def close_if_unused(self) -> None:
        async with self._turn:
            if self._client.is_connected and time.monotonic() - self._used_at > KEEP_S:
                await _log_out(self._client)

    def drop(self) -> None:
        self._client.close()
