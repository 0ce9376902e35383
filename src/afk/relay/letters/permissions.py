"""The letter for permission prompts: what is asked, in plain words, and the agent's reason."""

import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any, NamedTuple

from afk.letter import Block, Choice, Letter, code, markdown, text
from afk.mail import diffs
from afk.mail.preview import without_marks
from afk.messages import Messages
from afk.protocol import Permission
from afk.relay.letters.blocks import buttons
from afk.relay.letters.privacy import Privacy
from afk.text import one_line, visible

# From a permission's action to a key under "asks" and "covers" in the messages.
KINDS = {
    **dict.fromkeys(("bash", "shell"), "run"),
    **dict.fromkeys(("edit", "write", "patch"), "edit"),
    **dict.fromkeys(("read", "list"), "read"),
    **dict.fromkeys(("glob", "grep"), "search"),
    **dict.fromkeys(("task", "subagent"), "subagent"),
    "external_directory": "outside",
    "webfetch": "fetch",
    "websearch": "searchWeb",
    "doom_loop": "repeat",
}


class Asked(NamedTuple):
    permission: Permission
    directory: str
    by_subagent: bool = False

    @property
    def kind(self) -> str:
        return KINDS.get(self.permission.action, "other")

    def in_project(self, path: str) -> str:
        is_inside = self.directory and ".." not in path and path.startswith(f"{self.directory}/")
        return str(PurePath(path).relative_to(self.directory)) if is_inside else path

    @property
    def targets(self) -> list[str]:
        """Those that the command or a diff does not show anyway."""
        it = self.permission
        paths = [change.path for change in it.changes]
        left = [
            self.in_project(target.removesuffix("*") if self.kind == "outside" else target)
            for target in it.targets
            if target != "*"
            and target not in it.command
            and not any(f"/{path}".endswith(f"/{target.lstrip('/')}") for path in paths)
        ]
        return list(dict.fromkeys(left))


def summary(say: Messages, asked: Asked) -> str:
    it = asked.permission
    things = [asked.in_project(change.path) for change in it.changes] or asked.targets
    what = it.command if it.command and asked.kind != "outside" else ", ".join(things)
    tool = it.action.replace("_", " ")
    return one_line(say(f"asks.{asked.kind}", what=what[:2000], tool=tool), 120).rstrip(" :：")


def _flat(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """A tool's input as names and values."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flat(inner, f"{name} {key}".strip())
    elif isinstance(value, list):
        for inner in value:
            yield from _flat(inner, name)
    elif value is not None and value != "":
        yield name, str(value)


def _details(say: Messages, asked: Asked, privacy: Privacy) -> list[Block]:
    it = asked.permission
    known = {
        it.description,
        it.command,
        *(t.removesuffix(end) for t in it.targets for end in ("", "/*")),
    }
    details = [(name, value) for name, value in _flat(it.details) if value not in known]
    shown = "\n".join(f"{name}: {value}" for name, value in details)
    files = (value for name, value in _flat(it.details) if re.search("path|file", name, re.I))
    secret_files = list(filter(privacy.hides_file, files)) if details else []
    if secret_files or privacy.hides_text(shown):
        names = visible(", ".join(secret_files or it.details))
        return [text(say("changes.hidden", names=names), say("permission.details"))]
    return [code(visible(shown), say("permission.details"))] if details else []


def _request(say: Messages, asked: Asked, privacy: Privacy) -> list[Block]:
    it, blocks = asked.permission, []
    if it.command:
        blocks.append(code(visible(it.command), say("permission.command")))
    if asked.targets:
        blocks.append(code(visible("\n".join(asked.targets)), say("permission.targets")))
    for change in it.changes:
        path = visible(asked.in_project(change.path))
        if privacy.hides_file(change.path) or privacy.hides_text(change.diff):
            blocks.append(text(say("changes.hidden", names=path)))
            continue
        label = f"{one_line(path, 500)}  {diffs.counts(change.diff)}".strip()
        blocks.append(Block(kind="diff", text=change.diff, label=label))
        if change.left_out:
            blocks.append(text(say("permission.leftOut", count=f"{change.left_out:,}")))
    blocks += _details(say, asked, privacy)
    if it.left_out:
        blocks.append(text(say("permission.leftOut", count=f"{it.left_out:,}")))
    return blocks


def _covered(say: Messages, asked: Asked, pattern: str) -> str:
    if pattern in ("*", "**"):
        return say(f"covers.{asked.kind}", tool=asked.permission.action.replace("_", " "))
    if pattern.endswith("/*") and asked.kind != "run":
        return say("covers.folder", what=asked.in_project(pattern[:-1]))
    if pattern.endswith("*"):
        name = "commands" if asked.kind == "run" else "prefix"
        return say(f"covers.{name}", what=pattern[:-1].rstrip())
    return say("covers.exactly", what=pattern)


def _claim(it: Permission) -> str:
    return "\n\n".join(dict.fromkeys(filter(None, (it.description.strip(), it.said.strip()))))


def _one(say: Messages, asked: Asked, privacy: Privacy, number: str) -> list[Block]:
    """`number` is " 2" for the second of several."""
    it = asked.permission
    what = say(f"wants.{asked.kind}", tool=one_line(it.action.replace("_", " ")))
    opening = say("permission.bySubagent" if asked.by_subagent else "permission.intro", what=what)
    blocks = [text(opening, number and f"{number.strip()}."), *_request(say, asked, privacy)]
    if claim := _claim(it):
        blocks.append(markdown(claim, say("permission.claim")))
    choices = [Choice(label=say("permission.allow") + number, answer=f"/yes{number}")]
    if not number:
        choices[0].primary = True
        choices.append(Choice(label=say("permission.deny"), answer="/no"))
    blocks.append(buttons(*choices))
    if it.always:
        covered = "\n".join(visible(_covered(say, asked, pattern)) for pattern in it.always)
        always = Choice(label=say("permission.alwaysButton") + number, answer=f"/always{number}")
        blocks.append(text(covered, say("permission.always", action=it.action)))
        blocks.append(buttons(always))
    return blocks


def permission_letter(say: Messages, asked: list[Asked], privacy: Privacy) -> Letter:
    first = asked[0].permission
    topic, hint = summary(say, asked[0]), say("permission.hint")
    lead = (
        say("permission.says", claim=without_marks(_claim(first)))
        if _claim(first)
        else say("permission.noReason")
    )
    if len(asked) == 1:
        blocks = _one(say, asked[0], privacy, "")
    else:
        blocks = [b for n, one in enumerate(asked, 1) for b in _one(say, one, privacy, f" {n}")]
        choices = [
            Choice(label=say("permission.allowAll"), answer="/yes", primary=True),
            Choice(label=say("permission.denyAll"), answer="/no"),
        ]
        blocks.append(buttons(*choices))
        topic = say("permission.several", count=len(asked), first=topic)
        lead = say("permission.others", what="; ".join(summary(say, one) for one in asked[1:5]))
        hint = say("permission.hintForMany")
    letter = Letter(want=say("want.permission"), topic=topic, lead=lead, blocks=blocks, hint=hint)
    letter.is_whole = not any(one.permission.left_out and one.permission.command for one in asked)
    return letter
