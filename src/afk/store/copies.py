"""The original's JSON files. They follow the ledger, and are read only to fill a new one."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from afk import paths
from afk.protocol import Answer, PlainDelivery, Steer, Wire
from afk.store import files
from afk.store.backlog import Backlog, key_of
from afk.store.records import Baseline, Facts, Lease, Message, Pending, Position, Remark, Uid


class Entry(PlainDelivery):
    """One of pending.json: the original's fields, then all that it takes to restore a delivery."""

    queued_at: int = 0
    claimed_by: str | None = None
    claimed_at: int | None = None

    key: str = ""
    subject: str | None = None
    remark: Remark | None = None
    answer: Answer | None = None
    steer: Steer | None = None

    @classmethod
    def of(cls, pending: Pending) -> Entry:
        entry = cls(**pending.fields(), queued_at=pending.at)
        if pending.lease:
            entry.claimed_by, entry.claimed_at = pending.lease.instance, pending.lease.at
        return entry

    def pending(self) -> Pending:
        filled = {"key": self.key or key_of(self.uid, self.queued_at), "files": self.files or []}
        pending = Pending.of(
            Message.model_validate(dict(self) | filled), self.answer or self.steer or "write"
        )
        pending.at = self.queued_at
        if self.command == "new" or self.command == "stop":
            pending.action = self.command
        if self.claimed_by:
            pending.lease = Lease(instance=self.claimed_by, at=self.claimed_at or 0)
        return pending


class Copies:
    def __init__(self, backlog: Backlog) -> None:
        self._backlog = backlog
        self._written: dict[Path, object] = {}

    def entries(self) -> list[dict[str, Any]]:
        return [Entry.of(pending).wire() for pending in self._backlog.pending.find()]

    def write(self, facts: Facts) -> None:
        """The cursor last, so that a reply is always in a file or ahead of it."""
        backlog, mode = self._backlog, "on" if facts.away_since else "off"
        self._update(paths.mode_file(), mode, lambda: {"mode": mode})
        self._update(paths.journal_file(), backlog.journal_changes, backlog.journal)
        self._update(paths.pending_file(), backlog.pending.changes, self.entries)
        self._update(paths.baseline_file(), facts.baseline, lambda: facts.baseline)
        self._update(paths.cursor_file(), facts.cursor, lambda: facts.cursor)

    def _update(self, path: Path, version: object, content: Callable[[], object]) -> None:
        if path not in self._written or self._written[path] != version:
            if (value := content()) is None:
                path.unlink(missing_ok=True)
            else:
                files.write_json(path, value.wire() if isinstance(value, Wire) else value)
            self._written[path] = version


def parse_mode(stored: Any) -> bool:
    return {"on": True, "off": False}[stored["mode"]]


def _listed(stored: Any) -> list[Any]:
    if not isinstance(stored, list):
        raise TypeError("not a list")
    return stored


def restore(facts: Facts, backlog: Backlog, now: int, ledger_was_damaged: bool) -> Facts:
    """Takes in what the files hold and the ledger lacks."""
    damaged: set[Path] = set()

    def read[T](path: Path, parse: Callable[[Any], T]) -> T | None:
        try:
            return files.read_json(path, parse)
        except files.Damaged:
            damaged.add(path)
            files.set_aside(path)
            return None

    for uid in map(str, read(paths.journal_file(), _listed) or ()):
        if not backlog.uids.get(uid):
            backlog.uids.put(Uid(key=uid, state="flagged", at=now))
    for stored in read(paths.pending_file(), _listed) or ():
        if isinstance(stored, dict) and isinstance(stored.get("uid"), str | int):
            pending = Entry.salvage(stored).pending()
            if not backlog.was_heard(pending.message.key, pending.key):
                backlog.hear(pending.message.key, pending.key, now)
                backlog.add(pending)

    cursor = read(paths.cursor_file(), Position.model_validate)
    baseline = read(paths.baseline_file(), Baseline.model_validate)
    if damaged & {paths.cursor_file(), paths.baseline_file()}:
        baseline = baseline or Baseline()
    elif cursor and not baseline:
        # The original's folder: its journal names what it delivered, but by UID alone.
        moved = int(paths.cursor_file().stat().st_mtime * 1000)
        baseline = Baseline(uid_validity=cursor.uid_validity, at=moved)
    facts.uid_validity = facts.uid_validity or (cursor.uid_validity if cursor else "")
    facts.baseline, facts.cursor = baseline, None if damaged or ledger_was_damaged else cursor

    away = read(paths.mode_file(), parse_mode)
    if paths.mode_file() not in damaged:
        facts.away_since = (facts.away_since or now) if away else 0
    return facts
