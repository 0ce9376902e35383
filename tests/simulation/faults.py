"""What goes wrong. Each fault is a context: it lasts while the context is open."""

from contextlib import contextmanager
from unittest import mock

from afk.clock import HOUR, MINUTE, SECOND
from afk.store.ledger import Ledger
from tests.simulation.timeline import sleep

REFUSALS = (
    "451 4.3.0 try again later",
    "550 5.4.5 daily sending limit exceeded",
    "552 5.3.4 message too large",
    "554 5.7.1 rejected as spam",
)
BREAKABLE = (
    "afk.mail.html.render",
    "afk.relay.delivery.offers.offer",
    "afk.relay.incoming.words.command",
    "afk.relay.letters.git_summary.complete",
    "afk.relay.outgoing.prompts.permission_letter",
    "afk.relay.letters.stops.stop",
    "afk.relay.outgoing.stops.what_is_due",
)
WRITES = ("INSERT", "DELETE", "UPDATE")


class Injected(Exception):
    """Stands for a bug."""


class Faults:
    def __init__(self, world):
        self.world, self.random = world, world.random
        self.opencode_refuses = self.daemon_stays_down = False
        self.calm_since = world.time.true_now()  # None while any fault lasts
        self.count = 0
        self._active = set()
        self._steps_to_failure = 0

    def plan(self, within):
        kinds = [
            self.smtp_is_down,
            self.smtp_refuses,
            self.owners_mailbox_is_full,
            self.imap_fails,
            self.daemon_is_down,
            self.disk_is_full,
            self.clock_is_wrong,
            self.a_function_raises,
            self.some_steps_raise,
            self.opencode_is_dead,
            self.opencode_is_frozen,
            self.opencode_takes_nothing,
            self.stream_drops,
        ]
        # A few kinds a day, so that those meet each other often.
        self._kinds = self.random.sample(kinds, self.random.randint(1, 5))
        for kind in self._kinds[:2]:
            self.world.spawn(self._strike(kind, self.world.some_time(MINUTE, within)))

    def tempt(self):
        """Something is about to need the daemon, which is when a fault does harm."""
        if not self.world.is_winding_down and self.random.random() < 0.25:
            after = self.random.choice((0, self.world.some_time(1, 2 * MINUTE)))
            self.world.spawn(self._strike(self.random.choice(self._kinds), after))

    def at_a_bad_moment(self, opencode):
        """Between a claim and its ack, which chance alone would hardly ever hit."""
        if not self.world.is_winding_down and self.random.random() < 0.03:
            self.world.spawn(
                self._strike(self.daemon_is_down)
                if self.random.random() < 0.5
                else self._strike(self.opencode_is_dead, 0, opencode)
            )

    async def _strike(self, kind, after=0, *arguments):
        if after:
            await sleep(after)
        if kind in self._active:
            return
        self._active.add(kind)
        self.count += 1
        self.calm_since = None
        with kind(*arguments) as detail:
            self.world.note(f"FAULT {kind.__name__} {detail or ''}")
            await sleep(self.world.some_time(2 * SECOND, HOUR))
        self.world.note(f"MENDED {kind.__name__}")
        self._active.remove(kind)
        if not self._active:
            self.calm_since = self.world.time.true_now()

    def smtp_is_down(self):
        return mock.patch.object(self.world.smtp, "is_down", True)

    def smtp_refuses(self):
        return mock.patch.object(self.world.smtp, "refusal", self.random.choice(REFUSALS))

    def owners_mailbox_is_full(self):
        return mock.patch.object(self.world.smtp, "bounces", True)

    def opencode_takes_nothing(self):
        return mock.patch.object(self, "opencode_refuses", True)

    @contextmanager
    def imap_fails(self):
        mailbox = self.world.mailbox
        mailbox.problem, mailbox.refuses_login = "no answer", self.random.random() < 0.3
        mailbox.has_news.set()
        yield
        mailbox.problem = ""

    @contextmanager
    def daemon_is_down(self):
        self.world.daemon.kill()
        with mock.patch.object(self, "daemon_stays_down", True):
            yield
        self.world.spawn(self.world.daemon.start())

    @contextmanager
    def clock_is_wrong(self):
        skew = self.random.choice((1, 1, -1)) * self.world.some_time(MINUTE, 12 * HOUR)
        self.world.set_clock(skew)
        yield f"by {skew // MINUTE} minutes"
        self.world.set_clock(0)

    @contextmanager
    def a_function_raises(self):
        name = self.random.choice(BREAKABLE)
        with mock.patch(name, _raise):
            yield name

    @contextmanager
    def disk_is_full(self):
        """See `in_the_ledger`."""
        yield

    @contextmanager
    def some_steps_raise(self):
        self._steps_to_failure = self.random.randint(1, 60)
        yield
        self._steps_to_failure = 0

    def in_the_ledger(self):
        """Every rule reads or writes the ledger, so this is where any step can be made to fail."""
        run = Ledger.run

        def run_or_fail(ledger, sql, *values):
            self._count_down(sql)
            if not (self.disk_is_full in self._active and sql.startswith(WRITES)):
                return run(ledger, sql, *values)
            run(ledger, "PRAGMA query_only = ON")  # so that SQLite itself refuses
            try:
                return run(ledger, sql, *values)
            finally:
                run(ledger, "PRAGMA query_only = OFF")

        return mock.patch.object(Ledger, "run", run_or_fail)

    def _count_down(self, sql):
        if self._steps_to_failure and sql.startswith((*WRITES, "SELECT")):
            self._steps_to_failure -= 1
            if not self._steps_to_failure:
                self._steps_to_failure = self.random.randint(1, 200)
                self.world.note(f"an exception at: {sql[:50]}")
                raise Injected

    @contextmanager
    def opencode_is_dead(self, opencode=None):
        opencode = opencode or self.random.choice(self.world.opencodes)
        opencode.die()
        yield
        if self.random.random() < 0.6:
            opencode.launch()

    @contextmanager
    def opencode_is_frozen(self):
        opencode = self.random.choice(self.world.opencodes)
        opencode.thawed.clear()
        yield opencode.id
        opencode.thawed.set()

    @contextmanager
    def stream_drops(self):
        """The client lives on, and may be back only after the daemon has given it up."""
        opencode = self.random.choice(self.world.opencodes)
        opencode.disconnect()
        with mock.patch.object(opencode, "can_connect", False):
            yield opencode.id


def _raise(*arguments, **more):
    raise Injected
