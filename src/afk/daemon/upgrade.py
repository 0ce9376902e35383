"""Notices that the daemon is no longer what a fresh start would be."""

import sys

from afk import paths
from afk.store import secret
from afk.subprocesses import running

IMPORT_S = 30
_MARK = paths.PACKAGE / "__init__.py"  # every install writes it anew


class Upgrade:
    def __init__(self, own_secret: str) -> None:
        self._secret = own_secret
        self._running = self._last_seen = paths.fingerprint(_MARK)

    async def is_ready(self) -> bool:
        """Once a new install has settled and imports, or the secret has been replaced."""
        before, self._last_seen = self._last_seen, paths.fingerprint(_MARK)
        if self._last_seen == self._running:
            return paths.state_dir().exists() and secret.read() != self._secret
        # The mark may be gone for good: an install for a newer Python has another folder.
        return before == self._last_seen and await _imports()


async def _imports() -> bool:
    trial = (sys.executable, "-P", "-c", "import afk.daemon.server")
    try:
        async with running(*trial, seconds=IMPORT_S) as process:
            return await process.wait() == 0
    except OSError, TimeoutError:
        return False
