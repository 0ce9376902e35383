"""afk logs."""

import sys
import time
from argparse import Namespace
from collections import deque
from contextlib import suppress
from pathlib import Path

from afk import paths


def _follow(path: Path, offset: int) -> None:
    while True:
        with suppress(FileNotFoundError), path.open("rb") as file:
            if offset > path.stat().st_size:  # rotated: finish the old file first
                sys.stdout.buffer.write(Path(f"{path}.1").read_bytes()[offset:])
                offset = 0
            file.seek(offset)
            offset += sys.stdout.buffer.write(file.read())
            sys.stdout.flush()
        time.sleep(0.2)


def logs(arguments: Namespace) -> int:
    path, current = paths.log_file(), b""
    lines: deque[bytes] = deque(maxlen=max(0, arguments.lines))
    for file in (*sorted(path.parent.glob(f"{path.name}.*"), reverse=True), path):
        current = file.read_bytes() if file.exists() else b""
        lines.extend(current.splitlines(keepends=True))
    sys.stdout.buffer.writelines(lines)
    sys.stdout.flush()
    if not path.exists():
        print(f"There is no {path} yet.", file=sys.stderr)
    if arguments.follow:
        _follow(path, len(current))
    return 0
