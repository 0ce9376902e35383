"""What a client has reported, read from the daemon's ledger."""

import json
import shutil
import sqlite3
from contextlib import closing, suppress
from tempfile import TemporaryDirectory

from afk.sandbox.processes import wait_for


def reported(session, holds):
    """The session as the daemon has stored it, once `holds` is true of that."""

    def read(ledger):
        def rows(table, field):
            query = f"SELECT body FROM {table} WHERE key LIKE ?"
            return [json.loads(row)[field] for (row,) in ledger.execute(query, [f"{session.id}%"])]

        return [one | {"prompts": rows("prompts", "prompt")} for one in rows("sessions", "report")]

    def found():
        # The daemon keeps the ledger locked, and a copy may be torn by a write.
        with TemporaryDirectory() as copy, suppress(sqlite3.DatabaseError):
            for file in sorted(session.world.home.state_dir.glob("ledger.db*")):
                shutil.copy(file, copy)
            with closing(sqlite3.connect(f"{copy}/ledger.db")) as ledger:
                return next(filter(holds, read(ledger)), None)

    return wait_for(found, "the report")
