"""When a run in the background gives way: to idleness, or to the user at the keyboard."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass

from afk.config import Settings
from afk.daemon.streams import Streams
from afk.daemon.waking.runs import END_S, PrivateServer
from afk.daemon.waking.waker import Place, ProcessWaker
from afk.daemon.waking.wire import Toast
from afk.relay.core import Client, Sessions
from afk.store.records import Session
from afk.store.state import State
from afk.text import one_line

YIELD_S = 3


def _is_active(session: Session) -> bool:
    return session.report.busy or session.has_prompts


def _awaits_idle_mail(session: Session) -> bool:
    is_main = not session.report.parent_id
    return is_main and session.phase.kind == "idle" and session.phase not in session.told


async def _until(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        await asyncio.sleep(0.02)
    return condition()


@dataclass
class Background:
    state: State
    settings: Settings
    sessions: Sessions
    streams: Streams
    waker: ProcessWaker

    def end_idle(self) -> None:
        now = time.monotonic()
        for place, server in self.waker.servers.items():
            if not server.client or server.ending_since:
                continue
            if self._has_work(place, server.client):
                server.idle_since = None
            elif not server.idle_since:
                server.idle_since = now
            elif now - server.idle_since >= self._linger_s(server.client):
                self._disown(server.client, server.started_at)
                server.end()

    def _has_work(self, place: Place, client: Client) -> bool:
        own = [session for session in self.sessions.watched() if session.owner == client.id]
        waiting = map(self.sessions.get, self.state.backlog.pending.sessions())
        return any(_is_active(one) or _awaits_idle_mail(one) for one in own) or any(
            session.report.directory == place.directory for session in waiting
        )

    def _linger_s(self, client: Client) -> float:
        """A quick answer finds it still running, unless it is in the way."""
        is_in_the_way = self.waker.is_full or self._has_company(client)
        return 0 if is_in_the_way else self.settings.tuning.pause_notify_cooldown_ms / 1000

    def _disown(self, client: Client, since: int) -> None:
        """So that an open decision does not make them gone, and no reply waits for its return."""
        with self.state.transaction():
            for session in self.sessions.since(since):
                if session.owner == client.id:
                    session.owner = ""
                    self.state.sessions.put(session)

    def _server_owning(self, session: Session) -> PrivateServer | None:
        server = self.waker.servers.get(Place.of(session))
        return server if server and server.client and server.client.id == session.owner else None

    def _server_running(self, session: Session) -> PrivateServer | None:
        return self._server_owning(session) if _is_active(session) else None

    def has_rival(self, client: Client) -> bool:
        return Place.of(client) in self.waker.servers or self._has_company(client)

    def _has_company(self, client: Client) -> bool:
        others = (one for one in self.streams.named if one.id != client.id)
        return Place.of(client) in map(Place.of, others)

    def _runs_elsewhere(self, session: Session, client: Client) -> bool:
        """By mail: in a private server, or in opencode 2's service beside a standalone TUI."""
        is_owned = any(one.id == session.owner != client.id for one in self.streams.named)
        by_mail = is_owned and session.written_at and _is_active(session)
        return bool(by_mail or self._server_running(session))

    async def take_over(self, session_id: str, client: Client) -> str:
        """Returns once no other opencode runs a reply there, with what to tell the user."""

        def is_free() -> bool:
            return not self._runs_elsewhere(self.sessions.get(session_id), client)

        if is_free():
            return ""
        session = self.sessions.get(session_id)
        server = self._server_running(session)
        self.streams.tell(session.owner, "yield", {"sessionID": session_id})
        if not await _until(is_free, YIELD_S) and server:
            server.end()
            await _until(lambda: server.is_over, END_S)
        return self._say("takenOver", session)

    def toast(self, session: Session) -> Toast:
        """For a session that runs because of a mail."""
        is_hidden = bool(self._server_owning(session))
        message = self._say("running" if is_hidden else "offScreen", session)
        return Toast(session_id=session.key, message=message, even_on_screen=is_hidden)

    def toasts_on_opening(self, directory: str) -> list[Toast]:
        return [
            self.toast(session)
            for session in self.sessions.watched()
            if session.report.directory == directory
            and not session.report.parent_id
            and _is_active(session)
            and (session.written_at or self._server_running(session))
        ]

    def _say(self, name: str, session: Session) -> str:
        title = one_line(session.report.title or session.key, 80)
        return self.settings.text(f"waking.{name}", title=title)
