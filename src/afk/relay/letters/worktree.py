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

from afk.relay.letters.privacy import Privacy

TIMEOUT_S = 20
MAX_PATCH = 10_000_000
# Added, removed, then either an old and a new name, or the one name.
_NUMSTAT = re.compile(r"([\d-]+)\t([\d-]+)\t(?:\0([^\0]+)\0([^\0]+)|([^\0]+))\0")


class GitFailed(Exception):
    """Not a repository, no git, or too slow."""


async def _git(directory: str, *arguments: str, limit: int = 1_000_000, **env: str) -> bytes:
    """At most `limit` + 1 bytes."""
    try:
        process = await asyncio.create_subprocess_exec(
            *("git", "-C", directory, "-c", "core.fsmonitor=false", "-c", "core.quotePath=false"),
            *arguments,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
            env=os.environ | {"GIT_OPTIONAL_LOCKS": "0"} | env,
        )
    except (OSError, ValueError) as error:
        raise GitFailed from error
    assert process.stdout
    try:
        async with asyncio.timeout(TIMEOUT_S):
            return await process.stdout.readexactly(limit + 1)
    except asyncio.IncompleteReadError as ended:
        if await process.wait():
            raise GitFailed from None
        return ended.partial
    except TimeoutError as error:
        raise GitFailed from error
    finally:
        if process.returncode is None:
            process.kill()
            await process.communicate()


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


async def changes(directory: str, privacy: Privacy | None) -> Changes | None:
    """With no `privacy`, only the list of files. None if git cannot tell."""
    try:
        with tempfile.TemporaryDirectory() as scratch:
            return await _changes(directory, privacy, Path(scratch, "index"))
    except (GitFailed, OSError):
        return None


async def _changes(directory: str, privacy: Privacy | None, index: Path) -> Changes:
    async def locate(*what: str) -> str:
        """One at a time, as a path may hold a line break."""
        return os.fsdecode(await _git(directory, "rev-parse", *what)).removesuffix("\n")

    top, real_index = await locate("--show-toplevel"), await locate("--git-path", "index")
    with suppress(FileNotFoundError):
        shutil.copy2(Path(directory, real_index), index)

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
    listed = _NUMSTAT.findall((await git(*diff, "--numstat", "-z")).decode(errors="replace"))
    found = Changes([_line(new or name, plus, minus) for plus, minus, _, new, name in listed])
    if privacy and listed:
        patch = await git(*diff)
        found.too_large = len(patch) > MAX_PATCH
        if not found.too_large:
            names = [[str(Path(top, name)) for name in entry[2:] if name] for entry in listed]
            _sort_patch(patch.decode(errors="replace"), names, privacy, found)
            found.hidden = [os.path.relpath(name, top) for name in found.hidden]
    return found


def _line(name: str, plus: str, minus: str) -> str:
    return name if plus == "-" else f"{name}  +{plus} -{minus}"  # a binary file has no lines


def _sort_patch(patch: str, names: list[list[str]], privacy: Privacy, into: Changes) -> None:
    """Sections come in the order of `names`. A file that changed its type has two in a row."""
    sections = re.split(r"(?m)^(?=diff --git )", patch)[1:]
    by_file = ["".join(same) for _, same in groupby(sections, lambda s: s.partition("\n")[0])]
    if len(by_file) != len(names):
        raise GitFailed  # the tree changed in between, so names and sections may not match
    shown = []
    for section, its_names in zip(by_file, names, strict=True):
        opening = section.partition("\n")[0].rstrip('"')
        is_secret = any(map(privacy.hides_file, its_names)) or privacy.hides_file(opening)
        if is_secret or privacy.hides_text(section):
            into.hidden.append(its_names[-1])
        else:
            shown.append(section)
    into.patch = "".join(shown)
