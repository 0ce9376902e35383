"""Keeps the machine from sleeping, through wakepy."""

import asyncio
import logging
import threading

lazy from wakepy import keep

log = logging.getLogger(__name__)


class Awake:
    def __init__(self) -> None:
        self.state = "not needed now"
        self._release: threading.Event | None = None
        self._tried = threading.Event()

    def want(self, wanted: bool) -> None:
        if wanted and not self._release:
            self._release, self._tried = threading.Event(), threading.Event()
            # A thread, as wakepy blocks on D-Bus and must leave its mode where it entered it.
            threading.Thread(
                target=self._hold, args=(self._release, self._tried), daemon=True
            ).start()
        elif self._release and not wanted:
            self._release.set()
            self._release = None

    async def fails(self, patience_s: float) -> bool:
        """Whether the machine should be kept awake, and is not."""
        if self._release:
            await asyncio.to_thread(self._tried.wait, patience_s)
        return bool(self._release) and self.state != "holding"

    def _hold(self, release: threading.Event, tried: threading.Event) -> None:
        try:
            with keep.running(on_fail="error"):
                self.state = "holding"
                tried.set()
                release.wait()
            self.state = "holding" if self._release else "not needed now"
        except Exception:
            self.state = "cannot work here, so this machine may sleep while you are away"
            log.warning("keeping the machine awake %s", self.state)
            tried.set()
