"""The letters for a permission prompt and for the question tool."""

import json
import re
from typing import Any, NamedTuple

from afk.letter import Block, Choice, Letter, code, markdown, text
from afk.messages import Messages
from afk.protocol import Permission, Prompt, Questions
from afk.relay.letters.privacy import Privacy
from afk.text import one_line

# Controls, and marks that hide or reorder text: a command must not look like another.
_DECEPTIVE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff]"
)


def _visible(source: str) -> str:
    return _DECEPTIVE.sub(lambda found: ascii(found[0])[1:-1], source)


def summary(prompt: Prompt) -> str:
    if isinstance(prompt, Questions):
        return one_line(" ".join(question.text for question in prompt.questions), 120)
    return one_line(f"{prompt.action}: {prompt.command or ', '.join(prompt.targets)}", 120)


def _files_in(value: Any, key: str = "") -> list[str]:
    """The files that a tool's input names."""
    if isinstance(value, dict):
        return [file for name, inner in value.items() for file in _files_in(inner, name)]
    if isinstance(value, list):
        return [file for inner in value for file in _files_in(inner, key)]
    return [value] if isinstance(value, str) and re.search("path|file", key, re.I) else []


def _request(say: Messages, asked: Permission, privacy: Privacy) -> list[Block]:
    blocks = []
    if asked.command:
        blocks.append(code(_visible(asked.command), say("permission.command")))
    shown_anyway = asked.command + "\n".join(change.path for change in asked.changes)
    if targets := [t for t in dict.fromkeys(asked.targets) if t not in shown_anyway]:
        blocks.append(code(_visible("\n".join(targets)), say("permission.targets")))
    for change in asked.changes:
        if privacy.hides_file(change.path) or privacy.hides_text(change.diff):
            blocks.append(text(say("changes.hidden", names=_visible(change.path))))
        else:
            diff = _visible(change.diff.replace("\r\n", "\n").rstrip("\n"))
            blocks.append(Block(kind="diff", text=diff, label=one_line(change.path, 500)))
            if change.left_out:
                blocks.append(text(say("permission.leftOut", count=f"{change.left_out:,}")))
    details = {
        k: v for k, v in asked.details.items() if v and v not in (asked.targets, *asked.targets)
    }
    shown = json.dumps(details, indent=2, ensure_ascii=False)
    secret_files = list(filter(privacy.hides_file, _files_in(details)))
    if secret_files or privacy.hides_text(shown):
        withheld = say("changes.hidden", names=_visible(", ".join(secret_files or details)))
        blocks.append(text(withheld, say("permission.details")))
    elif details:
        blocks.append(code(_visible(shown), say("permission.details")))
    if asked.left_out:
        blocks.append(text(say("permission.leftOut", count=f"{asked.left_out:,}")))
    return blocks


class Asked(NamedTuple):
    permission: Permission
    by_subagent: bool


def _one(say: Messages, asked: Asked, privacy: Privacy, number: str) -> list[Block]:
    """`number` is " 2" for the second of several."""
    it = asked.permission
    opening = say(
        "permission.bySubagent" if asked.by_subagent else "permission.intro", what=summary(it)
    )
    allow = Choice(
        label=say("permission.allow") + number, answer=f"/yes{number}", primary=not number
    )
    deny = [] if number else [Choice(label=say("permission.deny"), answer="/no")]
    blocks = [text(opening, number and f"{number.strip()}."), *_request(say, it, privacy)]
    blocks.append(Block(kind="buttons", choices=[allow, *deny]))
    if it.always:
        blocks.append(
            code(_visible("\n".join(it.always)), say("permission.always", action=it.action))
        )
        always = Choice(label=say("permission.alwaysButton") + number, answer=f"/always{number}")
        blocks.append(Block(kind="buttons", choices=[always]))
    return blocks


def permissions(say: Messages, asked: list[Asked], privacy: Privacy) -> Letter:
    topic, hint = summary(asked[0].permission), say("permission.hint")
    if len(asked) == 1:
        blocks = _one(say, asked[0], privacy, "")
    else:
        blocks = [b for n, one in enumerate(asked, 1) for b in _one(say, one, privacy, f" {n}")]
        choices = [
            Choice(label=say("permission.allowAll", count=len(asked)), answer="/yes", primary=True),
            Choice(label=say("permission.denyAll"), answer="/no"),
        ]
        blocks.append(Block(kind="buttons", choices=choices))
        topic = say("permission.several", count=len(asked), first=topic)
        hint = say("permission.hintForMany")
    is_whole = not any(one.permission.left_out and one.permission.command for one in asked)
    return Letter(
        want=say("want.permission"), topic=topic, blocks=blocks, hint=hint, is_whole=is_whole
    )


def questions(say: Messages, asked: Questions, so_far: dict[int, list[str]]) -> Letter:
    """Those that buttons have not answered `so_far`, under their own numbers."""
    is_one = len(asked.questions) == 1
    noted = [f"Q{place + 1}: {', '.join(answer)}" for place, answer in sorted(so_far.items())]
    blocks = [text("\n".join(noted), say("question.noted"))] if noted else []
    left = {n: one for n, one in enumerate(asked.questions, 1) if n - 1 not in so_far}
    for number, question in left.items():
        blocks.append(markdown(question.text, "" if is_one else f"Q{number}:"))
        choices = [
            Choice(
                label=option.label,
                detail=option.description,
                answer=f"/pick {n}" if is_one else f"/pick {number}.{n}",
            )
            for n, option in enumerate(question.options, 1)
        ]
        if choices:
            label = say("question.several") if question.multiple else ""
            blocks.append(Block(kind="options", choices=choices, label=label))
    hint = say("question.hintForMany" if len(left) > 1 else "question.hint")
    topic = summary(Questions(id=asked.id, questions=list(left.values())))
    return Letter(want=say("want.question"), topic=topic, blocks=blocks, hint=hint)
