"""mode.json: whether the user is away."""

from typing import Any

from afk import paths
from afk.store import files


def _parse(stored: Any) -> bool:
    return {"on": True, "off": False}[stored["mode"]]


def read() -> bool:
    return bool(files.read_json(paths.mode_file(), _parse))


def write(away: bool) -> None:
    files.write_json(paths.mode_file(), {"mode": "on" if away else "off"})
