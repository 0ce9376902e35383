"""Which of a work tree's changed files are one session's doing."""

import os
from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path

from afk.protocol import SessionReport

# A file's clock is coarse, and a client hears of a command just after it starts.
SLACK_MS = 50


def touched_nothing(session: SessionReport) -> bool:
    return session.edited == [] and not session.shell_spans


def changed_by(session: SessionReport | None, top: str) -> Callable[[str], bool]:
    """A test for paths below `top`, which reads the disk. All pass if the client does not tell."""
    if session is None or session.edited is None:
        return lambda _: True
    # Git names a file by its real place, and a tool may have written through a link.
    edited = {os.path.realpath(name) for name in session.edited if "\0" not in name}
    edited.update(session.edited)
    spans = sorted(session.shell_spans)
    starts = [start - SLACK_MS for start, _ in spans]
    latest_ends = list(accumulate((end for _, end in spans), max))

    def is_its_own(name: str) -> bool:
        path = Path(top, name)
        if str(path) in edited:
            return True
        moment = _last_changed(path)
        begun = bisect_right(starts, moment)
        return begun > 0 and moment <= latest_ends[begun - 1]

    return is_its_own


def _last_changed(path: Path) -> int:
    """A deletion leaves its time only on the nearest folder that is still there."""
    try:
        return path.lstat().st_ctime_ns // 10**6  # unlike mtime, also set by mv, chmod and cp -p
    except OSError:
        return _last_changed(path.parent)
