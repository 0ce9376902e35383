"""The rules, put together."""

import asyncio
import logging
import time

from afk import clock
from afk.config import Settings
from afk.errors import StorageError
from afk.protocol import Report
from afk.relay.away import Away
from afk.relay.clients import Stream
from afk.relay.context import Context
from afk.relay.dispatch import Dispatch
from afk.relay.inbox import Inbox
from afk.relay.prompts import Prompts
from afk.relay.replies import Replies
from afk.relay.stops import Stops
from afk.relay.tools import Tools
from afk.store.state import State

log = logging.getLogger(__name__)

REST = 4


class Relay(Context):
    def __init__(self, state: State, settings: Settings) -> None:
        super().__init__(state, settings)
        self.mode = Away(self)
        self.tools = Tools(self, self.mode)
        self.dispatch = Dispatch(self)
        prompts = Prompts(self)
        self.inbox = Inbox(self, Replies(self, self.dispatch, prompts))
        self._stops = Stops(self, prompts)
        self._prune_at = 0
        self.problem = ""

    def join(self, stream: Stream) -> None:
        self.clients.join(stream)
        self.mode.announce(stream)

    def report(self, report: Report) -> None:
        with self.state.transaction():
            for session in report.sessions:
                self.take_report(report.instance_id, session)
        self.clients.has_reported(report.instance_id, report.version)

    @property
    def needs_the_machine(self) -> bool:
        """The user is away, and a session is working, waiting, or about to be mailed."""
        watched = self.sessions.watched() if self.away else []
        return any(session.owner in self.clients.named for session in watched)

    async def run(self) -> None:
        while True:
            await self.alarm.wait()
            started = time.monotonic()
            self.review()
            # A review looks at every waiting reply. With thousands, it must not follow each ack.
            await asyncio.sleep(REST * (time.monotonic() - started))

    def review(self) -> None:
        """Applies every rule that depends on time or on a client's presence."""
        self.problem = ""
        rules = (self._stops.review, self.dispatch.review, self.outbox.review)
        for rule in (*rules, self._prune, self.state.backlog.copy):
            try:
                rule()
            except Exception as error:
                known = isinstance(error, StorageError)
                self.problem = str(error) if known else type(error).__name__
                log.error("cannot go on for now: %s", self.problem, exc_info=not known)
                self.alarm.ring_at(clock.now() + 2 * clock.SECOND)

    def _prune(self) -> None:
        if self.alarm.is_past(self._prune_at):
            with self.state.transaction():
                self.asks.expire()
            self.state.prune()
            self._prune_at = clock.now() + clock.HOUR
