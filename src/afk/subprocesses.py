"""Runs another program, which must never outlast its deadline or its caller."""

import asyncio
import os
import signal
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

LAST_OUTPUT_S = 1  # a process that has left the group may hold the pipe open


@asynccontextmanager
async def running(*arguments: str, seconds: float, **options: Any) -> AsyncIterator[Process]:
    """Raises TimeoutError after `seconds`. Its stderr is dropped, as it may quote a secret."""
    options = {"stdin": DEVNULL, "stdout": PIPE, "stderr": DEVNULL} | options
    process = await asyncio.create_subprocess_exec(*arguments, start_new_session=True, **options)
    try:
        async with asyncio.timeout(seconds):
            yield process
    finally:
        if process.returncode is None:
            # macOS answers with the second for a group that has just ended.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            with suppress(TimeoutError):
                async with asyncio.timeout(LAST_OUTPUT_S):
                    await process.communicate()
