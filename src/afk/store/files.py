"""Private files that a crash cannot leave half written."""

import json
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from afk import clock
from afk.errors import StorageError

log = logging.getLogger(__name__)


class Damaged(StorageError):
    """A file is there, but does not hold what it should."""


@contextmanager
def _storing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(f"{path}: {error.strerror}") from error


def make_private_dir(path: Path) -> None:
    with _storing(path):
        path.mkdir(parents=True, exist_ok=True)
        path.chmod(0o700)


def write(path: Path, data: bytes, mode: int = 0o600) -> None:
    # Through a link, not over it: people keep their config in a dotfiles repository.
    path = path.resolve()
    draft = path.with_name(f".{path.name}.tmp")
    with _storing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        except OSError:
            draft.unlink(missing_ok=True)
            raise
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def write_json(path: Path, value: object) -> None:
    write(path, json.dumps(value, indent=2, ensure_ascii=False).encode() + b"\n")


def read_json[T](path: Path, parse: Callable[[Any], T]) -> T | None:
    """None if there is no file."""
    with _storing(path):
        try:
            return parse(json.loads(path.read_bytes()))
        except FileNotFoundError:
            return None
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise Damaged(f"{path} is damaged") from error


def set_aside(path: Path) -> None:
    kept = path.with_name(f"{path.name}.damaged-{clock.now()}")
    with _storing(path):
        path.chmod(0o600)
        path.rename(kept)
    log.warning("%s was damaged and is kept as %s", path, kept.name)
