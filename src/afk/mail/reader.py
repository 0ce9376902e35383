"""Reads the new mail of the folder that is open, downloading only what concerns afk."""

import asyncio
import logging
import tempfile
from dataclasses import dataclass, replace
from typing import BinaryIO, Protocol

from afk import paths
from afk.mail.errors import Rejected
from afk.mail.imap import Link
from afk.mail.imap_syntax import Fetched, Folder, Mailbox
from afk.mail.limits import MAX_MAIL_BYTES, START_BYTES

log = logging.getLogger(__name__)

FIELDS_BATCH = 250
STARTS_BATCH_BYTES = 1_000_000


class Intake(Protocol):
    fields: str

    def concerns_us(self, mail: Fetched) -> bool:
        """Judged from `fields` alone."""

    def is_heavy(self, mail: Fetched) -> bool:
        """Whether it is worth reading whole, and that would keep others waiting."""

    async def examine(self, mail: Fetched, whole: BinaryIO) -> Fetched:
        """Reads a heavy mail, so that taking it is quick."""

    def take(self, mails: list[Fetched]) -> None: ...
    def cannot_fetch(self, uid: int, reason: str) -> None: ...


class Progress(Protocol):
    """How far one folder has been read."""

    def resume(self, mailbox: Mailbox) -> tuple[int, int | None]:
        """The UID to go on after, and a time before which mail need not be searched."""

    def advance(self, uid: int) -> None: ...
    def put_off(self, uid: int) -> bool: ...
    def overdue(self) -> list[int]: ...
    def caught_up_on(self, uids: list[int]) -> None: ...


@dataclass
class Reader:
    link: Link
    intake: Intake
    progress: Progress
    folder: Folder = "watched"
    cursor: int = 0

    async def catch_up(self, mailbox: Mailbox, most: int | None = None) -> bool:
        """Reads a folder that has just been opened. False if it held more than `most` new mails."""
        self.cursor, since = self.progress.resume(mailbox)
        if mailbox.newest_uid > self.cursor and not await self.scan(since, most):
            return False
        self.advance(mailbox.newest_uid)
        return True

    async def scan(self, since: int | None = None, most: int | None = None) -> bool:
        """False if there were more than `most` new mails."""
        found = await self.link.search(self.cursor, since)
        log.debug("scan of the %s folder after UID %s: %s", self.folder, self.cursor, len(found))
        uids = found[:most]
        for start in range(0, len(uids), FIELDS_BATCH):
            await self._sift_or_put_off(uids[start : start + FIELDS_BATCH])
        return uids == found

    async def retry(self) -> None:
        if overdue := self.progress.overdue():
            await self._sift_or_put_off(overdue)

    async def _sift_or_put_off(self, uids: list[int]) -> None:
        """A mail that the server will not give must neither hold up the rest nor be forgotten."""
        try:
            await self._sift(uids)
        except Rejected as error:
            if len(uids) == 1 and self.progress.put_off(uids[0]):
                self.intake.cannot_fetch(uids[0], str(error))
            for uid in uids if len(uids) > 1 else ():
                await self._sift_or_put_off([uid])
        else:
            self.progress.caught_up_on(uids)
        self.advance(uids[-1])

    async def _sift(self, uids: list[int]) -> None:
        groups: list[list[int]] = []
        room = 0
        for mail in self._received(await self.link.fields(uids, self.intake.fields)):
            if not self.intake.concerns_us(mail):
                if self.folder == "watched":  # spam is not worth a line in `afk status`
                    self.intake.take([mail])  # which says why not
                continue
            if room <= 0:
                groups.append([])
                room = STARTS_BATCH_BYTES
            groups[-1].append(mail.uid)
            room -= min(mail.size, START_BYTES)
        for group in groups:
            await self.hand_over(await self.link.starts(group, START_BYTES))

    async def hand_over(self, mails: list[Fetched]) -> None:
        ready: list[Fetched] = []
        for mail in self._received(mails):
            if sum(len(one.data) for one in ready) >= START_BYTES:
                await self._take(ready)
                ready = []
            if mail.size > MAX_MAIL_BYTES or not self.intake.is_heavy(mail):
                ready.append(mail)
            else:
                await self._take(ready)
                ready = await self._examined(mail)
        await self._take(ready)

    async def _take(self, mails: list[Fetched]) -> None:
        self.intake.take(mails)
        await asyncio.sleep(0)  # the push goes out before the cursor is synced

    async def _examined(self, start: Fetched) -> list[Fetched]:
        """Nothing if the mail is gone. The daemon never has more than its start in memory."""
        with tempfile.TemporaryFile(dir=paths.state_dir()) as file:  # /tmp may be memory
            if start.whole:
                file.write(start.data)
            elif not (mail := await self.link.download(start, MAX_MAIL_BYTES + 1, file)):
                return []
            elif not mail.whole:
                return [mail]
            file.flush()
            return [await self.intake.examine(replace(start, whole=True), file)]

    def _received(self, mails: list[Fetched]) -> list[Fetched]:
        """Marked with their folder, and without drafts, which the owner has not sent."""
        return [replace(mail, folder=self.folder) for mail in mails if not mail.is_draft]

    def advance(self, uid: int) -> None:
        self.progress.advance(max(uid, self.cursor))
        self.cursor = max(uid, self.cursor)
