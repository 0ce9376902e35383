"""opencode in one directory, with its plugin, which speaks as docs/protocol.md says."""

import asyncio

from afk.clock import SECOND
from afk.protocol import Ack, Claim, Decline, Report, ToolCall
from afk.relay.core import Client
from tests.simulation.daemon import Unavailable
from tests.simulation.sessions import Session
from tests.simulation.timeline import sleep

RETRY = 20 * SECOND


class Opencode:
    def __init__(self, world, directory):
        self.world, self.daemon, self.directory = world, world.daemon, directory
        self.sessions = {}  # they outlive the process
        self.id = self.link = self._unlinked_at = None
        self.can_connect = True
        self.thawed = asyncio.Event()
        self.thawed.set()

    def launch(self):
        if self.id:
            return
        self.id = self.world.name("client")
        self.world.note(f"{self.id} starts in {self.directory}")
        self._known, self._unsent, self._unacked = {}, {}, {}
        self._offers, self._has_news = asyncio.Queue(), asyncio.Event()
        self._has_news.set()
        self._tasks = [self.world.spawn(job) for job in (self._keep_in_step(), self._deliver())]

    def die(self):
        if not self.id:
            return
        self.world.note(f"{self.id} dies")
        for task in self._tasks:
            task.cancel()
        self.disconnect()
        for session in self.sessions.values():
            session.halt()
            # Of work that it never heard of, the daemon can say nothing.
            if session.main is session and session.last_reported.busy:
                session.stall("gone", since=self._unlinked_at)
            session.report = session.report.model_copy(
                update={"activity": "idle", "since": 0, "prompts": [], "running": []}
            )
            session.last_reported = session.report
        self.id = None

    def disconnect(self):
        if self.link:
            self.daemon.leave(self.link)
            self.link, self._unlinked_at = None, self.world.time.true_now()
            self._has_news.set()

    def changed(self, session):
        self._known[session.id] = self._unsent[session.id] = session
        self._has_news.set()

    async def _keep_in_step(self):
        while True:
            await self._has_news.wait()
            await self.thawed.wait()
            try:
                self._flush()
                self._has_news.clear()
            except Unavailable:
                await sleep(self.world.some_time(SECOND, RETRY))
                await self.daemon.is_up.wait()

    def _flush(self):
        if not self.can_connect:
            raise Unavailable
        if not self.link:
            link = Client(self.id, self._offers.put_nowait, self.directory, "storage")
            self.daemon.ask(lambda relay: relay.clients.join(link))
            self.link, self._unsent = link, dict(self._known)
        elif self.link.ready and not self._unsent:
            return
        reports = [session.report.model_copy() for session in self._unsent.values()]
        lists = {} if self.link.ready else {"agents": ["build", "plan"], "models": ["a/gpt"]}
        report = Report(instance_id=self.id, sessions=reports, **lists)
        self.daemon.ask(lambda relay: relay.report(report))
        for session in self._unsent.values():
            session.last_reported = session.report
        self._unsent = {}

    async def call_tool(self, session, name, **arguments):
        await self.thawed.wait()
        report = session.report.model_copy()
        call = ToolCall(instance_id=self.id, name=name, arguments=arguments, session=report)
        try:
            self._flush()
            return await self.daemon.call_tool(call)
        except Unavailable:
            return "[ERROR] afk does not answer"

    async def _deliver(self):
        while True:
            offer = await self._offers.get()
            await self.thawed.wait()
            try:
                await self._take(offer)
            except Unavailable:
                self.world.note(f"{self.id} gets no answer about reply {offer.uid}")

    async def _take(self, offer):
        names = {"uid": offer.uid, "session_id": offer.session_id, "instance_id": self.id}
        if not self.daemon.claim(Claim(**names)):
            return
        self.world.note(f"{self.id} claims {offer.command or 'text'} {offer.body!r}")
        await self._take_a_moment()
        outcome = self._unacked.get(offer.key)
        if outcome is None:
            outcome = self._carry_out(offer)
        if "reason" in outcome:
            self.world.note(f"{self.id} declines: {outcome}")
            self.daemon.ask(lambda relay: relay.dispatch.decline(Decline(**names, **outcome)))
            return
        self._unacked[offer.key] = outcome
        await self._take_a_moment()
        if created := outcome.get("created"):
            outcome = {"created": created.report.model_copy()}
        self.daemon.ask(lambda relay: relay.dispatch.ack(Ack(**names, **outcome)))
        del self._unacked[offer.key]

    async def _take_a_moment(self):
        self.world.faults.at_a_bad_moment(self)
        await sleep(200)

    def _carry_out(self, offer):
        """The rest of an ack or, with a reason, of a decline."""
        if offer.answer:
            return self._answer(offer)
        session = self.sessions.get(offer.session_id)
        if not (session or offer.directory == self.directory):
            home = self.world.session(offer.session_id).opencode
            return {"reason": "elsewhere", "directory": home.directory}
        if self.world.faults.opencode_refuses:
            return {"reason": "failed", "detail": "the database is locked"}
        if offer.command == "new":
            made = (one for one in self.sessions.values() if offer.key in one.stored)
            session = next(made, None) or Session(self.world, self)
            self._store(session, offer)
            return {"created": session}
        if offer.command == "stop" or offer.interrupt:
            session.abort()
        if offer.command == "stop":
            unread, session.unread = session.unread, {}
            return {"unread": list(unread.values())}
        self._store(session, offer)
        return {}

    def _store(self, session, offer):
        if offer.key not in session.stored:
            session.stored.add(offer.key)
            session.unread[offer.key] = offer.body
        if offer.key in session.unread:
            session.start()

    def _answer(self, offer):
        answer = offer.answer
        if not self.sessions[answer.session_id].answer(answer.prompt_id):
            return {"reason": "stale"}
        if offer.texts:  # an approval has none: the words below it follow as a message
            self.world.ran(offer.body)
        if answer.decision in ("once", "always"):
            self.world.allowed.append((answer.prompt_id, answer.decision))
        return {}
