"""Keeps one link to the mailbox, and hands each new mail to the intake once."""

import asyncio
import logging
import time
from math import ceil
from typing import Literal, Protocol

from afk.config import Config
from afk.errors import AfkError
from afk.mail import imap
from afk.mail.backoff import Backoff
from afk.mail.errors import LoginRefused, Rejected
from afk.mail.imap import Link
from afk.mail.limits import START_BYTES
from afk.mail.reader import Intake, Progress, Reader
from afk.mail.strays import Strays

log = logging.getLogger(__name__)

PEEK_MAILS = 4
SECOND_LOOK_MS = 5000


class MailboxProgress(Progress, Protocol):
    """That of the watched folder, and the way to that of the others."""

    def unflagged(self) -> list[int]: ...
    def flagged(self, uids: list[int]) -> None: ...
    def in_folder(self, name: str) -> Progress: ...
    def expects_replies(self) -> bool: ...


class Watcher:
    def __init__(self, config: Config, intake: Intake, progress: MailboxProgress) -> None:
        self._config, self._tuning = config, config.tuning
        self._intake, self._progress = intake, progress
        self._strays = Strays(config, intake, progress.in_folder)
        self.state: Literal["connecting", "watching", "polling", "down"] = "connecting"
        self.problem = ""
        self.login_refused = False
        self.settled = asyncio.Event()  # the first try has succeeded or failed
        self._failed_at = 0.0
        self._link: Link | None = None
        self._pipelines: bool | None = None
        self._tidying: asyncio.TimerHandle | None = None
        self._look_again = False
        self._peek_again_at = 0.0
        self._owes_strays_a_look = False
        self._strays_due_at = 0.0

    async def run(self) -> None:
        backoff = Backoff(self._tuning.backoff_initial_ms, self._tuning.backoff_max_ms)
        second_chances = 0
        while True:
            started = time.monotonic()
            try:
                await self._watch()
            except Exception as error:
                known = isinstance(error, AfkError)
                if self.state in ("watching", "polling"):
                    backoff.reset_after(time.monotonic() - started)
                    # Yahoo refuses a good password now and then.
                    second_chances = 1
                self.state, self.problem = "down", str(error) if known else repr(error)
                log.warning("mailbox: %s", self.problem, exc_info=not known)
                self.login_refused = isinstance(error, LoginRefused) and not second_chances
                if isinstance(error, LoginRefused):
                    second_chances = 0
                self._failed_at = time.monotonic()
                self.settled.set()
                await asyncio.sleep(backoff.next(slowly=self.login_refused))

    @property
    def folder_problems(self) -> list[str]:
        """With Junk and Archive."""
        return list(self._strays.problems.values())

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
                reader = Reader(link, self._intake, self._progress)
                await self._open(reader)
                self._plan_strays(owed=True)
                while True:
                    await self._read_announced(reader)
                    await self._wait(link)
                    if link.unaccounted <= 0:
                        await self._tidy(reader)
                    if link.unaccounted <= 0 and self._strays_are_due():
                        await self._look_for_strays(reader)
            finally:
                self._link, self._pipelines = None, link.pipelines

    async def _open(self, reader: Reader) -> None:
        await reader.catch_up(await reader.link.select(self._config.folder))
        self.tidy_soon()  # which scans in any case, but after IDLE has begun

    async def _read_announced(self, reader: Reader) -> None:
        link = reader.link
        while (announced := link.unaccounted) > 0:
            if announced <= PEEK_MAILS and time.monotonic() >= self._peek_again_at:
                await self._peek(reader)
            if link.unaccounted >= announced:  # the guess missed, or was not made
                await reader.scan()
            self.tidy_soon()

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
        if self._progress.expects_replies():  # or other mail would keep putting the renewal off
            limits.append(ceil(1000 * (self._strays_due_at - time.monotonic())))
        if self._look_again:  # for mail that arrived while the last look was ending
            limits.append(SECOND_LOOK_MS)
            self._look_again = False
        await link.wait(min(limits) / 1000)

    async def _tidy(self, reader: Reader) -> None:
        cursor = reader.cursor
        if finished := self._progress.unflagged():
            await reader.link.mark_seen(finished)
            if reader.link.unaccounted > 0:
                return  # new mail comes before a synced write, and flagging twice does no harm
            self._progress.flagged(finished)
        await reader.retry()
        if reader.link.unaccounted <= 0:
            await reader.scan()
        if finished or reader.cursor > cursor:
            self.tidy_soon()

    async def _peek(self, reader: Reader) -> None:
        """Guesses the new UIDs and fetches before looking, which saves two round trips."""
        guess = list(range(reader.cursor + 1, reader.cursor + 1 + PEEK_MAILS))
        try:
            mails = await reader.link.starts(guess, START_BYTES, newest=True)
        except Rejected:
            return  # the scan that follows knows how to step over a bad mail
        await reader.hand_over(mails)
        reader.advance(max((mail.uid for mail in mails), default=0))
        wasted = sum(len(mail.data) for mail in mails if not self._intake.concerns_us(mail))
        # The user's other mail may cost 2 kB a second; a flood is sifted by its headers.
        self._peek_again_at = max(self._peek_again_at, time.monotonic() - 60) + wasted / 2000

    def _plan_strays(self, owed: bool) -> None:
        """A look that is owed follows the next tidying, whether or not replies are expected."""
        self._owes_strays_a_look = owed
        self._strays_due_at = time.monotonic() + self._tuning.idle_renew_ms / 1000

    def _strays_are_due(self) -> bool:
        is_time = time.monotonic() >= self._strays_due_at
        return self._owes_strays_a_look or (is_time and self._progress.expects_replies())

    async def _look_for_strays(self, reader: Reader) -> None:
        finished = await self._strays.look(reader.link)
        self._plan_strays(owed=not finished)
        if reader.link.has_left:
            await self._open(reader)
