"""One simulated day, from its seed."""

import asyncio
import math
import random
import re
from collections import Counter
from contextlib import ExitStack

from afk.clock import DAY, HOUR, MINUTE
from tests.simulation import invariants
from tests.simulation.clients import Opencode
from tests.simulation.daemon import Daemon
from tests.simulation.faults import Faults
from tests.simulation.owner import RESPONDERS_WORDS, Owner
from tests.simulation.servers import Mailbox, Smtp
from tests.simulation.timeline import Timeline, sleep

BUSY_HOURS = 10
LAST_WORDS = {"permission": "/yes", "hung": "/stop"}


class World:
    def __init__(self, seed):
        self.seed, self.random, self.time = seed, random.Random(seed), Timeline()
        self.note = self.time.note
        self.is_winding_down = False  # no new faults or asks, and the owner has gone to bed
        self.runs = Counter()  # by a reply's mark
        self.allowed = []
        self._names, self._tasks = Counter(), {}
        self._crash = self.time.create_future()

        self.smtp, self.mailbox = Smtp(self), Mailbox(self)
        self.daemon, self.faults, self.owner = Daemon(self), Faults(self), Owner(self)
        projects = ("shop", "blog")[: self.random.randint(1, 2)]
        self.opencodes = [Opencode(self, f"/projects/{name}") for name in projects]

    def name(self, prefix):
        self._names[prefix] += 1
        return f"{prefix}{self._names[prefix]}"

    def mark(self, kind):
        """A word to follow through mails and deliveries. None is the start of another."""
        return f"{self.name(kind)}x"

    def some_time(self, least, most):
        """Seconds are as likely as minutes, and minutes as hours."""
        return round(math.exp(self.random.uniform(math.log(least), math.log(most))))

    def spawn(self, job):
        task = self.time.create_task(job)
        self._tasks[task] = None
        task.add_done_callback(self._ended)
        return task

    def _ended(self, task):
        del self._tasks[task]
        if not task.cancelled() and task.exception() and not self._crash.done():
            self._crash.set_result(task.exception())

    def set_clock(self, skew):
        self.time.skew = skew
        self.daemon.notice_the_clock()

    def ran(self, text):
        for mark in re.findall(r"reply\d+x", text):
            self.note(f"{mark} runs")
            self.runs[mark] = self.runs[mark] + 1

    @property
    def sessions(self):
        return [one for opencode in self.opencodes for one in opencode.sessions.values()]

    @property
    def stalls(self):
        return [stall for session in self.sessions for stall in session.stalls]

    def session(self, session_id):
        return next(one for one in self.sessions if one.id == session_id)

    def run(self):
        """Raises Broken, or whatever else escaped."""
        with ExitStack() as stack:
            stack.callback(self.time.close)
            stack.enter_context(self.daemon.home())
            stack.enter_context(self.faults.in_the_ledger())
            day = self.spawn(self._day())
            ends = asyncio.wait([day, self._crash], return_when=asyncio.FIRST_COMPLETED)
            self.time.run_until_complete(ends)
            while self._tasks:
                for task in list(self._tasks):
                    task.cancel()
                self.time.run_until_complete(asyncio.sleep(0))
            if self._crash.done():
                raise self._crash.result()

    async def _day(self):
        await self.daemon.start()
        self.owner.has_auto_responder = self.random.random() < 0.005
        self.spawn(self.owner.live())
        self.faults.plan(within=(BUSY_HOURS - 1) * HOUR)
        await self._watch(BUSY_HOURS * HOUR)

        self.note("--- the faults stop")
        self.is_winding_down = True
        await self._watch(6 * HOUR)
        quiet_since, withheld = self.time.true_now(), invariants.withheld_mails(self)
        await self._watch(3 * HOUR)
        invariants.no_loop_runs_on(self, quiet_since, withheld)

        self.note("--- the owner answers what still waits")
        await self._answer_every_stall()
        invariants.every_reply_ran_once_or_came_back(self)
        invariants.nothing_was_allowed_without_a_yes(self)

    async def _watch(self, duration):
        step = MINUTE if self.owner.has_auto_responder else 10 * MINUTE  # a loop can grow fast
        for _ in range(duration // step):
            await sleep(step)
            invariants.every_stall_has_a_mail(self)
            invariants.no_loop_runs_away(self)

    async def _answer_every_stall(self):
        """Shows that those mails can be answered."""
        if self.owner.has_auto_responder:
            self.owner.has_auto_responder = False
            await self._watch(DAY + HOUR)  # for which a loop's last holds wait
        stalls, before = invariants.overdue_stalls(self), len(self.smtp.accepted)
        for stall in stalls:
            mail = invariants.mail_about(self, stall)
            words = LAST_WORDS.get(stall.kind, "carry on")
            self.owner.reply(mail, "/stop" if words == "/yes" and mail.is_bare else words)
        await sleep(5 * MINUTE)
        for mail in self.smtp.accepted[before:]:
            if mail.want == "Confirm" and not mail.shows(RESPONDERS_WORDS):
                self.owner.reply(mail, "/yes")
        for opencode in self.opencodes:
            opencode.launch()
        for session in self.sessions:
            if session.unread:  # stored before a crash that the owner saw: the next turn reads it
                session.start()
        await self._watch(HOUR)
        invariants.answers_ended(self, stalls)
