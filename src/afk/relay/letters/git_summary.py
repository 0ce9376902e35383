"""Completes a letter, just before it is sent, with where it is from and what git says."""

import os

from afk.config import Settings
from afk.letter import Block, Enclosure, Letter, code, text
from afk.messages import Messages
from afk.relay.letters import worktree
from afk.relay.letters.privacy import Privacy
from afk.store.records import Sent, Session
from afk.text import one_line

FILES_SHOWN = 50
PATCH_SHOWN = 10_000


async def complete(mail: Sent, session: Session, settings: Settings) -> None:
    say, directory = settings.text, session.report.directory
    facts = {
        "project": session.project,
        "branch": directory and await worktree.branch(directory),
        "title": session.report.title,
        "session": session.report.since and mail.session_id,
        "directory": directory,
        "machine": os.uname().nodename,
    }
    mail.letter.footer = [
        say(f"footer.{name}", value=one_line(str(value))) for name, value in facts.items() if value
    ]
    if mail.git_summary in ("files", "patch"):
        privacy = Privacy(directory, settings.config) if mail.git_summary == "patch" else None
        changes = await worktree.changes(directory, privacy) if directory else None
        if changes and changes.files:
            _add_changes(say, mail.letter, changes)
        elif privacy:
            mail.letter.blocks.append(text(say("changes.none" if changes else "changes.unknown")))
    mail.git_summary = None


def _add_changes(say: Messages, letter: Letter, changes: worktree.Changes) -> None:
    lines = changes.files[:FILES_SHOWN]
    if more := len(changes.files) - len(lines):
        lines.append(say("changes.more", count=more))
    letter.blocks.append(code("\n".join(lines), say("changes.files", count=len(changes.files))))
    if changes.hidden:
        letter.blocks.append(text(say("changes.hidden", names=", ".join(changes.hidden))))
    if changes.too_large:
        letter.blocks.append(text(say("changes.tooLarge", size=worktree.MAX_PATCH // 10**6)))
    if changes.patch:
        letter.enclosures.append(Enclosure(name="changes.patch", text=changes.patch))
        if len(changes.patch) <= PATCH_SHOWN:
            letter.blocks.append(Block(kind="diff", text=changes.patch.rstrip("\n")))
