"""An agent at work: it asks, fails, hangs and stops, and each stall is written down."""

import asyncio
from dataclasses import dataclass

from afk.clock import HOUR, MINUTE, SECOND
from afk.protocol import Option, Permission, Question, Questions, Running, SessionReport
from tests.simulation.timeline import sleep


@dataclass(eq=False)
class Stall:
    """A time in which a session cannot go on without the user."""

    session: Session
    kind: str
    since: int
    mark: str = ""  # what its mail must show

    def __str__(self):
        return f"{self.session.id} {self.kind} {self.mark}".strip()


class Session:
    def __init__(self, world, opencode, parent=None):
        self.world, self.opencode, self.random = world, opencode, world.random
        self.id, self.main = world.name("ses_"), parent or self
        self.report = SessionReport(
            id=self.id, directory=opencode.directory, parent_id=parent and parent.id
        )
        self.last_reported = self.report.model_copy()
        self.stalls = []
        self.stored = set()  # the keys of the replies that it has
        self.unread = {}  # of those, the texts that no turn has read yet
        self.turn = None
        self._answers = {}
        opencode.sessions[self.id] = self

    def change(self, **changes):
        self.report = self.report.model_copy(update=changes | {"output_at": self.world.time.now()})
        self.opencode.changed(self)

    def begin(self, activity, **changes):
        self.world.note(f"{self.id} is {activity}")
        self.stalls = []
        self.change(activity=activity, since=self.world.time.now(), prompts=[], **changes)

    def stall(self, kind, mark="", since=None):
        stall = Stall(self.main, kind, since or self.world.time.true_now(), mark)
        self.world.note(f"stall: {stall}")
        self.stalls.append(stall)
        self.world.faults.tempt()

    @property
    def family(self):
        return [one for one in self.opencode.sessions.values() if one.main is self]

    def start(self):
        if not self.turn:
            self.begin("working", problem="", last_text="", last_tool="", running=[])
            self.turn = self.world.spawn(self._work())

    def halt(self):
        """Ends the turn and tells nobody, as a crash does."""
        if self.turn:
            self.turn.cancel()
        self.turn, self._answers, self.stalls = None, {}, []

    def abort(self):
        for one in self.family:
            one.halt()
            if one.report.busy:
                one.begin("aborted", running=[])

    def answer(self, prompt_id):
        """False if that prompt is not open."""
        if not (answered := self._answers.pop(prompt_id, None)):
            return False
        self.stalls = [stall for stall in self.stalls if stall.mark != prompt_id]
        self.change(prompts=[one for one in self.report.prompts if one.id != prompt_id])
        answered.set()
        return True

    async def _work(self):
        steps = {
            self._ask_permission: 5,
            self._ask_two_permissions: 1,
            self._ask_question: 2,
            self._use_subagent: 1,
            self._notify: 1,
            self._retry: 1,
            self._hang: 1,
            self._request_decision: 3,
            self._fail: 2,
            self._finish: 4,
        }
        while self.turn:
            self._read()
            await sleep(self.world.some_time(SECOND, 4 * MINUTE))
            step = self.random.choices(list(steps), list(steps.values()))[0]
            await (self._finish() if self.world.is_winding_down else step())

    def _read(self):
        for text in self.unread.values():
            self.world.ran(text)
        self.unread = {}

    def _end(self, activity, stall, mark="", **changes):
        self._read()
        self.turn = None
        self.begin(activity, **changes)
        self.stall(stall, mark)

    async def _prompt(self, *prompts):
        waits = {prompt.id: asyncio.Event() for prompt in prompts}
        self._answers |= waits
        for prompt in prompts:
            self.stall(prompt.kind, prompt.id)
        self.change(prompts=list(prompts))
        for answered in waits.values():
            await answered.wait()

    def _permission(self):
        mark = self.world.mark("permission")
        return Permission(id=mark, action="bash", command=f"make {mark}", always=["make *"])

    async def _ask_permission(self):
        await self._prompt(self._permission())

    async def _ask_two_permissions(self):
        await self._prompt(self._permission(), self._permission())

    async def _ask_question(self):
        mark, options = self.world.mark("question"), [Option(label="Red"), Option(label="Blue")]
        await self._prompt(Questions(id=mark, questions=[Question(text=mark, options=options)]))

    async def _use_subagent(self):
        child = Session(self.world, self.opencode, parent=self)
        child.begin("working")
        await child._ask_permission()
        child.begin("idle")

    async def _notify(self):
        mark = self.world.mark("update")
        await self.opencode.call_tool(self, "notify_user", subject=mark, message="Half done.")
        self.change(last_tool="bash")

    async def _retry(self):
        lasts = self.world.some_time(10 * SECOND, 3 * HOUR)
        self.begin("retrying", problem="overloaded", next_try=self.world.time.now() + lasts)
        self.stall("retrying")
        await sleep(lasts)
        self.begin("working", problem="")

    async def _hang(self):
        self.change(running=[Running(tool="bash", what="npm test", since=self.world.time.now())])
        self.stall("hung")
        await asyncio.Event().wait()

    async def _request_decision(self):
        mark = self.world.mark("decision")
        result = await self.opencode.call_tool(
            self, "request_decision", subject=mark, question="Which?", options=["Red", "Blue"]
        )
        was_told_to_wait = "wait for the reply to be injected" in result
        self.world.note(f"{self.id} asks {mark}: {result}")
        self._end("idle", "idle", mark if was_told_to_wait else "", last_tool="request_decision")

    async def _fail(self):
        self._end("failed", "failed", problem="the key was refused")

    async def _finish(self):
        self._end("idle", "idle", last_text="All done.")
