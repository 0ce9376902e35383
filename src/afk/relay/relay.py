"""The rules, put together. Each is given the parts that it uses."""

from collections.abc import Callable
from functools import partial

from afk import clock
from afk.clock import HOUR, NEVER
from afk.config import Settings
from afk.protocol import Report, SessionReport
from afk.relay.core import Asks, Away, Clients, Faults, Outbox, Sessions
from afk.relay.core.clients import LEAST_OPENCODE_TEXT
from afk.relay.core.waker import NoWaker, Waker
from afk.relay.delivery.dispatch import Dispatch
from afk.relay.incoming.answers import Answers
from afk.relay.incoming.commands import Commands
from afk.relay.incoming.cursor import Cursor
from afk.relay.incoming.holds import Holds
from afk.relay.incoming.intake import Intake
from afk.relay.incoming.overview import Overview
from afk.relay.incoming.replies import Replies
from afk.relay.incoming.steering import Steering
from afk.relay.outgoing.freshness import Freshness
from afk.relay.outgoing.outages import Outages
from afk.relay.outgoing.prompts import Prompts
from afk.relay.outgoing.recap import recap
from afk.relay.outgoing.sending import Sending
from afk.relay.outgoing.stops import Stops
from afk.relay.outgoing.tools import Tools
from afk.store.records import MACHINE
from afk.store.state import State

AWAKE_FOR = 12 * HOUR


class Relay:
    def __init__(
        self,
        state: State,
        settings: Settings,
        now: clock.Clock,
        changed: Callable[[], object],
        waker: Waker | None = None,
    ) -> None:
        """`changed` is called whenever a review is needed before its deadline."""
        self._state, self._now, backlog = state, now, state.backlog
        transaction, after_commit = state.transaction, state.after_commit
        state.on_change.append(changed)

        self.away = away = Away(state, settings, now)
        self.clients = clients = Clients(settings, now, changed)
        self.asks = asks = Asks(state, now)
        self.sessions = sessions = Sessions(state, away, asks, clients, now)
        self.outbox = outbox = Outbox(state, settings, asks, sessions, now)

        self.faults = faults = Faults(transaction, away, sessions, outbox, now)

        waker = waker or NoWaker()
        freshness = Freshness(settings, backlog, away, clients, asks, sessions, outbox, waker)
        self.sending = sending = Sending(
            state, settings, away, asks, sessions, outbox, freshness, faults, now
        )
        self.tools = Tools(transaction, settings, away, asks, sessions, outbox, sending)
        self.outages = Outages(state, away, outbox, now, changed)
        self._stops = Stops(settings, away, clients, asks, sessions, outbox, now)
        self._prompts = Prompts(settings, away, backlog, asks, sessions, outbox, now)

        self.dispatch = Dispatch(
            transaction,
            after_commit,
            settings,
            backlog,
            away,
            clients,
            asks,
            sessions,
            outbox,
            faults,
            waker,
            now,
        )

        holds = Holds(settings, backlog, asks, sessions, outbox, now)
        overview = Overview(settings, backlog, away, clients, asks, sessions, now)
        steering = Steering(settings, sessions, outbox)
        commands = Commands(
            settings, away, asks, sessions, outbox, overview, steering, partial(recap, state=state)
        )
        answers = Answers(settings, asks, outbox)
        replies = Replies(backlog, asks, sessions, outbox, holds, answers, commands, self.dispatch)
        self.intake = Intake(
            state, settings, asks, sessions, outbox, sending, holds, commands, replies, now
        )
        self.cursor = Cursor(state, now)

        self._pruned_at = 0
        self._untaken: dict[str, tuple[str, SessionReport]] = {}  # reports that failed, by session

    def report(self, report: Report) -> None:
        with self._state.transaction():
            for session in report.sessions:
                self._untaken[session.id] = (report.instance_id, session)
                self._take_report(session.id)
            self.sessions.note_project(report)
        self.clients.has_reported(report.instance_id, report.version)

    def _take_report(self, session_id: str) -> int:
        def take() -> int:
            self.sessions.take_report(*self._untaken[session_id])
            self._state.after_commit(partial(self._untaken.pop, session_id, None))
            return NEVER

        return self.faults.attempt(f"the report of {session_id}", take, session_id)

    def awake_until(self) -> int:
        """A reply may come long after the last work or mail, and must find the machine awake."""
        state = self._state
        tables = (state.sessions, state.sent, state.backlog.heard)
        last = max(self.away.since, *(table.latest() for table in tables))
        return min(last, self._now()) + AWAKE_FOR if self.away.is_anywhere else 0

    def review(self) -> int:
        """Applies every rule that depends on time or on state. Says when to do so again."""
        attempt, state = self.faults.attempt, self._state
        deadlines = [self._take_report(session_id) for session_id in list(self._untaken)]
        deadlines.append(attempt("the sessions", self._review_sessions))
        deadlines.append(attempt("the prompts", self._prompts.close_ended))
        deadlines += map(self.dispatch.review, state.backlog.pending.keys())
        deadlines.append(attempt("the outbox", self.outbox.review))
        deadlines.append(attempt("the mailbox", self.outages.review))
        deadlines.append(attempt("the state folder", self._tidy))
        return min(deadlines)

    def _review_sessions(self) -> int:
        deadlines = [NEVER]
        for key in self._state.sessions.keys(state="watched"):
            for name, rule in (("stops", self._stops.review), ("prompts", self._prompts.review)):
                deadlines.append(self.faults.attempt(f"{name} of {key}", partial(rule, key), key))
        return min(deadlines)

    def _tidy(self) -> int:
        if self._state.write_failure[0]:  # nothing else may be left to show that there is room
            self._state.try_a_write()
        for session_id in self._state.take_damaged():
            self.outbox.tell(session_id or MACHINE, "damaged")
        if clock.after(self._pruned_at, HOUR, self._now()) <= self._now():
            self.asks.expire()
            self._state.prune()
            self._pruned_at = self._now()
        self._state.after_commit(self._state.copy)
        return self._pruned_at + HOUR

    def problems(self) -> list[str]:
        """What keeps mail from going or replies from being heard, as far as the rules know."""
        old = {client.version for client in self.clients.connected.values() if client.is_too_old}
        upgrade = [
            f"{version} cannot take replies; upgrade opencode to {LEAST_OPENCODE_TEXT} or later"
            for version in sorted(old)
        ]
        return [self._state.write_failure[0], *self.faults.problems(), *upgrade]
