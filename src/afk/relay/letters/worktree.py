"""What git says about a session's directory."""

import asyncio
import os
import re
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from afk.protocol import SessionReport
from afk.relay.letters.authorship import changed_by, touched_nothing
from afk.relay.letters.privacy import Privacy
from afk.subprocesses import running

TIMEOUT_S = 20
MAX_PATCH = 10_000_000
# Added, removed, then either an old and a new name, or the one name.
_NUMSTAT = re.compile(r"([\d-]+)\t([\d-]+)\t(?:\0([^\0]+)\0([^\0]+)|([^\0]+))\0")


class GitFailed(Exception):
    """Not a repository, no git, or too slow."""


async def _git(directory: str, *arguments: str, limit: int = 1_000_000, **env: str) -> bytes:
    """At most `limit` + 1 bytes."""
    git = ("git", "-C", directory, "-c", "core.fsmonitor=false", "-c", "core.quotePath=false")
    environment = os.environ | {"GIT_OPTIONAL_LOCKS": "0"} | env
    try:
        async with running(*git, *arguments, seconds=TIMEOUT_S, env=environment) as process:
            assert process.stdout
            try:
                return await process.stdout.readexactly(limit + 1)
            except asyncio.IncompleteReadError as ended:
                if await process.wait():
                    raise GitFailed from None
                return ended.partial
    except (OSError, TimeoutError, ValueError) as error:
        raise GitFailed from error


async def branch(directory: str) -> str:
    try:
        return (await _git(directory, "branch", "--show-current")).decode(errors="replace").strip()
    except GitFailed:
        return ""


@dataclass
class Changes:
    """The work tree against HEAD, with untracked files."""

    files: list[str]  # a line each: the name, and lines added and removed
    patch: str = ""
    hidden: list[str] = field(default_factory=list)  # left out of the patch
    too_large: bool = False
    sections: list[tuple[str, str]] = field(default_factory=list)  # the patch, by each file's path


async def changes(
    directory: str, privacy: Privacy | None, by: SessionReport | None = None
) -> Changes | None:
    """With no `privacy`, no patch. With `by`, only its own files. None if git cannot tell."""
    if by and touched_nothing(by):
        return Changes([])
    try:
        with tempfile.TemporaryDirectory() as scratch:
            return await _changes(directory, privacy, by, Path(scratch, "index"))
    except GitFailed, OSError:
        return None


async def _changes(
    directory: str, privacy: Privacy | None, by: SessionReport | None, index: Path
) -> Changes:
    async def locate(*what: str) -> str:
        """One at a time, as a path may hold a line break."""
        return os.fsdecode(await _git(directory, "rev-parse", *what)).removesuffix("\n")

    top, real_index = await locate("--show-toplevel"), await locate("--git-path", "index")
    with suppress(FileNotFoundError):
        await asyncio.to_thread(shutil.copy2, Path(directory, real_index), index)

    async def git(*arguments: str) -> bytes:
        """On a copy of the index, where untracked files can be added unseen."""
        return await _git(top, *arguments, limit=MAX_PATCH, GIT_INDEX_FILE=str(index))

    with suppress(GitFailed):  # as for a nested repository with no commit; the rest is added
        await git("add", "--intent-to-add", "--all", "--ignore-errors")
    try:
        base = await git("rev-parse", "--verify", "--quiet", "HEAD")
    except GitFailed:
        base = await git("hash-object", "-t", "tree", os.devnull)
    diff = ["diff", "--no-ext-diff", "--no-textconv", "--no-color", "--submodule=short", "-M"]
    diff += ["--src-prefix=a/", "--dst-prefix=b/", base.decode().strip()]
    # In threads, as there may be very many files, and each is looked up on disk.
    files = await asyncio.to_thread(_listed, await git(*diff, "--numstat", "-z"), top, by)
    found = Changes([file.line for file in files if file.is_wanted])
    if privacy and found.files:
        patch = await git(*diff)
        found.too_large = len(patch) > MAX_PATCH
        if not found.too_large:
            await asyncio.to_thread(_sort_patch, patch, files, top, privacy, found)
    return found


@dataclass
class _File:
    names: list[str]  # a renamed file has its old one first
    line: str
    is_wanted: bool


def _listed(numstat: bytes, top: str, by: SessionReport | None) -> list[_File]:
    is_wanted, files = changed_by(by, top), []
    for entry in _NUMSTAT.finditer(numstat.decode(errors="replace")):
        plus, minus, *given = entry.groups()
        names = [name for name in given if name]
        files.append(_File(names, _line(names[-1], plus, minus), is_wanted(names[-1])))
    return files


def _line(name: str, plus: str, minus: str) -> str:
    return name if plus == "-" else f"{name}  +{plus} -{minus}"  # a binary file has no lines


def _sort_patch(
    patch: bytes, files: list[_File], top: str, privacy: Privacy, into: Changes
) -> None:
    """Sections come in the order of `files`. A file that changed its type has two in a row."""
    sections = re.split(r"(?m)^(?=diff --git )", patch.decode(errors="replace"))[1:]
    by_file = ["".join(same) for _, same in groupby(sections, lambda s: s.partition("\n")[0])]
    if len(by_file) != len(files):
        raise GitFailed  # the tree changed in between, so names and sections may not match
    for section, file in zip(by_file, files, strict=True):
        if not file.is_wanted:
            continue
        paths = [str(Path(top, name)) for name in file.names]
        opening = section.partition("\n")[0].rstrip('"')
        is_secret = any(map(privacy.hides_file, paths)) or privacy.hides_file(opening)
        if is_secret or privacy.hides_text(section):
            into.hidden.append(file.names[-1])
        else:
            into.sections.append((file.names[-1], section))
    into.patch = "".join(section for _, section in into.sections)
