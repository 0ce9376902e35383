"""Stands before an IMAP server to add delay, count traffic, and play faults and quirks."""

import asyncio
import ssl
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress

from afk.sandbox.imap import in_background
from afk.sandbox.processes import free_port


class Connection:
    def __init__(self, client: asyncio.StreamWriter, server: asyncio.StreamWriter) -> None:
        self.client, self.server = client, server
        self.silent = False

    def say(self, *lines: bytes) -> None:
        """Speaks for the server."""
        self.client.write(b"".join(line + b"\r\n" for line in lines))

    def cut(self) -> None:
        self.client.close()
        self.server.close()


# Each gives the bytes to pass on.
Filter = Callable[[Connection, bytes], bytes]


class Proxy:
    def __init__(
        self,
        target_port: int,
        round_trip_s: float = 0,
        tls: ssl.SSLContext | None = None,
        starttls: ssl.SSLContext | None = None,
    ) -> None:
        self.target_port, self.port = target_port, free_port()
        self._delay_s, self._starttls = round_trip_s / 2, starttls
        self.on_command: Filter = lambda _, line: line
        self.on_answer: Filter = lambda _, data: data
        self.connections: list[Connection] = []
        self.commands: list[bytes] = []
        self.pushes: list[float] = []  # when the server announced mail
        self.bytes_down = self.round_trips = 0
        self._client_spoke_last = False
        self._server = in_background(
            asyncio.start_server(self._serve, "127.0.0.1", self.port, ssl=tls)
        )

    async def _serve(self, commands: asyncio.StreamReader, client: asyncio.StreamWriter) -> None:
        answers, server = await asyncio.open_connection("127.0.0.1", self.target_port)
        self.connections.append(link := Connection(client, server))
        await asyncio.gather(
            self._pump(link, lambda: self._command(link, commands), server),
            self._pump(link, lambda: self._answer(link, answers), client),
        )

    async def _command(self, link: Connection, reader: asyncio.StreamReader) -> bytes | None:
        if not (line := await reader.readline()):
            return None
        self.commands.append(line)
        self.round_trips += not self._client_spoke_last
        self._client_spoke_last = True
        if self._starttls and line.endswith(b" STARTTLS\r\n"):
            link.say(line.split()[0] + b" OK go ahead")
            await link.client.start_tls(self._starttls)
            return b""
        return self.on_command(link, line)

    async def _answer(self, link: Connection, reader: asyncio.StreamReader) -> bytes | None:
        if not (data := await reader.read(1 << 18)):
            return None
        self.bytes_down += len(data)
        self._client_spoke_last = False
        if b" EXISTS\r\n" in data[:200]:
            self.pushes.append(time.monotonic())
        if self._starttls and not link.client.get_extra_info("ssl_object"):
            data = data.replace(b"CAPABILITY IMAP4rev1", b"CAPABILITY IMAP4rev1 STARTTLS")
        return self.on_answer(link, data)

    async def _pump(
        self,
        link: Connection,
        read: Callable[[], Awaitable[bytes | None]],
        to: asyncio.StreamWriter,
    ) -> None:
        loop = asyncio.get_running_loop()
        underway: deque[bytes] = deque()  # timers that are due together fire in any order
        with suppress(OSError):
            while (data := await read()) is not None:
                if data and not link.silent:
                    underway.append(data)
                    loop.call_later(self._delay_s, lambda: to.write(underway.popleft()))
        await asyncio.sleep(2 * self._delay_s + 0.001)
        link.cut()

    def each(self, action: Callable[[Connection], object]) -> None:
        """Does something to every connection so far."""

        async def act() -> None:
            for link in self.connections:
                action(link)

        in_background(act())

    def sent(self, word: str) -> list[bytes]:
        return [line for line in self.commands if word.encode() in line]

    def close(self) -> None:
        self._server.get_loop().call_soon_threadsafe(self._server.close)
        self.each(Connection.cut)


class Distance(Proxy):
    """Only delay, for any protocol. The handshakes of TCP and TLS take their round trips too."""

    async def _serve(self, commands: asyncio.StreamReader, client: asyncio.StreamWriter) -> None:
        await asyncio.sleep(2 * self._delay_s)
        await super()._serve(commands, client)

    async def _command(self, link: Connection, reader: asyncio.StreamReader) -> bytes | None:
        return await reader.read(1 << 18) or None
