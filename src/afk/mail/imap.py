"""One IMAP connection. The only module that knows aioimaplib.

The library frames lines and literals. Its own commands drop pushes, wait without a deadline and
cannot follow DONE at once, so the conversation is held here.
"""

import asyncio
import logging
import re
import time
from base64 import b64encode
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import BinaryIO

from aioimaplib.aioimaplib import CONNECTED, NONAUTH, Command, IMAP4ClientProtocol, quoted

from afk import __version__
from afk.config import Server
from afk.mail import access, errors, refusals
from afk.mail import imap_syntax as syntax
from afk.mail.errors import MailError, Misconfigured, Rejected
from afk.mail.imap_syntax import Fetched, Listed, Mailbox

# At DEBUG it logs passwords and every mail.
logging.getLogger("aioimaplib").setLevel(logging.WARNING)

LONGEST_COMMAND_S = 600
SLICE = 2048  # the library recurses once per line of what it is fed
CLOCK_CHECK_S = 5


class _Wire(IMAP4ClientProtocol):  # type: ignore[misc]
    state: str

    def __init__(self) -> None:
        super().__init__(asyncio.get_running_loop())
        self.activity = asyncio.Event()
        self.greeting = self.ending = ""
        self.collector: Command | None = None
        self.spool: BinaryIO | None = None  # takes a literal as it comes, but for its last bytes
        self.invited = False
        self.exists = 0
        self.accounted = 0  # how many of those the watcher knows of

    def data_received(self, data: bytes) -> None:
        start = 0
        while start < len(data):
            command = self.current_command
            literal = command._expected_size - len(command._resp_literal_data) if command else 0
            end = start + literal + SLICE
            super().data_received(data[start:end])
            start = end
        if self.spool and (command := self.current_command) and command.wait_literal_data():
            command._expected_size -= self.spool.write(command._resp_literal_data)
            command._resp_literal_data.clear()
        self.activity.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.ending = self.ending or str(exc or "") or "the connection was closed"
        self.activity.set()

    def _handle_line(self, line: bytes, current_cmd: Command | None) -> Command | None:
        if self.state != CONNECTED:
            return super()._handle_line(line, current_cmd)
        self.state, self.greeting = NONAUTH, line.decode(errors="replace")
        return None

    def _untagged_response(self, line: bytes) -> Command | None:
        if count := re.fullmatch(rb"\* (\d+) (EXISTS|EXPUNGE) *", line, re.IGNORECASE):
            number = int(count[1])
            if count[2].upper() == b"EXPUNGE":
                self.exists -= 1
                self.accounted -= number <= self.accounted
            elif number != self.exists:
                self.exists, self.accounted = number, max(0, min(self.accounted, number - 1))
        elif line.upper().startswith(b"* BYE"):
            self.ending = f"the server said {line[2:].decode(errors='replace')}"
        elif self.collector:
            self.collector.append_to_resp(line)
            return self.collector
        return None

    def _continuation(self, line: bytes) -> None:
        self.invited = True
        if self.collector and self.collector.name == "AUTHENTICATE":
            self.send("")  # an error challenge: the refusal follows an empty answer


def _text(command: Command) -> str:
    return b"\n".join(command.response.lines).decode(errors="replace")


def _verdict(command: Command) -> str:
    return str(command.response.lines[-1].decode(errors="replace"))


class Link:
    def __init__(self, server: Server, wire: _Wire, patience_s: float) -> None:
        self._server, self._wire, self._patience_s = server, wire, patience_s
        self._idle: Command | None = None
        self._interrupted = self._timed_out = False
        self.has_left = False  # the folder that `select` opened
        self._capabilities: set[str] = set()
        # Whether a command may follow DONE at once. None until it has been seen to work.
        self.pipelines: bool | None = None

    async def _until(self, done: Callable[[], object], patience_s: float) -> None:
        try:
            async with asyncio.timeout(LONGEST_COMMAND_S):
                while not done():
                    self._check_open()
                    self._wire.activity.clear()
                    async with asyncio.timeout(patience_s):
                        await self._wire.activity.wait()
        except TimeoutError:
            self._timed_out = True
            raise MailError(f"{self._server} stopped answering") from None

    @property
    def is_broken(self) -> bool:
        return self._timed_out or bool(self._wire.ending)

    def _check_open(self) -> None:
        if self._wire.ending:
            raise MailError(f"{self._server}: {self._wire.ending}")

    def _send(self, name: str, *arguments: str, before: str = "") -> Command:
        tag = self._wire.new_tag()
        command = Command(name, tag, *arguments, untagged_resp_name=tag)
        self._wire.pending_async_commands[tag] = self._wire.collector = command
        self._wire.send(f"{before}{command}")
        return command

    def _finished(self, command: Command) -> bool:
        return command.tag not in self._wire.pending_async_commands

    async def _run(self, name: str, *arguments: str) -> Command:
        idle, self._idle = self._idle, None
        if idle is None or self._finished(idle):
            command = self._send(name, *arguments)
        elif self.pipelines is False:
            self._wire.send("DONE")
            await self._until(lambda: self._finished(idle), self._patience_s)
            command = self._send(name, *arguments)
        else:
            command = self._send(name, *arguments, before="DONE\r\n")
            self.pipelines = bool(self.pipelines)  # stays False if this first try fails
            await self._until(lambda: self._finished(idle), self._patience_s)
            await self._until(lambda: self._finished(command), self._patience_s)
            self.pipelines |= command.response.result == "OK"
        # A login or a search may think for long; DONE may not.
        await self._until(lambda: self._finished(command), 3 * self._patience_s)
        return command

    async def _require(self, name: str, *arguments: str) -> Command:
        return self._accepted(await self._run(name, *arguments))

    def _accepted(self, command: Command) -> Command:
        if command.response.result != "OK":
            raise MailError(f"{self._server} refused {command.name}: {_verdict(command)}")
        return command

    async def _learn_capabilities(self, offered: str) -> None:
        listed = re.search(r"CAPABILITY ([^\]\n]*)", offered.upper())
        if not (listed and "IMAP4" in listed[1]):
            listed = re.search(r"CAPABILITY (.*)", _text(await self._require("CAPABILITY")).upper())
        self._capabilities = set(listed[1].split()) if listed else set()

    async def _greet(self) -> None:
        await self._until(lambda: self._wire.greeting, 3 * self._patience_s)
        if not self._wire.greeting.upper().startswith("* OK"):
            raise MailError(f"{self._server} greets with: {self._wire.greeting[:200]}")
        if self._server.secure:
            return
        await self._learn_capabilities(self._wire.greeting)
        if "STARTTLS" in self._capabilities:
            await self._require("STARTTLS")
            self._wire.incomplete_line = b""  # nothing from before TLS may count after it
            self._wire.transport = await asyncio.get_running_loop().start_tls(
                self._wire.transport,
                self._wire,
                access.tls_context(self._server),
                server_hostname=self._server.host,
                ssl_handshake_timeout=self._patience_s,
            )
        elif not self._server.is_loopback:
            raise errors.no_starttls(self._server)

    async def _log_in(self, secret: str) -> None:
        server = self._server
        if server.token_command:
            response = b64encode(access.xoauth2(server.user, secret).encode()).decode()
            login = await self._run("AUTHENTICATE", "XOAUTH2", response)
        else:
            login = await self._run("LOGIN", quoted(server.user), quoted(secret))
        if login.response.result != "OK":
            if not refusals.refuses_the_password(_verdict(login)):
                raise MailError(f"{server} takes no login for now: {_verdict(login)}")
            raise errors.login_refused(server, _verdict(login))
        before = self._capabilities
        await self._learn_capabilities(_text(login))
        if "ID" in before | self._capabilities:  # 163 refuses SELECT without it
            await self._run("ID", f'("name" "afk" "version" "{__version__}")')

    @property
    def can_idle(self) -> bool:
        return "IDLE" in self._capabilities

    @property
    def unaccounted(self) -> int:
        """How many mails the server has announced since the last search or peek."""
        return self._wire.exists - self._wire.accounted

    async def select(self, folder: str) -> Mailbox:
        command = await self._run("SELECT", quoted(syntax.folder_name(folder)))
        if "authenticated but not connected" in _verdict(command):
            raise MailError(
                f"{self._server} took the login, but IMAP is switched off for this account or is "
                f"being throttled ({_verdict(command)})"
            )
        if command.response.result != "OK" and refusals.is_passing(_verdict(command)):
            raise MailError(f"{self._server} is busy: {_verdict(command)}")
        if command.response.result != "OK":
            raise Misconfigured(f'cannot open the "folder" {folder!r}: {_verdict(command)}')
        self.has_left = False
        return await self._opened(folder, command)

    async def examine(self, listed_name: str) -> Mailbox:
        """Opens a folder read-only. Even a refusal closes the one that was open."""
        self.has_left = True
        return await self._opened(listed_name, await self._require("EXAMINE", quoted(listed_name)))

    async def _opened(self, folder: str, command: Command) -> Mailbox:
        self._wire.accounted = self._wire.exists  # the newest UID stands for them
        found = dict(re.findall(r"\[(UIDVALIDITY|UIDNEXT) (\d+)\]", _text(command).upper()))
        uid_next = int(found.get("UIDNEXT", 0))
        newest = uid_next - 1 if uid_next else await self._last_uid()
        return Mailbox(self._account(folder), found.get("UIDVALIDITY", "0"), newest, bool(uid_next))

    async def _last_uid(self) -> int:
        """Asked by sequence number, so that the server need not list the whole folder."""
        if not self._wire.exists:
            return 0
        answer = _text(await self._run("FETCH", str(self._wire.exists), "(UID)"))
        uids = [int(uid) for uid in re.findall(r"(?i)\bUID (\d+)", answer)]
        return max(uids or await self.search(after=0), default=0)

    def _account(self, folder: str) -> str:
        return f"{self._server.user} {self._server.host} {folder}".lower()

    async def folders(self) -> list[Listed]:
        return syntax.listed((await self._require("LIST", '""', '"*"')).response.lines[:-1])

    async def status(self, listed_name: str) -> Mailbox | None:
        """A folder that is not open. None if the server will not say, as 163 has no UIDNEXT."""
        command = await self._run("STATUS", quoted(listed_name), "(UIDVALIDITY UIDNEXT)")
        found = dict(re.findall(r"[( ](UIDVALIDITY|UIDNEXT) (\d+)", _text(command).upper()))
        if not (uid_next := int(found.get("UIDNEXT", 0))) or "UIDVALIDITY" not in found:
            return None
        return Mailbox(self._account(listed_name), found["UIDVALIDITY"], uid_next - 1, True)

    async def search(self, after: int, since: int | None = None) -> list[int]:
        self._wire.accounted = self._wire.exists
        recent = ("SINCE", syntax.date(since)) if since else ()
        uids: set[int] = set()
        last = "*"
        while last:
            command = await self._run("UID SEARCH", "UID", f"{after + 1}:{last}", *recent)
            if command.response.result == "NO" and not self._wire.exists:
                break  # Proton Bridge has no "*" in an empty folder
            answer = _text(self._accepted(command))
            uids.update(map(int, " ".join(re.findall(r"(?im)^\* SEARCH([ \d]*)", answer)).split()))
            cut = re.search(r"\[MESSAGELIMIT \d+ (\d+)\]", answer)  # RFC 9738: newest first
            last = str(int(cut[1]) - 1) if cut and int(cut[1]) > after + 1 else ""
        return sorted(uid for uid in uids if uid > after)  # n:* always matches the last mail

    async def fields(self, uids: list[int], names: str) -> list[Fetched]:
        return [mail for _, mail in await self._fetch(uids, f"[HEADER.FIELDS ({names})]", 0)]

    async def starts(self, uids: list[int], limit: int, newest: bool = False) -> list[Fetched]:
        """Up to `limit` bytes of each mail. `newest` says that no older mail is left unread."""
        numbered = await self._fetch(uids, f"[]<0.{limit}>", limit)
        if newest and numbered:
            self._wire.accounted = max(self._wire.accounted, numbered[-1][0])
        return [mail for _, mail in numbered]

    async def download(self, mail: Fetched, limit: int, file: BinaryIO) -> Fetched | None:
        """Writes up to `limit` bytes of the mail to the file. None if the mail is gone."""
        self._wire.spool = file
        try:
            found = await self.starts([mail.uid], limit)
        finally:
            self._wire.spool = None
        if not found:
            return None
        file.write(found[0].data)
        return replace(mail, whole=file.tell() < limit)

    async def _fetch(self, uids: list[int], section: str, limit: int) -> list[tuple[int, Fetched]]:
        items = f"(UID FLAGS RFC822.SIZE INTERNALDATE BODY.PEEK{section})"
        command = await self._run("UID FETCH", syntax.uid_set(uids), items)
        if command.response.result != "OK":
            is_busy = re.match(r"\[(UNAVAILABLE|INUSE|LIMIT|THROTTLED)\]", _verdict(command))
            kind = MailError if is_busy else Rejected  # any other may be about one mail
            raise kind(f"{self._server} refused FETCH: {_verdict(command)}")
        self._wire.collector = None  # or it would hold the mail until the next command
        found = syntax.fetched(command.response.lines[:-1], limit)
        numbered = [found[uid] for uid in uids if uid in found]
        if limit and any(mail.size and not mail.data for _, mail in numbered):
            raise Rejected(f"{self._server} answered FETCH without the mail")
        return numbered

    async def mark_seen(self, uids: list[int]) -> None:
        """Best effort: a folder may be read-only."""
        await self._run("UID STORE", syntax.uid_set(sorted(uids)), "+FLAGS.SILENT", r"(\Seen)")

    async def listen(self) -> None:
        """Enters IDLE, where the server has it."""
        if self.can_idle:
            self._wire.invited = False
            idle = self._idle = self._send("IDLE")
            await self._until(lambda: self._wire.invited or self._finished(idle), self._patience_s)
            if not self._wire.invited:
                self._capabilities.discard("IDLE")

    async def wait(self, seconds: float) -> None:
        """Until mail is announced, `interrupt` is called, the time is up or the machine wakes."""
        started, started_wall = time.monotonic(), time.time()
        while not (self.unaccounted > 0 or self._interrupted):
            self._check_open()
            elapsed = time.monotonic() - started
            if time.time() - started_wall > elapsed + CLOCK_CHECK_S:
                raise MailError("the machine has slept")
            if elapsed >= seconds or (self._idle and self._finished(self._idle)):
                break
            self._wire.activity.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(min(seconds - elapsed, CLOCK_CHECK_S)):
                    await self._wire.activity.wait()
        self._interrupted = False
        if not self.can_idle:
            await self._require("NOOP")  # some servers show new mail only after one

    def interrupt(self) -> None:
        self._interrupted = True
        self._wire.activity.set()


@asynccontextmanager
async def connect(server: Server, patience_s: float) -> AsyncIterator[Link]:
    """A logged-in link. Whatever fails on it is a MailError that holds no password."""
    secret = await access.credential(server)
    tls = access.tls_context(server) if server.secure else None
    wire = _Wire()
    link = Link(server, wire, patience_s)
    try:
        try:
            async with asyncio.timeout(2 * patience_s):
                await asyncio.get_running_loop().create_connection(
                    lambda: wire, server.host, server.port, ssl=tls, happy_eyeballs_delay=0.25
                )
            await link._greet()
            await link._log_in(secret)
        except (OSError, UnicodeError) as error:
            raise errors.unreachable(server, error) from None
        except MailError as error:
            raise type(error)(access.scrub(str(error), server, secret)) from None
        yield link
    finally:
        if wire.transport:
            if not wire.transport.is_closing():
                link._send("LOGOUT", before="DONE\r\n" if link._idle else "")
            wire.transport.abort()
