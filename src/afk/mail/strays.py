"""Looks for replies that have strayed into Junk or Archive. Nothing is changed there."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from afk.clock import MINUTE
from afk.config import Config
from afk.mail import folders
from afk.mail.backoff import Backoff
from afk.mail.errors import MailError
from afk.mail.imap import Link
from afk.mail.imap_syntax import Folder
from afk.mail.reader import Intake, Progress, Reader

log = logging.getLogger(__name__)

MAILS_PER_VISIT = 1000  # then the watched folder has its turn
LONGEST_REST_MS = 15 * MINUTE
LISTING = "the list of folders"


class Strays:
    def __init__(
        self, config: Config, intake: Intake, progress_in: Callable[[str], Progress]
    ) -> None:
        self._config, self._intake, self._progress_in = config, intake, progress_in
        self._backoffs: dict[str, Backoff] = defaultdict(
            lambda: Backoff(config.tuning.idle_renew_ms, LONGEST_REST_MS)
        )
        self._rests_until: dict[str, float] = {}
        self._errors: dict[str, str] = {}
        self.problems: dict[str, str] = {}  # for the user, by folder

    async def look(self, link: Link) -> bool:
        """False if there is more to read. May leave the link in another folder, or in none."""
        found: dict[str, Folder] = {}
        if self._has_rested(LISTING):
            with self._apart_from_the_rest(link, LISTING):
                found = folders.beside(self._config.folder, await link.folders())
                self.problems = {name: why for name, why in self.problems.items() if name in found}
        finished = True
        for name in filter(self._has_rested, found):
            with self._apart_from_the_rest(link, name):
                finished &= await self._visit(link, name, found[name])
        return finished

    async def _visit(self, link: Link, name: str, kind: Folder) -> bool:
        progress = self._progress_in(name)
        # Asking first keeps the watched folder open, and so its pushes coming.
        glance = await link.status(name)
        if glance and glance.newest_uid == progress.resume(glance)[0] and not progress.overdue():
            return True
        reader = Reader(link, self._intake, progress, kind)
        finished = await reader.catch_up(await link.examine(name), MAILS_PER_VISIT)
        await reader.retry()
        return finished

    def _has_rested(self, name: str) -> bool:
        return time.monotonic() >= self._rests_until.get(name, 0)

    @contextmanager
    def _apart_from_the_rest(self, link: Link, name: str) -> Iterator[None]:
        """A refusal is tried again at the next look. What breaks the link waits ever longer."""
        try:
            yield
        except MailError as error:
            if self._errors.get(name) != str(error):
                log.warning("mailbox: cannot read %s: %s", name, error)
            if name in self._errors or not link.is_broken:  # a link may break anywhere, once
                self.problems[name] = f"cannot read {name}, where a reply may land: {error}"
            self._errors[name] = str(error)
            if link.is_broken:
                self._rests_until[name] = time.monotonic() + self._backoffs[name].next()
                raise
        else:
            self._errors.pop(name, None)
            self.problems.pop(name, None)
            self._backoffs.pop(name, None)
