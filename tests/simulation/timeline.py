"""Simulated time: an event loop that skips to its next timer instead of waiting for it."""

import asyncio
import selectors

from afk.clock import HOUR, MINUTE, SECOND

MIDNIGHT = 1_800_057_600_000


class _Skipper(selectors.SelectSelector):
    seconds = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "everything waits, and nothing has a deadline"
        self.seconds += timeout
        return []


class Timeline(asyncio.SelectorEventLoop):
    def __init__(self):
        self._skipper = _Skipper()
        super().__init__(self._skipper)
        self.skew = 0  # how wrong the machine's clock is
        self.trace = []

    def time(self):
        return self._skipper.seconds

    def true_now(self):
        return MIDNIGHT + round(self._skipper.seconds * SECOND)

    def now(self):
        """The machine's clock, which the daemon and its clients share."""
        return self.true_now() + self.skew

    def note(self, line):
        at = self.true_now() - MIDNIGHT
        self.trace.append(
            f"{at // HOUR:02}:{at // MINUTE % 60:02}:{at % MINUTE / 1000:06.3f} {line}"
        )

    def run_in_executor(self, executor, function, *arguments):
        """Without a thread, whose timing no seed could replay."""
        done = self.create_future()
        try:
            done.set_result(function(*arguments))
        except Exception as error:
            done.set_exception(error)
        return done


async def sleep(milliseconds):
    await asyncio.sleep(milliseconds / SECOND)


async def wait(event, milliseconds):
    """Until the event is set, or that long."""
    alarm = asyncio.get_running_loop().call_later(milliseconds / SECOND, event.set)
    try:
        await event.wait()
    finally:
        alarm.cancel()
