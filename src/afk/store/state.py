"""Opens the state folder, mending what is damaged."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from afk import clock, paths
from afk.store import backlog, files, mode, secret
from afk.store.cursor import Cursor
from afk.store.ledger import Ledger, Record, Table
from afk.store.records import Ask, Facts, Sent, Session

T = TypeVar("T")


class State:
    def __init__(self) -> None:
        files.make_private_dir(paths.state_dir())
        self.cursor = Cursor()
        position = self.cursor.position
        self._ledger = self._open_ledger()
        self.transaction = self._ledger.transaction
        self.after_commit = self._ledger.after_commit
        with self.transaction():
            self._facts = Table(self._ledger, "facts", Facts)
            self.sent = Table(self._ledger, "sent", Sent)
            self.asks = Table(self._ledger, "asks", Ask)
            self.sessions = Table(self._ledger, "sessions", Session)
            self.unfetched = Table(
                self._ledger, "unfetched", Record
            )  # UIDs that the server refused
            self.backlog = backlog.Backlog(self._ledger)
            self.backlog.adopt(
                self._read_list(paths.journal_file(), backlog.parse_journal),
                self._read_list(paths.pending_file(), backlog.parse_pending),
            )
            self.secret = secret.ensure(backup=self.facts.secret)
            self.note(secret=self.secret)
            if position and not self.facts.uid_validity:
                self.note(uid_validity=position.uid_validity)
            self.note(away_since=(self.facts.away_since or clock.now()) if self._away() else 0)

    def _open_ledger(self) -> Ledger:
        path = paths.ledger_file()
        try:
            return Ledger(path)
        except files.Damaged:
            for file in (path.with_name(f"{path.name}-wal"), path):
                if file.exists():
                    self._set_aside(file)
            return Ledger(path)

    def _read_list(self, path: Path, parse: Callable[[Any], list[T]]) -> list[T]:
        try:
            return files.read_json(path, parse) or []
        except files.Damaged:
            self._set_aside(path)
            return []

    def _set_aside(self, path: Path) -> None:
        # Rewind first: a crash after the move would leave no sign that mail must be read again.
        self.cursor.rewind()
        files.set_aside(path)

    def _away(self) -> bool:
        try:
            return mode.read()
        except files.Damaged:
            files.set_aside(paths.mode_file())
            mode.write(away := bool(self.facts.away_since))
            return away

    @property
    def facts(self) -> Facts:
        return self._facts.get("facts") or Facts()

    def note(self, **changes: object) -> None:
        facts = self.facts
        if (changed := facts.model_copy(update=changes)) != facts:
            self._facts.put(changed)

    def prune(self) -> None:
        """Forgets what no token can name any more."""
        before = clock.now() - clock.TOKEN_LIFE
        with self.transaction():
            newest = self.backlog.heard.latest(state="done", before=before)
            self.note(forgotten_through=max(newest, self.facts.forgotten_through))
            self.backlog.prune(before)
            for table in (self.sent, self.asks, self.sessions, self.unfetched):
                table.drop(before=before)
        with suppress(FileNotFoundError):
            for folder in paths.attachments_dir().iterdir():
                if not self.backlog.heard.get(folder.name):
                    shutil.rmtree(folder, ignore_errors=True)

    def close(self) -> None:
        self._ledger.close()
