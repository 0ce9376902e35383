"""Completes a letter, just before it is sent, with where it is from and what git says."""

import os

from afk.config import Settings
from afk.letter import Block, Enclosure, Letter, code, text
from afk.mail import diffs
from afk.messages import Messages
from afk.relay.letters import worktree
from afk.relay.letters.privacy import Privacy
from afk.store.records import Sent, Session
from afk.text import one_line

FILES_SHOWN = 50
PATCH_SHOWN = 30_000


def _footer(say: Messages, session: Session, branch: str) -> list[str]:
    report = session.report
    facts = {"project": session.project, "branch": branch, "agent": report.agent}
    facts["machine"] = os.uname().nodename
    on_request = {"title": report.title, "session": session.key, "directory": report.directory}
    facts |= {name: v for name, v in on_request.items() if say.is_overridden(f"footer.{name}")}
    shown = [say(f"footer.{name}", value=one_line(v)) for name, v in facts.items() if v]
    return [" · ".join(shown), say("footer.help")]


async def complete(mail: Sent, session: Session, settings: Settings) -> None:
    say, directory, letter = settings.text, session.report.directory, mail.letter
    letter.footer = _footer(say, session, directory and await worktree.branch(directory))
    if mail.git_summary == "patch":
        privacy = Privacy(directory, settings.config)
        changes = await worktree.changes(directory, privacy) if directory else None
        if changes and changes.files:
            _add_patch(say, letter, changes)
        else:
            letter.blocks.append(text(say("changes.none" if changes else "changes.unknown")))
    elif mail.git_summary == "files" and directory:
        changes = await worktree.changes(directory, None, session.report)
        if changes and changes.files:  # above the last words and the buttons
            title = say("changes.files", count=len(changes.files))
            letter.blocks.insert(-2, _listed(say, changes.files, title))
    mail.git_summary = None


def _listed(say: Messages, files: list[str], label: str) -> Block:
    lines = files[:FILES_SHOWN]
    if more := len(files) - len(lines):
        lines.append(say("changes.more", count=more))
    return code("\n".join(lines), label)


def _add_patch(say: Messages, letter: Letter, changes: worktree.Changes) -> None:
    """Each file once: with its diff while there is room, and else in a list."""
    letter.lead = f"{say('changes.files', count=len(changes.files))} {', '.join(changes.files[:9])}"
    shown, room = set(changes.hidden), PATCH_SHOWN
    for path, patch in changes.sections[:FILES_SHOWN]:
        if len(patch) <= room:
            room -= len(patch)
            shown.add(path)
            label = f"{one_line(path, 500)}  {diffs.counts(patch)}".strip()
            letter.blocks.append(Block(kind="diff", text=patch, label=label))
    if rest := [line for line in changes.files if (line.rpartition("  +")[0] or line) not in shown]:
        letter.blocks.append(_listed(say, rest, say("changes.notShown", count=len(rest))))
    if changes.hidden:
        letter.blocks.append(text(say("changes.hidden", names=", ".join(changes.hidden))))
    if changes.too_large:
        letter.blocks.append(text(say("changes.tooLarge", size=worktree.MAX_PATCH // 10**6)))
    if changes.patch:
        letter.enclosures.append(Enclosure(name="changes.patch", text=changes.patch))
