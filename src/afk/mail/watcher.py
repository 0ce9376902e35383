"""Keeps one link to the mailbox, and hands each new mail to the intake once."""

import asyncio
import logging
import time
from typing import Literal, Protocol

from afk.config import Config
from afk.errors import AfkError
from afk.mail import imap
from afk.mail.backoff import Backoff
from afk.mail.errors import LoginRefused, Rejected
from afk.mail.imap import Link
from afk.mail.imap_syntax import Fetched, Mailbox
from afk.mail.limits import MAX_MAIL_BYTES, START_BYTES

log = logging.getLogger(__name__)

PEEK_MAILS = 4
FIELDS_BATCH = 250
STARTS_BATCH_BYTES = 1_000_000
SECOND_LOOK_MS = 5000


class Intake(Protocol):
    fields: str

    def concerns_us(self, mail: Fetched) -> bool:
        """Judged from `fields` alone."""

    def worth_downloading(self, mail: Fetched) -> bool: ...
    def take(self, mails: list[Fetched]) -> None: ...
    def cannot_fetch(self, uid: int, reason: str) -> None: ...


class Progress(Protocol):
    def resume(self, mailbox: Mailbox) -> tuple[int, int | None]:
        """The UID to go on after, and a time before which mail need not be searched."""

    def advance(self, uid: int) -> None: ...
    def put_off(self, uid: int) -> bool: ...
    def overdue(self) -> list[int]: ...
    def caught_up_on(self, uids: list[int]) -> None: ...
    def unflagged(self) -> list[int]: ...
    def flagged(self, uids: list[int]) -> None: ...


class Watcher:
    def __init__(self, config: Config, intake: Intake, progress: Progress) -> None:
        self._config, self._tuning = config, config.tuning
        self._intake, self._progress = intake, progress
        self.state: Literal["connecting", "watching", "polling", "down"] = "connecting"
        self.problem = ""
        self.login_refused = False
        self.settled = asyncio.Event()  # the first try has succeeded or failed
        self._failed_at = 0.0
        self._link: Link | None = None
        self._cursor = 0
        self._pipelines: bool | None = None
        self._tidying: asyncio.TimerHandle | None = None
        self._look_again = False
        self._peek_again_at = 0.0

    async def run(self) -> None:
        backoff = Backoff(self._tuning.backoff_initial_ms, self._tuning.backoff_max_ms)
        while True:
            started = time.monotonic()
            try:
                await self._watch()
            except Exception as error:
                known = isinstance(error, AfkError)
                if self.state in ("watching", "polling"):
                    backoff.reset_after(time.monotonic() - started)
                self.state, self.problem = "down", str(error) if known else repr(error)
                log.warning("mailbox: %s", self.problem, exc_info=not known)
                self.login_refused = isinstance(error, LoginRefused)
                self._failed_at = time.monotonic()
                self.settled.set()
                await asyncio.sleep(backoff.next(slowly=self.login_refused))

    @property
    def rested_s(self) -> float:
        return time.monotonic() - self._failed_at

    def tidy_soon(self) -> None:
        """Once things have calmed down, flags finished replies and looks for mail once more.

        Some servers never announce a mail that arrived just before IDLE began.
        """

        def wake() -> None:
            self._tidying = None
            self._look_again = True
            if self._link:
                self._link.interrupt()

        delay = self._tuning.auto_idle_delay_ms / 1000
        self._tidying = self._tidying or asyncio.get_running_loop().call_later(delay, wake)

    async def _watch(self) -> None:
        async with imap.connect(self._config.imap, self._tuning.answer_timeout_ms / 1000) as link:
            self._link, link.pipelines = link, self._pipelines
            try:
                mailbox = await link.select(self._config.folder)
                self._cursor, since = self._progress.resume(mailbox)
                if mailbox.newest_uid > self._cursor:
                    await self._scan(link, since)
                self._advance(mailbox.newest_uid)
                self.tidy_soon()  # which scans in any case, but after IDLE has begun
                while True:
                    await self._read_announced(link)
                    await self._wait(link)
                    if link.unaccounted <= 0:
                        await self._tidy(link)
            finally:
                self._link, self._pipelines = None, link.pipelines

    async def _read_announced(self, link: Link) -> None:
        while (announced := link.unaccounted) > 0:
            if announced <= PEEK_MAILS and time.monotonic() >= self._peek_again_at:
                await self._peek(link)
            if link.unaccounted >= announced:  # the guess missed, or was not made
                await self._scan(link)

    async def _wait(self, link: Link) -> None:
        await link.listen()
        state: Literal["watching", "polling"] = "watching" if link.can_idle else "polling"
        if state != self.state:
            log.info("mailbox: %s %s on %s", state, self._config.folder, self._config.imap)
            self.state, self.problem = state, ""
            self.settled.set()
        limits = [self._tuning.idle_renew_ms]
        if not link.can_idle:
            limits.append(self._tuning.poll_ms)
        if self._look_again:  # for mail that arrived while the last look was ending
            limits.append(SECOND_LOOK_MS)
            self._look_again = False
        await link.wait(min(limits) / 1000)

    async def _tidy(self, link: Link) -> None:
        if finished := self._progress.unflagged():
            await link.mark_seen(finished)
            self._progress.flagged(finished)
            self.tidy_soon()
        if overdue := self._progress.overdue():
            await self._sift_or_put_off(link, overdue)
        if link.unaccounted <= 0:
            await self._scan(link)

    async def _peek(self, link: Link) -> None:
        """Guesses the new UIDs and fetches before looking, which saves two round trips."""
        guess = list(range(self._cursor + 1, self._cursor + 1 + PEEK_MAILS))
        try:
            mails = await link.starts(guess, START_BYTES, newest=True)
        except Rejected:
            return  # the scan that follows knows how to step over a bad mail
        await self._hand_over(link, mails)
        self._advance(max((mail.uid for mail in mails), default=0))
        wasted = sum(len(mail.data) for mail in mails if not self._intake.concerns_us(mail))
        # The user's other mail may cost 2 kB a second; a flood is sifted by its headers.
        self._peek_again_at = max(self._peek_again_at, time.monotonic() - 60) + wasted / 2000

    async def _scan(self, link: Link, since: int | None = None) -> None:
        uids = await link.search(self._cursor, since)
        log.debug("scan after UID %s: %s new", self._cursor, len(uids))
        for start in range(0, len(uids), FIELDS_BATCH):
            await self._sift_or_put_off(link, uids[start : start + FIELDS_BATCH])

    async def _sift_or_put_off(self, link: Link, uids: list[int]) -> None:
        """A mail that the server will not give must neither hold up the rest nor be forgotten."""
        try:
            await self._sift(link, uids)
        except Rejected as error:
            if len(uids) == 1 and self._progress.put_off(uids[0]):
                self._intake.cannot_fetch(uids[0], str(error))
            for uid in uids if len(uids) > 1 else ():
                await self._sift_or_put_off(link, [uid])
        else:
            self._progress.caught_up_on(uids)
        self._advance(uids[-1])

    async def _sift(self, link: Link, uids: list[int]) -> None:
        groups: list[list[int]] = []
        room = 0
        for mail in await link.fields(uids, self._intake.fields):
            if not self._intake.concerns_us(mail):
                self._intake.take([mail])  # which says why not
                continue
            if room <= 0:
                groups.append([])
                room = STARTS_BATCH_BYTES
            groups[-1].append(mail.uid)
            room -= min(mail.size, START_BYTES)
        for group in groups:
            await self._hand_over(link, await link.starts(group, START_BYTES))

    async def _hand_over(self, link: Link, mails: list[Fetched]) -> None:
        ready: list[Fetched] = []
        for mail in mails:
            if mail.whole or mail.size > MAX_MAIL_BYTES or not self._intake.worth_downloading(mail):
                ready.append(mail)
            else:
                self._intake.take(ready)
                self._intake.take(await link.starts([mail.uid], MAX_MAIL_BYTES + 1))
                ready = []
        self._intake.take(ready)
        await asyncio.sleep(0)  # the push goes out before the cursor is synced

    def _advance(self, uid: int) -> None:
        if uid > self._cursor:
            self.tidy_soon()
        self._progress.advance(max(uid, self._cursor))
        self._cursor = max(uid, self._cursor)
