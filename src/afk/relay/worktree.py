"""What git says about a session's directory."""

import asyncio
import os

TIMEOUT_S = 20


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
