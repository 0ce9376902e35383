"""What the simulation leaves out for speed. None of it decides anything."""

import json
import logging
import sqlite3
from contextlib import ExitStack, contextmanager
from email.headerregistry import HeaderRegistry
from functools import cache, lru_cache
from unittest import mock

from pydantic import TypeAdapter

# The standard library parses a header anew each time that it is read.
PARSED_HEADERS = (
    "email.headerregistry.HeaderRegistry.__call__",
    lru_cache(256)(HeaderRegistry.__call__),
)


class _Unsynced(sqlite3.Connection):
    def __init__(self, *arguments, **more):
        super().__init__(*arguments, **more)
        self.execute("PRAGMA synchronous = OFF")
        self.set_authorizer(self._authorize)

    @staticmethod
    def _authorize(action, name, *_):
        is_sync = action == sqlite3.SQLITE_PRAGMA and name == "synchronous"
        return sqlite3.SQLITE_IGNORE if is_sync else sqlite3.SQLITE_OK


async def _no_git(*_):
    return None


@contextmanager
def shortcuts():
    stand_ins = {
        "json5.loads": lambda text, **_: json.loads(text),
        "os.fsync": lambda _: None,
        "sqlite3.connect": _Unsynced,
        "afk.store.state.State.copy": lambda _: None,
        "afk.store.state.State._copy_if_cheap": lambda _: None,
        "afk.store.ledger.TypeAdapter": cache(TypeAdapter),
        "afk.relay.letters.worktree.branch": _no_git,
        "afk.relay.letters.worktree.changes": _no_git,
        "afk.mail.html.render": lambda *_: "<p></p>",
        "email.generator.Generator._make_boundary": lambda *_: "=_boundary_=",
    }
    with ExitStack() as stack:
        for name, stand_in in (*stand_ins.items(), PARSED_HEADERS):
            stack.enter_context(mock.patch(name, stand_in))
        logging.disable()
        stack.callback(logging.disable, logging.NOTSET)
        yield
