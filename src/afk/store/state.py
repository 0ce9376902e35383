"""Opens the state folder. The ledger is the one authority; a new one is filled from the copies."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from afk import clock, paths
from afk.errors import StorageError
from afk.store import copies, files, migration, secret
from afk.store.backlog import Backlog
from afk.store.ledger import FORMAT, Ledger, Record, Table
from afk.store.records import Ask, Facts, OpenPrompt, Project, Sent, Session

# Past this many waiting replies, rewriting the copies at every step would take quadratic time.
LARGE_BACKLOG = 50


def _open_ledger() -> tuple[Ledger, bool]:
    """Also whether it replaces a damaged one."""
    path = paths.ledger_file()
    try:
        return Ledger(path), False
    except files.Damaged:
        for file in (path.with_name(f"{path.name}-wal"), path):
            if file.exists():
                files.set_aside(file)
        return Ledger(path), True


class State:
    def __init__(self, now: clock.Clock = clock.now) -> None:
        files.make_private_dir(paths.state_dir())
        ledger, was_damaged = _open_ledger()
        self._ledger, self._now = ledger, now
        self.transaction, self.after_commit = ledger.transaction, ledger.after_commit
        self.on_change, self.take_damaged = ledger.on_change, ledger.take_damaged
        self.on_failure: Callable[[], object] = lambda: None
        self._failing_since, self._copies_wait = 0, False
        ledger.on_failure = self._note_failure
        try:
            self._open_tables(was_damaged)
        except BaseException:
            ledger.close()  # or its lock would last until the garbage collector came
            raise
        self.copies = copies.Copies(self.backlog)
        self.on_change.append(self._copy_if_cheap)

    def _open_tables(self, was_damaged: bool) -> None:
        ledger, now = self._ledger, self._now
        with self.transaction():
            damaged = Table[Record](ledger, "damaged", Record)
            if was_damaged:
                damaged.put(Record(key="ledger", state="new", at=now()))
            self._facts = Table[Facts](ledger, "facts", Facts)
            self.sent = Table[Sent](ledger, "sent", Sent)
            self.asks = Table[Ask](ledger, "asks", Ask)
            self.sessions = Table[Session](ledger, "sessions", Session)
            self.prompts = Table[OpenPrompt](ledger, "prompts", OpenPrompt)
            self.projects = Table[Project](ledger, "projects", Project)
            self.unfetched = Table[Record](ledger, "unfetched", Record)  # UIDs that were refused
            self.backlog = Backlog(ledger, now)
            if ledger.format == 1:
                migration.from_format_1(ledger)
            # Format 1 kept the cursor and the mode in the files.
            if ledger.format < FORMAT or not self._facts.get("facts"):
                self._facts.put(copies.restore(self.facts, self.backlog, now(), was_damaged))
                ledger.mark_current()
            self.secret = secret.ensure(backup=self.facts.secret)
            self.note(secret=self.secret, first_run_at=self.facts.first_run_at or now())

    @property
    def facts(self) -> Facts:
        return self._facts.get("facts") or Facts()

    def note(self, **changes: object) -> None:
        facts = self.facts
        if (changed := facts.model_copy(update=changes)) != facts:
            self._facts.put(changed)

    def _note_failure(self) -> None:
        self._failing_since = self._now()
        self.on_failure()

    @property
    def write_failure(self) -> tuple[str, int]:
        """Why the ledger cannot be written, if it cannot, and since when."""
        return self._ledger.failure, self._failing_since

    def try_a_write(self) -> None:
        self._facts.put(self.facts)

    def copy(self) -> None:
        self.copies.write(self.facts)

    @contextmanager
    def copying_later(self) -> Iterator[None]:
        """Leaves the copies to the next change or review, so that a push need not wait for them."""
        self._copies_wait = True
        try:
            yield
        finally:
            self._copies_wait = False

    def _copy_if_cheap(self) -> None:
        if self._copies_wait:
            return
        if len(self.backlog.pending.keys(LARGE_BACKLOG + 1)) <= LARGE_BACKLOG:
            with suppress(StorageError):  # the next `copy` tries again, and says what is wrong
                self.copy()

    def prune(self) -> None:
        """Forgets what no token can name any more."""
        before = self._now() - clock.TOKEN_LIFE
        with self.transaction():
            newest = self.backlog.heard.latest(state="done", before=before)
            self.note(forgotten_through=max(newest, self.facts.forgotten_through))
            self.backlog.prune(before)
            for table in (self.sent, self.asks, self.sessions, self.projects, self.unfetched):
                table.drop(before=before)
            for key in self.prompts.keys(before=before):
                if not self.sessions.get(key.partition(" ")[0]):
                    self.prompts.delete(key)
        with suppress(FileNotFoundError):
            for folder in paths.attachments_dir().iterdir():
                if not self.backlog.heard.get(folder.name):
                    shutil.rmtree(folder, ignore_errors=True)
        with suppress(FileNotFoundError):
            for file in paths.enclosures_dir().iterdir():
                if file.stat().st_mtime * 1000 < before:
                    file.unlink()

    def close(self) -> None:
        self._ledger.close()
