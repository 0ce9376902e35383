"""The rules, put together. Each is given the parts that it uses."""

import logging
from collections.abc import Callable

from afk import clock
from afk.config import Settings
from afk.errors import StorageError
from afk.protocol import Report
from afk.relay.core import Asks, Away, Clients, Outbox, Sessions
from afk.relay.delivery.dispatch import Dispatch
from afk.relay.incoming.commands import Commands
from afk.relay.incoming.cursor import Cursor
from afk.relay.incoming.holds import Holds
from afk.relay.incoming.intake import Intake
from afk.relay.incoming.replies import Replies
from afk.relay.outgoing.prompts import Prompts
from afk.relay.outgoing.sending import Sending
from afk.relay.outgoing.stops import Stops
from afk.relay.outgoing.tools import Tools
from afk.store.state import State

log = logging.getLogger(__name__)


class Relay:
    def __init__(
        self, state: State, settings: Settings, now: clock.Clock, changed: Callable[[], object]
    ) -> None:
        """`changed` is called whenever a review is needed before its deadline."""
        self._state, self._now, backlog = state, now, state.backlog
        transaction, after_commit = state.transaction, state.after_commit
        state.on_change.append(changed)

        self.away = away = Away(state, settings, now)
        self.clients = clients = Clients(settings, now, changed)
        self.asks = asks = Asks(state, now)
        self.sessions = sessions = Sessions(state, asks, clients, now)
        self.outbox = outbox = Outbox(state, settings, asks, sessions, now)

        self.sending = Sending(
            transaction, settings, state.secret, backlog, asks, sessions, outbox, now
        )
        self.tools = Tools(transaction, settings, away, asks, sessions, outbox, self.sending)
        self._stops = Stops(settings, away, clients, asks, sessions, outbox, now)
        self._prompts = Prompts(settings, away, backlog, asks, sessions, outbox)

        self.dispatch = Dispatch(
            transaction, after_commit, settings, backlog, clients, asks, sessions, outbox, now
        )

        holds = Holds(settings, backlog, asks, outbox)
        commands = Commands(settings, clients, asks, sessions, outbox)
        replies = Replies(settings, backlog, asks, outbox, holds, commands, self.dispatch)
        self.intake = Intake(state, settings, asks, sessions, outbox, holds, replies, now)
        self.cursor = Cursor(state, now)

        self._prune_at = 0
        self.problem = ""

    def report(self, report: Report) -> None:
        with self._state.transaction():
            for session in report.sessions:
                self.sessions.take_report(report.instance_id, session)
        self.clients.has_reported(report.instance_id, report.version)

    @property
    def needs_the_machine(self) -> bool:
        """The user is away, and a session is working, waiting, or about to be mailed."""
        watched = self.sessions.watched() if self.away.is_on else []
        return any(session.owner in self.clients.connected for session in watched)

    def review(self) -> int:
        """Applies every rule that depends on time or on state. Says when to do so again."""
        self.problem, deadline = "", clock.NEVER
        for rule in (self._review_sessions, self._review_backlog, self.outbox.review, self._tidy):
            try:
                deadline = min(deadline, rule())
            except Exception as error:
                known = isinstance(error, StorageError)
                self.problem = str(error) if known else type(error).__name__
                log.error("cannot go on for now: %s", self.problem, exc_info=not known)
                deadline = min(deadline, self._now() + 2 * clock.SECOND)
        return deadline

    def _review_sessions(self) -> int:
        deadline = clock.NEVER
        with self._state.transaction():
            for session_id in self._state.sessions.keys(state="watched"):
                deadline = min(deadline, self._stops.review(session_id))
                self._prompts.mail_new(session_id)
            self._prompts.withdraw_closed()
        return deadline

    def _review_backlog(self) -> int:
        uids = self._state.backlog.pending.keys()
        return min(map(self.dispatch.review, uids), default=clock.NEVER)

    def _tidy(self) -> int:
        if self._prune_at <= self._now():
            with self._state.transaction():
                self.asks.expire()
            self._state.prune()
            self._prune_at = self._now() + clock.HOUR
        self._state.copy()
        return self._prune_at
