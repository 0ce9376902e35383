"""Wakes the relay when something has changed, or at the earliest time that a rule asked for."""

import asyncio
from contextlib import suppress

from afk import clock

# The loop's clock stands still while a laptop sleeps, so no wait may be long.
LONGEST_WAIT = 30 * clock.SECOND


class Alarm:
    def __init__(self) -> None:
        self._next = 0
        self._moved = asyncio.Event()

    def ring(self) -> None:
        self.ring_at(0)

    def is_past(self, moment: int) -> bool:
        """If not, the alarm rings at that moment, so that the caller is asked again."""
        if moment <= clock.now():
            return True
        self.ring_at(moment)
        return False

    def ring_at(self, moment: int) -> None:
        if moment < self._next:
            self._next = moment
            self._moved.set()

    async def wait(self) -> None:
        while (left := self._next - clock.now()) > 0 and left <= LONGEST_WAIT:
            self._moved.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(left / 1000):
                    await self._moved.wait()
        self._next = clock.now() + LONGEST_WAIT
