"""A real IMAP server in this process: pymap."""

import asyncio
import imaplib
import logging
import socket
import threading
import time
from argparse import Namespace
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from proxyprotocol.sock import SocketInfoLocal
from pymap.backend.dict import DictBackend
from pymap.backend.dict.mailbox import MailboxData
from pymap.imap import IMAPServer
from pysasl.hashing import Cleartext

from afk.sandbox.processes import free_port

USER = "me@example.test"
PASSWORD = "sandbox-Passw0rd"


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    loop.set_exception_handler(lambda *_: None)  # clients are cut off on purpose
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


def in_background[T](job: Coroutine[Any, Any, T]) -> T:
    """Runs a job on the loop that the sandbox's servers share."""
    return asyncio.run_coroutine_threadsafe(job, _loop()).result(30)


class ImapServer:
    """What the owner's mail app can do on any server."""

    port: int
    user = USER  # the login; the address is always USER

    @contextmanager
    def session(self) -> Iterator[imaplib.IMAP4]:
        with imaplib.IMAP4("127.0.0.1", self.port) as client:
            client.login(self.user, PASSWORD)
            yield client

    def deliver(self, *mails: bytes, arrived: float | None = None, folder: str = "INBOX") -> int:
        """The last mail's UID."""
        with self.session() as client:
            client.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for mail in mails:
                date = imaplib.Time2Internaldate(arrived or time.time())
                _, [answer] = client.append(folder, "", date, mail)
        return int(answer.split(b"]")[0].split()[-1])

    def close(self) -> None:
        raise NotImplementedError


async def _update_selected(
    mailbox: MailboxData,
    selected: Any,
    *,
    wait_on: Any = None,
    _wait: Any = MailboxData.update_selected,
) -> Any:
    """As other servers do, announce at once what arrived just before IDLE began."""
    is_behind = selected.mod_sequence != mailbox._mod_sequences.highest
    return await _wait(mailbox, selected, wait_on=None if is_behind else wait_on)


MailboxData.update_selected = _update_selected  # type: ignore[method-assign, assignment]


class Pymap(ImapServer):
    def __init__(self) -> None:
        logging.getLogger("pymap").setLevel(logging.CRITICAL)
        self.port = free_port()
        self._server = in_background(self._start())

    async def _start(self) -> asyncio.Server:
        unused = dict.fromkeys(("host", "port", "cert", "key", "passlib_cfg", "proxy_protocol"))
        options = Namespace(tls=False, debug=False, **unused)
        vars(options).update(demo_data=False, demo_user=USER, demo_password=PASSWORD)
        backend, config = await DictBackend.init(options, hash_context=Cleartext())
        serve = IMAPServer(backend.login, config)

        # Not pymap's own listener, whose connections can be garbage-collected while open.
        async def connected(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            await serve(reader, writer, SocketInfoLocal(writer))

        return await asyncio.start_server(connected, "127.0.0.1", self.port)

    def close(self) -> None:
        _loop().call_soon_threadsafe(self._server.close)
