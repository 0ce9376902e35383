"""What a client tells of why a session asks, and of what it changed."""

import asyncio
import time
from dataclasses import replace

from afk.protocol import SessionReport
from afk.relay.letters import worktree
from afk.relay.letters.authorship import SLACK_MS
from afk.sandbox.processes import wait_for
from tests.support.reports import reported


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
