"""last-uid.json, how far the mailbox has been read, and baseline.json, where afk began."""

from afk import paths
from afk.protocol import Wire
from afk.store import files


class Position(Wire):
    uid_validity: str
    last_uid: int


class Baseline(Position):
    """Mail from before this point is never a reply, however often the mailbox is read again."""

    at: int = 0

    def precedes(self, uid_validity: str, uid: int, arrived: int) -> bool:
        if uid_validity == self.uid_validity:
            return uid > self.last_uid
        return arrived >= self.at // 1000 * 1000  # arrival times are whole seconds


UNKNOWN = Baseline(uid_validity="", last_uid=0)


class Cursor:
    """With neither file this is a first run. With only a baseline, recent mail is read again."""

    def __init__(self) -> None:
        self.position: Position | None = None
        self.baseline: Baseline | None = None
        try:
            self.baseline = files.read_json(paths.baseline_file(), Baseline.model_validate)
        except files.Damaged:
            files.set_aside(paths.baseline_file())
            self.begin_at(UNKNOWN)
        try:
            self.position = files.read_json(paths.cursor_file(), Position.model_validate)
        except files.Damaged:
            self.begin_at(self.baseline or UNKNOWN)
            files.set_aside(paths.cursor_file())
        if self.position and not self.baseline:
            # The original's folder: its journal names what it delivered, but by UID alone.
            moved = int(paths.cursor_file().stat().st_mtime * 1000)
            self.begin_at(Baseline(uid_validity=self.position.uid_validity, last_uid=0, at=moved))

    def begin_at(self, baseline: Baseline) -> None:
        files.write_json(paths.baseline_file(), baseline.wire())
        self.baseline = baseline

    def move(self, uid_validity: str, uid: int) -> None:
        position = Position(uid_validity=uid_validity, last_uid=uid)
        if position != self.position:
            files.write_json(paths.cursor_file(), position.wire())
            self.position = position

    def rewind(self) -> None:
        paths.cursor_file().unlink(missing_ok=True)
        self.position = None
