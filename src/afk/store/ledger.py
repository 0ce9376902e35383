"""ledger.db: records in SQLite, so that all that one reply changes is one synced write."""

import logging
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from afk.errors import StorageError
from afk.protocol import Wire
from afk.store import files

log = logging.getLogger(__name__)

FORMAT = 2

Transaction = Callable[[], AbstractContextManager[None]]
AfterCommit = Callable[[Callable[[], object]], None]


class Record(Wire):
    """The fields that a table can be searched by."""

    key: str
    state: str = ""
    session_id: str = ""
    at: int = 0


class Ledger:
    def __init__(self, path: Path) -> None:
        """Raises Damaged if the file is not a sound ledger."""
        self._path = path
        self._depth = 0
        self._after_commit: list[Callable[[], object]] = []
        self.on_change: list[Callable[[], object]] = []
        self.failure = ""  # why the last write failed, if it did
        self.on_failure: Callable[[], object] = lambda: None
        existed = path.exists()
        if not existed:
            files.write(path, b"")  # SQLite gives its log the same private mode
        self._db = sqlite3.connect(path, isolation_level=None)
        self._db.text_factory = lambda data: data.decode(errors="replace")  # a damaged row
        try:
            self._open(existed)
        except BaseException:
            self._db.close()
            raise

    def _open(self, existed: bool) -> None:
        # Exclusive: no shared-memory file, and no second daemon on the same state.
        self.run("PRAGMA locking_mode = EXCLUSIVE")
        if self.format > FORMAT:
            raise StorageError(f"{self._path} is from a newer afk; upgrade afk")
        if existed and (not self.format or self.run("PRAGMA quick_check") != [("ok",)]):
            raise files.Damaged(f"{self._path} is damaged")
        self.run("PRAGMA synchronous = FULL")
        self.run("PRAGMA cache_size = -512")
        self.run("PRAGMA wal_autocheckpoint = 200")  # a log that has stopped growing syncs faster
        self.run("PRAGMA secure_delete = ON")
        self.run("PRAGMA journal_mode = WAL")

    def set_aside(self, table: str, key: str) -> None:
        """Moves a row that cannot be read to the table `damaged`."""
        log.error("row %s of %s is damaged, and is set aside", key, table)
        with suppress(StorageError), self.transaction():  # or it is skipped again the next time
            row = f"? || key, 'new', coalesce(session, ''), at, body FROM {table} WHERE key = ?"
            self.run(f"INSERT OR REPLACE INTO damaged SELECT {row}", f"{table} ", key)
            self.run(f"DELETE FROM {table} WHERE key = ?", key)
            self.changed()

    def take_damaged(self) -> list[str]:
        """The sessions whose rows have been set aside since the last call."""
        rows = self.run("SELECT DISTINCT session FROM damaged WHERE state = 'new'")
        if rows:
            self.run("UPDATE damaged SET state = 'told'")
        return [session for (session,) in rows]

    @property
    def format(self) -> int:
        """0 until a new ledger has been filled."""
        return int(self.run("PRAGMA user_version")[0][0])

    def mark_current(self) -> None:
        self.run(f"PRAGMA user_version = {FORMAT}")

    def close(self) -> None:
        self._db.close()

    def run(self, sql: str, *values: object) -> list[Any]:
        try:
            return self._db.execute(sql, values).fetchall()
        except sqlite3.OperationalError as error:
            raise StorageError(self._failed(error)) from error
        except sqlite3.DatabaseError as error:
            raise files.Damaged(self._failed(error)) from error

    def _failed(self, error: Exception) -> str:
        is_new, self.failure = not self.failure, f"{self._path}: {error}"
        if is_new:
            self.on_failure()
        return self.failure

    def _succeeded(self) -> None:
        self.failure = ""

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing; may nest. Never await inside one."""
        waiting = len(self._after_commit)
        self.run("SAVEPOINT step")
        self._depth += 1
        try:
            yield
            self.run("RELEASE step")
        except BaseException:
            del self._after_commit[waiting:]
            if self._db.in_transaction:  # a full disk makes SQLite roll back by itself
                self.run("ROLLBACK TO step")
                self.run("RELEASE step")
            raise
        finally:
            self._depth -= 1
        while not self._depth and self._after_commit:
            actions, self._after_commit = self._after_commit, []
            for action in actions:
                action()

    def after_commit(self, action: Callable[[], object]) -> None:
        """Runs an action once what has been written so far is safe, and never if it is not."""
        if self._depth:
            self._after_commit.append(action)
        else:
            action()

    def changed(self) -> None:
        for listener in (self._succeeded, *self.on_change):
            if listener not in self._after_commit:
                self.after_commit(listener)


class Table[R: Record]:
    """Records of one kind, in the order of their first `put`. Reads return copies."""

    def __init__(self, ledger: Ledger, name: str, kind: Any) -> None:
        self._ledger, self._run, self._name = ledger, ledger.run, name
        self.changes = 0
        self._parse: Callable[[str], R] = TypeAdapter(kind).validate_json
        self._run(
            f"CREATE TABLE IF NOT EXISTS {name} "
            "(key TEXT PRIMARY KEY, state TEXT, session TEXT, at INTEGER, body TEXT)"
        )
        self._run(f"CREATE INDEX IF NOT EXISTS {name}_state ON {name} (state, session)")
        self._run(f"CREATE INDEX IF NOT EXISTS {name}_session ON {name} (session, at)")

    def get(self, key: str | None) -> R | None:
        rows = self._run(f"SELECT key, body FROM {self._name} WHERE key = ?", key)
        return next(self._sound(rows), None)

    def session_of(self, key: str) -> str | None:
        """Cheaper than `get`, as the record is not read."""
        rows = self._run(f"SELECT session FROM {self._name} WHERE key = ?", key)
        return rows[0][0] if rows else None

    def _sound(self, rows: list[tuple[str, str]]) -> Iterator[R]:
        for key, body in rows:
            try:
                yield self._parse(body)
            except ValidationError:
                self.changes += 1
                self._ledger.set_aside(self._name, key)

    def put(self, record: R) -> None:
        self._change(
            f"INSERT INTO {self._name} VALUES (?, ?, ?, ?, ?) ON CONFLICT (key) DO UPDATE SET "
            "state = excluded.state, session = excluded.session, at = excluded.at, "
            "body = excluded.body",
            *(record.key, record.state, record.session_id, record.at),
            record.model_dump_json(by_alias=True, exclude_none=True),
        )

    def delete(self, key: str) -> None:
        self._change(f"DELETE FROM {self._name} WHERE key = ?", key)

    def find(self, limit: int = -1, **where: str | int) -> list[R]:
        """`where` takes state, session, and the times since and before."""
        return list(self._sound(self._select("key, body", where, f"ORDER BY rowid LIMIT {limit}")))

    def keys(self, limit: int = -1, **where: str | int) -> list[str]:
        return [key for (key,) in self._select("key", where, f"ORDER BY rowid LIMIT {limit}")]

    def sessions(self, **where: str | int) -> list[str]:
        return [session for (session,) in self._select("DISTINCT session", where)]

    def latest(self, **where: str | int) -> int:
        return int(self._select("max(at)", where)[0][0] or 0)

    def drop(self, **where: str | int) -> None:
        self._change(f"DELETE FROM {self._name} WHERE {_condition(where)}", *where.values())

    def _change(self, sql: str, *values: object) -> None:
        self._run(sql, *values)
        self.changes += 1
        self._ledger.changed()

    def _select(self, columns: str, where: dict[str, str | int], order: str = "") -> list[Any]:
        sql = f"SELECT {columns} FROM {self._name} WHERE {_condition(where)} {order}"
        return self._run(sql, *where.values())


def _condition(where: dict[str, str | int]) -> str:
    tests = {"state": "state = ?", "session": "session = ?", "since": "at >= ?", "before": "at < ?"}
    return " AND ".join(tests[name] for name in where) or "1"
