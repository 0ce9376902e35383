"""The HTTP routes. docs/protocol.md describes them."""

import asyncio
from contextlib import suppress
from typing import Any

from aiohttp import web
from pydantic import ValidationError

from afk import endpoint, protocol
from afk.daemon import status
from afk.daemon.guard import MAX_REPORT, Refuse, body_of, compact, guard, ok
from afk.daemon.service import Service
from afk.daemon.waking.wire import Launch, Takeover
from afk.relay.core import Client
from afk.relay.letters import notices
from afk.relay.outgoing.recap import recap
from afk.store.records import MACHINE, Probe

MAX_STREAMS = 100
BAD_MODE = 'mode must be "on" or "off"'
BAD_CLAIM = "uid, sessionID and instanceId are required"
STREAM_HEADERS = {
    "Content-Type": "text/event-stream",
    "Cache-Control": "no-cache",
    "Connection": "keep-alive",
    "X-Accel-Buffering": "no",
}


class Routes:
    def __init__(self, service: Service) -> None:
        self._service, self._relay, self._streams = service, service.relay, service.streams

    async def health(self, request: web.Request) -> web.Response:
        if challenge := request.query.get("challenge"):
            return ok(proof=endpoint.proof(self._service.state.secret, challenge))
        return ok()

    async def events(self, request: web.Request) -> web.StreamResponse:
        try:
            named = "instanceId" in request.query
            hello = protocol.Hello.model_validate(dict(request.query)) if named else None
        except ValidationError:
            raise Refuse(400, "instanceId and directory are required") from None
        streams, only_mode = self._streams, request.query.get("only") == "mode" and not hello
        alike = streams.front_ends if only_mode else [*streams.named, *streams.plain.streams]
        if len(alike) >= MAX_STREAMS:
            raise Refuse(429, "too many SSE clients")
        queue: asyncio.Queue[str] = asyncio.Queue()
        queue.put_nowait("retry: 3000\n\n")

        def send(event: str, data: dict[str, Any]) -> None:
            queue.put_nowait(f"event: {event}\ndata: {compact(data)}\n\n")

        if hello:
            stream = streams.open_named(hello, send)
        elif only_mode:
            directory = request.query.get("directory", "")
            toasts = self._service.background.toasts_on_opening(directory) if directory else []
            stream = streams.open_front_end(send, directory, toasts)
        else:
            stream = streams.open_plain(send)
        response = web.StreamResponse(headers=STREAM_HEADERS)
        with stream, suppress(ConnectionError):
            await response.prepare(request)
            while True:
                await response.write((await queue.get()).encode(errors="replace"))
        return response

    async def get_mode(self, _: web.Request) -> web.Response:
        return ok(mode=self._relay.away.mode)

    async def set_mode(self, request: web.Request) -> web.Response:
        self._relay.away.switch((await body_of(request, protocol.ModeRequest, BAD_MODE)).mode)
        return await self.get_mode(request)

    async def switch(self, request: web.Request) -> web.Response:
        mode = (await body_of(request, protocol.ModeRequest, BAD_MODE)).mode
        if mode == "on":
            self._relay.away.switch(mode)
            message, well = await status.farewell(self._service)
        else:
            # First, as switching forgets when they left.
            message, well = recap(self._service.settings.text, self._service.state), True
            self._relay.away.switch(mode)
        return ok(mode=mode, message=message, well=well)

    async def pending(self, _: web.Request) -> web.Response:
        return ok(pending=self._service.state.copies.entries())

    async def claim(self, request: web.Request) -> web.Response:
        claim = await body_of(request, protocol.Claim, BAD_CLAIM)
        client = self._streams.client_of(claim.instance_id)
        return ok(claimed=self._relay.dispatch.claim(claim, client))

    async def ack(self, request: web.Request) -> web.Response:
        ack = await body_of(request, protocol.Ack, BAD_CLAIM, MAX_REPORT)
        pending = self._service.state.backlog.pending.get(ack.uid)
        response = self._settled(self._relay.dispatch.ack(ack))
        if pending and pending.adds_a_message and not pending.message.is_empty:
            session = self._relay.sessions.get(ack.reached)
            if directory := session.report.directory:
                self._streams.toast(directory, self._service.background.toast(session))
        return response

    async def launch(self, request: web.Request) -> web.Response:
        launch = await body_of(request, Launch, "invalid body", MAX_REPORT)
        client = self._named(launch.instance_id)
        self._service.waker.learn(client, launch)
        return ok(hasRival=not launch.background and self._service.background.has_rival(client))

    async def takeover(self, request: web.Request) -> web.Response:
        takeover = await body_of(request, Takeover)
        client, background = self._named(takeover.instance_id), self._service.background
        message = await background.take_over(takeover.session_id, client)
        return ok(message=message, hasRival=background.has_rival(client))

    def _named(self, instance_id: str) -> Client:
        if (client := self._streams.client_of(instance_id)) is self._streams.plain:
            raise Refuse(409, "not connected")
        return client

    async def decline(self, request: web.Request) -> web.Response:
        return self._settled(self._relay.dispatch.decline(await body_of(request, protocol.Decline)))

    def _settled(self, by_the_claimant: bool) -> web.Response:
        if not by_the_claimant:
            raise Refuse(409, "not the claimant")
        if self._service.watcher:
            self._service.watcher.tidy_soon()
        return ok()

    async def register(self, request: web.Request) -> web.Response:
        given = await body_of(request, protocol.Registration, "sessionID is required")
        pending = self._relay.asks.awaits_decision(given.session_id)
        if not (pending or self._relay.asks.register(given.session_id)):
            raise Refuse(429, "registry is full")
        return ok(alreadyPending=pending)

    async def unregister(self, request: web.Request) -> web.Response:
        given = await body_of(request, protocol.Release)
        self._relay.asks.end_decisions(given.session_id, "withdraw")
        return ok()

    async def report(self, request: web.Request) -> web.Response:
        self._relay.report(await body_of(request, protocol.Report, limit=MAX_REPORT))
        return ok()

    async def tool(self, request: web.Request) -> web.Response:
        call = await body_of(request, protocol.ToolCall, limit=MAX_REPORT)
        self._service.refresh()
        return ok(result=await self._relay.tools.call(call))

    async def status(self, _: web.Request) -> web.Response:
        self._service.refresh()
        return ok(**status.status(self._service))

    async def send_probe(self, _: web.Request) -> web.Response:
        self._relay.sending.last_bounce = ""  # this is the new try
        if found := await status.obstacles(self._service):
            return ok(key="", problem="; ".join(found))
        with self._service.state.transaction():
            self._relay.asks.withdraw_all(MACHINE)
            mail = self._relay.outbox.ask(notices.probe(self._service.settings.text), Probe())
        return ok(key=mail.key, problem=str(await self._relay.sending.first_try(mail) or ""))

    async def get_probe(self, request: web.Request) -> web.Response:
        if not isinstance(ask := self._relay.asks.get(request.query.get("key")), Probe):
            raise web.HTTPNotFound
        return ok(answeredBy=ask.answered_by, doubt=ask.doubt, bounce=ask.bounce)

    async def end_probe(self, _: web.Request) -> web.Response:
        self._relay.asks.withdraw_all(MACHINE)
        return ok()

    async def stop(self, _: web.Request) -> web.Response:
        self._service.stopping.set()
        return ok()


def application(service: Service) -> web.Application:
    routes = Routes(service)
    app = web.Application(middlewares=[guard(service.state.secret)])
    app.add_routes(
        [
            web.get("/health", routes.health),
            web.get("/events", routes.events, allow_head=False),
            web.get("/mode", routes.get_mode),
            web.post("/mode", routes.set_mode),
            web.get("/pending", routes.pending),
            web.post("/claim", routes.claim),
            web.post("/ack", routes.ack),
            web.post("/register", routes.register),
            web.delete("/register", routes.unregister),
            web.post("/decline", routes.decline),
            web.post("/report", routes.report),
            web.post("/launch", routes.launch),
            web.post("/takeover", routes.takeover),
            web.post("/tool", routes.tool),
            web.post("/switch", routes.switch),
            web.get("/status", routes.status),
            web.post("/probe", routes.send_probe),
            web.get("/probe", routes.get_probe),
            web.delete("/probe", routes.end_probe),
            web.post("/stop", routes.stop),
        ]
    )
    return app
