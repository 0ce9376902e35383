"""Gets each delivery to one client: offer, claim, then ack or decline."""

import logging
from collections import defaultdict
from dataclasses import dataclass, field

from afk.clock import NEVER, Clock
from afk.config import Settings
from afk.protocol import Ack, Claim, Decline
from afk.relay.core import Asks, Away, Client, Clients, Faults, Outbox, Sessions
from afk.relay.core.clients import LEAST_OPENCODE_TEXT
from afk.relay.core.waker import Waker
from afk.relay.delivery import offers, steps
from afk.relay.delivery.steps import Setbacks, Situation, Step
from afk.relay.letters import notices, prompts
from afk.store.backlog import Backlog
from afk.store.ledger import AfterCommit, Transaction
from afk.store.records import Action, Delay, Lease, Message, Pending, PermissionAsk

log = logging.getLogger(__name__)


@dataclass
class Dispatch:
    transaction: Transaction
    after_commit: AfterCommit
    settings: Settings
    backlog: Backlog
    away: Away
    clients: Clients
    asks: Asks
    sessions: Sessions
    outbox: Outbox
    faults: Faults
    waker: Waker
    now: Clock
    _setbacks: defaultdict[str, Setbacks] = field(default_factory=lambda: defaultdict(Setbacks))

    def add(self, message: Message, action: Action = "write", decides: bool = False) -> None:
        pending = Pending.of(message, action, decides)
        if action == "stop":  # or they would start the session again
            waiting = self.backlog.waiting_for(message.session_id)
            texts = [one for one in waiting if one.goes_into_the_session]
            pending.cancelled = [text.message.body for text in texts]
            pending.cancelled += [message.body] if message.body else []
            for text in texts:
                self._remove(text)
        if action != "new":
            self.away.cover(message.session_id)
        self.backlog.add(pending)
        log.info("reply %s waits for %s", pending.key, pending.session_id)
        self.after_commit(lambda: self.review(pending.key))

    def _situation(self, pending: Pending) -> Situation:
        session = self.sessions.get(pending.session_id)
        can_block = pending.goes_into_the_session and session.report.busy
        blocking = self.sessions.prompts(session.key) if can_block else []
        underway = self.asks.answers_on_their_way(session.key) if blocking else set()
        unanswered = [prompt for prompt in blocking if prompt.id not in underway]
        setbacks = self._setbacks[pending.key]
        waking = None if session.owner in self.clients.connected else self.waker.prospect(session)
        return Situation(
            pending, session, self.clients, setbacks, bool(blocking), unanswered, waking
        )

    def review(self, uid: str) -> int:
        """Takes every step that is due for a delivery, and says when to look again."""
        if not (pending := self.backlog.pending.get(uid)):
            return NEVER
        returned = pending.returned or "…"
        return self.faults.attempt(
            f"reply {uid}", lambda: self._advance(uid), pending.session_id, returned
        )

    def _advance(self, uid: str) -> int:
        while pending := self.backlog.pending.get(uid):
            situation = self._situation(pending)
            step, deadline, client, delay = steps.next_step(
                situation, self.settings.tuning, self.now()
            )
            match step:
                case Step.WAIT:
                    return deadline
                case Step.OFFER if client:
                    delivery = offers.offer(pending, self.sessions, self.asks)
                    delivery.may_inject = False if client.is_too_old else None
                    client.offer(delivery, pending.lease)
                    client.offered[uid] = self.now()
                case Step.WAKE:
                    self.waker.wake(situation.session)
                case Step.TELL if delay:
                    self._tell(situation, delay)
                case Step.PROMPT_CLOSED:
                    self._prompt_closed(pending, "lost")
                case Step.NOTHING_TO_STOP if pending.lease:
                    pending.cancelled[:0] = situation.session.maybe_unread
                    self._give_up(pending, "stopUnconfirmed", pending.returned)
                case Step.NOTHING_TO_STOP:
                    self._give_up(pending, "nothingToStop", pending.returned)
                case Step.SESSION_DELETED:
                    self._give_up(pending, "deleted", pending.returned)
        return NEVER

    def claim(self, claim: Claim, client: Client) -> bool:
        pending, tuning, now = self.backlog.pending.get(claim.uid), self.settings.tuning, self.now()
        if not pending or pending.session_id != claim.session_id:
            return False
        situation = self._situation(pending)
        if pending.lease and steps.lease_ends_at(situation, tuning, now) > now:
            return pending.lease.instance == claim.instance_id
        taker = steps.taker(situation, tuning, now)
        is_free = taker is None and not pending.answer and client.serves(pending, situation.session)
        if not (taker is client or is_free):
            client.forget(pending.key)  # things have changed since the offer, and may change back
            return False
        is_taken_over = pending.lease and pending.lease.instance != claim.instance_id
        pending.lease = Lease(instance=claim.instance_id, client=client.id, at=now)
        with self.transaction():
            self.backlog.pending.put(pending)
            unread = "\n\n".join(situation.session.maybe_unread)
            # The first claimant may have taken these out of the session before it died.
            if pending.action == "stop" and is_taken_over and unread:
                self.outbox.tell(pending.session_id, "stopUnconfirmed", unread)
        return True

    def _claimed(self, claim: Claim) -> Pending | None:
        pending = self.backlog.pending.get(claim.uid)
        holder = pending and pending.lease and (pending.session_id, pending.lease.instance)
        return pending if holder == (claim.session_id, claim.instance_id) else None

    def ack(self, ack: Ack) -> bool:
        if not (pending := self._claimed(ack)):
            return False
        with self.transaction():
            self._remove(pending, delivered=True)
            if ack.created:
                self.sessions.take_report(ack.instance_id, ack.created)
                letter = notices.new_session(self.settings.text, pending.message.body)
                self.outbox.notice(ack.created.id, letter)
                self.away.cover(ack.created.id)
            elif pending.steer and pending.message.is_empty:
                self.outbox.notice(
                    ack.session_id, notices.steered(self.settings.text, pending.steer)
                )
            elif pending.action == "stop":
                pending.cancelled = list(dict.fromkeys(ack.unread + pending.cancelled))
                name = "stoppedWithText" if pending.cancelled else "stopped"
                self.outbox.tell(pending.session_id, name, pending.returned)
            elif pending.answer and (ask := self.asks.get(pending.answer.ask)):
                ask.closed_at = self.now()
                self.asks.save(ask)
            self.sessions.took_mail(ack.reached, pending.lease.at if pending.lease else 0, pending)
        log.info("reply %s reached %s", pending.key, ack.reached)
        return True

    def decline(self, decline: Decline) -> bool:
        if not (pending := self._claimed(decline)):
            return False
        log.info("reply %s was handed back: %s", pending.key, decline.reason)
        pending.lease = None
        if decline.reason == "stale" and pending.answer:
            self._prompt_closed(pending, "late")
            return True
        session, setbacks = self.sessions.get(pending.session_id), self._setbacks[pending.key]
        storage = self.clients.storage_of(decline.instance_id)
        if decline.reason == "elsewhere":
            session.report.directory = decline.directory
            session.storage, session.owner = storage, ""
        elif decline.reason == "missing" and session.report.directory:
            session.report.activity = "deleted"
        elif decline.reason == "missing":
            setbacks.missing_from.add(storage)
        else:
            setbacks.failures, setbacks.last_failure = setbacks.failures + 1, decline.detail
            setbacks.failed_at = self.now()
        with self.transaction():
            self.backlog.pending.put(pending)
            self.sessions.save(session)
        self._forget_offers(pending)
        self.review(pending.key)
        return True

    def _remove(self, pending: Pending, delivered: bool = False) -> None:
        self.backlog.remove(pending, delivered)
        self._setbacks.pop(pending.key, None)
        self._forget_offers(pending)

    def _forget_offers(self, pending: Pending) -> None:
        for client in self.clients.connected.values():
            client.forget(pending.key)

    def _give_up(self, pending: Pending, notice: str, returned: str = "") -> None:
        with self.transaction():
            self._remove(pending)
            if pending.message.sender:
                self.outbox.tell(pending.session_id, notice, returned, what=pending.message.subject)

    def _prompt_closed(self, pending: Pending, notice: str) -> None:
        """While its answer was on the way."""
        ask = self.asks.get(pending.answer.ask) if pending.answer else None
        with self.transaction():
            if pending.lease:
                self._give_up(pending, "cutOff", pending.message.body)
            elif pending.answer and pending.answer.decision:
                if isinstance(ask, PermissionAsk):
                    ask.verdict = None
                    self.asks.save(ask)
                self._give_up(pending, notice, pending.message.body)
            else:
                pending.action, pending.message.remark = "write", "late"
                self.backlog.pending.put(pending)
                self._forget_offers(pending)

    def _tell(self, it: Situation, delay: Delay) -> None:
        say, pending, directory = self.settings.text, it.pending, it.session.report.directory
        what = "; ".join(prompts.summary(say, prompt, directory) for prompt in it.unanswered)
        name, reason = str(delay), it.setbacks.last_failure
        if it.waking and delay in ("waits", "cannotWake"):
            name = "cannotWake"
            reason = self.settings.text(f"waking.{it.waking.name}", reason=it.waking.reason)
        pending.told.append(delay)
        with self.transaction():
            self.backlog.pending.put(pending)
            values = {"what": what, "reason": reason, "least": LEAST_OPENCODE_TEXT}
            mail = self.outbox.tell(pending.session_id, name, pending.returned, **values)
            mail.waiting_reply = pending.key
            self.outbox.save(mail)
