"""A real SMTP server in this process: aiosmtpd."""

import asyncio
import logging
import ssl
import time
import warnings
from email import message_from_bytes, policy
from email.message import EmailMessage
from functools import lru_cache
from typing import Any
from weakref import WeakSet

from aiosmtpd.smtp import SMTP, AuthResult, Envelope

from afk.sandbox.imap import PASSWORD, USER, ImapServer, in_background
from afk.sandbox.processes import free_port, wait_for


class SmtpServer:
    """Keeps all mail, and puts mail for the mailbox's owner into the mailbox."""

    def __init__(self, mailbox: ImapServer, tls: ssl.SSLContext | None = None, **more: Any) -> None:
        logging.getLogger("mail.log").setLevel(logging.CRITICAL)
        warnings.filterwarnings("ignore", module="aiosmtpd")
        self.port = free_port()
        self.mails: list[EmailMessage] = []
        self.refusal = ""  # the answer to every mail, such as "451 later"
        self.attempts: list[float] = []
        self.logins: list[bytes] = []
        self._mailbox, self._tls = mailbox, tls
        self._options = {"authenticator": self._authenticate, "auth_require_tls": False} | more
        self._connections: WeakSet[SMTP] = WeakSet()
        self.open()

    def _new_connection(self) -> SMTP:
        connection = SMTP(self, hostname="sandbox", **self._options)  # type: ignore[arg-type]
        self._connections.add(connection)
        return connection

    def open(self) -> None:
        async def listen() -> asyncio.Server:
            return await asyncio.get_running_loop().create_server(
                self._new_connection,
                "127.0.0.1",
                self.port,
                ssl=self._tls,
            )

        self._server = in_background(listen())

    def close(self) -> None:
        async def stop() -> None:
            self._server.close()
            for connection in self._connections:
                if connection.transport:
                    connection.transport.close()

        in_background(stop())

    def _authenticate(self, *arguments: Any) -> AuthResult:
        self.logins.append(password := arguments[-1].password)
        return AuthResult(success=password == PASSWORD.encode(), handled=False)

    async def handle_DATA(self, _server: SMTP, _session: object, envelope: Envelope) -> str:
        self.attempts.append(time.monotonic())
        if self.refusal:
            return self.refusal
        raw = envelope.original_content or b""
        if USER in envelope.rcpt_tos:
            await asyncio.to_thread(self._mailbox.deliver, raw)
        self.mails.append(message_from_bytes(raw, policy=policy.default))
        return "250 OK"

    def matching(self, *words: str) -> list[EmailMessage]:
        """The mails with all these words in their subject or text."""
        return [mail for mail in self.mails if all(word in _wording(mail) for word in words)]

    def wait_for(self, *words: str, count: int = 1, timeout: float = 30) -> EmailMessage:
        found = wait_for(
            lambda: self.matching(*words)[count - 1 :], f"a mail with {words}", timeout
        )
        return found[0]


@lru_cache(1000)  # waiting for a mail looks through them all, many times a second
def _wording(mail: EmailMessage) -> str:
    return f"{mail['Subject']}\n{text_of(mail)}"


def text_of(mail: EmailMessage, subtype: str = "plain") -> str:
    body = mail.get_body((subtype,))
    return str(body.get_content()).replace("\r\n", "\n") if body else ""
