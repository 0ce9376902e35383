"""What a client tells of why a session asks, and of what it changed."""

import asyncio
import json
import shutil
import sqlite3
import time
from contextlib import closing, suppress
from dataclasses import replace
from tempfile import TemporaryDirectory

from afk.protocol import SessionReport
from afk.relay.letters import worktree
from afk.relay.letters.authorship import SLACK_MS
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


def allow(session):
    wait_for(session.permission)
    session.answer_permission("once")


def test_a_permission_carries_the_words_of_its_own_step(world):
    first = replace(world.kind.shell("touch why"), said="x" * 3000 + " To mark it.")
    session = world.session(first, world.kind.shell("touch unexplained"))
    session.prompt("go")
    why = {"said": first.said[-2000:], "description": first.arguments.get("description", "")}
    report = reported(session, lambda it: any(why.items() <= p.items() for p in it["prompts"]))
    assert len(report["prompts"]) == 1
    allow(session)
    report = reported(session, lambda report: "unexplained" in str(report.get("prompts")))
    assert not report["prompts"][0].get("said")
    session.abort()


def test_a_session_owns_what_it_and_its_subagents_wrote_but_not_its_waits(world):
    kind, folder = world.kind, world.directory()
    world.open(folder)
    write, shell = kind.write(folder / "written", "text"), kind.shell("touch made")
    session = world.session(write, shell, kind.subagent("help"), "done", directory=folder)
    world.model.unclaimed = [kind.write(folder / "helped", "text"), "helped"]
    session.prompt("go")
    allow(session)
    reported(session, lambda report: "touch made" in str(report.get("prompts")))
    (folder / "another's").touch()
    waited = (folder / "another's").stat().st_ctime * 1000
    wait_for(lambda: time.time() * 1000 > waited + 2 * SLACK_MS)
    allow(session)
    child = wait_for(lambda: [s for s in world.opencode.sessions(folder) if s.get("parentID")])[0]
    wait_for(lambda: world.opencode.permission(folder, child["id"]))
    world.opencode.answer_permission(folder, child["id"], "once")
    report = reported(session, lambda report: report["activity"] == "idle")

    found = asyncio.run(worktree.changes(str(folder), None, SessionReport(**report)))
    assert [line.split()[0] for line in found.files] == ["helped", "made", "written"]
