"""The mode, for a command that finds no daemon.

No ledger is made here: while there is none, the original may still be using the folder.
"""

from contextlib import closing

from afk import paths
from afk.store import copies, files
from afk.store.state import State


def is_on() -> bool:
    if not paths.ledger_file().exists():
        return bool(files.read_json(paths.mode_file(), copies.parse_mode))
    with closing(State()) as state:
        return bool(state.facts.away_since)


def switch_off() -> None:
    if paths.ledger_file().exists():
        with closing(State()) as state:
            state.note(away_since=0, away_sessions={})
    else:
        files.make_private_dir(paths.state_dir())
        files.write_json(paths.mode_file(), {"mode": "off"})
