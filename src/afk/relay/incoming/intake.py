"""Takes mail from the watcher: through the gates, then to the rules for replies."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from afk.clock import Clock
from afk.config import Settings
from afk.errors import StorageError
from afk.mail import automatic
from afk.mail.imap_syntax import Fetched
from afk.relay.core import Asks, Outbox, Sessions
from afk.relay.incoming import auto_replies, gates
from afk.relay.incoming.arrival import Arrival
from afk.relay.incoming.holds import Holds
from afk.relay.incoming.replies import Replies
from afk.store.records import Baseline, Probe
from afk.store.state import State

log = logging.getLogger(__name__)


@dataclass
class Refused:
    """How often mail was refused for one reason, and the last such mail."""

    gate: str
    reason: str
    count: int = 0
    uid: str = ""
    sender: str = ""
    at: int = 0


@contextmanager
def _unless_unreadable() -> Iterator[list[str]]:
    """One bad mail must not stop the rest. A full disk must, until there is room."""
    faults: list[str] = []
    try:
        yield faults
    except StorageError:
        raise
    except Exception as error:
        log.debug("a mail could not be read", exc_info=True)
        faults.append(type(error).__name__)  # its text might quote the mail


@dataclass
class Intake:
    state: State
    settings: Settings
    asks: Asks
    sessions: Sessions
    outbox: Outbox
    holds: Holds
    replies: Replies
    now: Clock
    refused: dict[str, Refused] = field(default_factory=dict)
    fields: str = f"SUBJECT IN-REPLY-TO REFERENCES {automatic.BOUNCE_FIELDS}"

    def _arrival(self, fetched: Fetched) -> Arrival:
        assert self.settings.config
        return Arrival(fetched, self.state, self.settings.config)

    def concerns_us(self, mail: Fetched) -> bool:
        with _unless_unreadable():
            arrival = self._arrival(mail)
            return bool(arrival.token or automatic.bounce(arrival.headers))
        return False

    def worth_downloading(self, mail: Fetched) -> bool:
        with _unless_unreadable():
            refusal = gates.refusal(self._arrival(mail))
            return refusal is None or refusal.gate.outcome != "ignore"
        return self.concerns_us(mail)

    def take(self, mails: list[Fetched]) -> None:
        facts = self.state.facts
        baseline = facts.baseline or Baseline()
        with self.state.transaction():
            for mail in mails:
                if baseline.precedes(facts.uid_validity, mail.uid, mail.arrived):
                    self._take_or_skip(mail)

    def _take_or_skip(self, fetched: Fetched) -> None:
        with _unless_unreadable() as faults, self.state.transaction():
            self._take(self._arrival(fetched))
        for fault in faults:
            self._record(str(fetched.uid), "readable", f"it cannot be read ({fault})", "")

    def _take(self, mail: Arrival) -> None:
        backlog, refusal = self.state.backlog, gates.refusal(mail)
        if refusal:
            sender = mail.headers.sender if mail.token else ""  # other mail is not our business
            self._record(mail.uid, refusal.gate.name, refusal.reason, sender)
            if refusal.gate.check is gates.not_a_repeat:
                backlog.hear_again(mail.key, mail.uid)
            if refusal.gate.outcome == "ignore":
                return
        backlog.hear(mail.key, mail.uid, mail.fetched.arrived)
        if refusal and refusal.gate.outcome == "tell":
            self.outbox.tell(mail.session_id, refusal.gate.message)
            backlog.finish(mail.key)
        elif isinstance(probe := mail.ask, Probe):
            probe.answered_by, probe.doubt = mail.headers.sender, refusal.reason if refusal else ""
            self.asks.close(probe, "answer")
            backlog.finish(mail.key)
        else:
            session = self.sessions.get(mail.session_id)
            if (run := auto_replies.run_of(mail)) != (session.quick_reply, session.quick_replies):
                session.quick_reply, session.quick_replies = run
                self.sessions.save(session)
            if refusal:
                self.holds.hold(mail.reply(), refusal.gate.message)
            else:
                self.replies.take(mail.reply())

    def cannot_fetch(self, uid: int, reason: str) -> None:
        self._record(str(uid), "fetchable", f"afk keeps trying to fetch it ({reason})", "")

    def _record(self, uid: str, gate: str, reason: str, sender: str) -> None:
        log.info("[afk:audit] mail %s%s: %s", uid, f" from {sender}" if sender else "", reason)
        refused = self.refused.pop(reason, None) or Refused(gate, reason)
        refused.count, refused.at = refused.count + 1, self.now()
        refused.uid, refused.sender = uid, sender
        self.refused = dict(list(self.refused.items())[-30:]) | {reason: refused}
