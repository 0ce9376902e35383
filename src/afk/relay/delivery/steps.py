"""What comes next for a delivery. Pure: `dispatch` gathers the facts and acts on the answer."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal, NamedTuple

from afk.clock import MINUTE, NEVER, after, soonest
from afk.config import Tuning
from afk.protocol import Prompt
from afk.relay.core import Client, Clients
from afk.relay.core.waker import Prospect
from afk.store.records import Delay, Pending, Session

LATE_ACK = 10 * MINUTE


@dataclass
class Setbacks:
    """What has gone wrong with one delivery."""

    missing_from: set[str] = field(default_factory=set)  # storages without the session
    failures: int = 0
    last_failure: str = ""
    failed_at: int = 0


@dataclass(frozen=True)
class Situation:
    pending: Pending
    session: Session
    clients: Clients
    setbacks: Setbacks
    # Text that is stored behind a prompt would be stranded by a reject or an abort.
    is_blocked: bool
    unanswered: list[Prompt]  # those of the blocking prompts that have no answer on its way
    waking: Prospect | None = None


class Step(Enum):
    OFFER = auto()
    WAKE = auto()  # an opencode, as none has the directory open
    TELL = auto()  # the user, why it waits
    WAIT = auto()
    PROMPT_CLOSED = auto()
    NOTHING_TO_STOP = auto()
    SESSION_DELETED = auto()


class Next(NamedTuple):
    step: Step
    deadline: int = NEVER  # when to ask again, if nothing changes before
    client: Client | None = None
    delay: Delay | None = None


# "expected" if the right client may return, or cannot take it yet; None if there is none for it.
Taker = Client | Literal["expected"] | None


def lease_ends_at(it: Situation, tuning: Tuning, now: int) -> int:
    if not (lease := it.pending.lease):
        return 0
    claimant_gone_at = it.clients.gone_at(lease.client) if lease.client else NEVER
    return min(after(lease.at, tuning.claim_ttl_ms, now), claimant_gone_at)


def _first_choice(it: Situation) -> str:
    return it.pending.answer.client if it.pending.answer else it.session.owner


def taker(it: Situation, tuning: Tuning, now: int) -> Taker:
    """The client that ran the session, else another that serves it. An answer has only one."""
    pending, first = it.pending, _first_choice(it)
    if (client := it.clients.connected.get(first)) and client.ready:
        return "expected" if it.is_blocked else client
    lease_has_ended = lease_ends_at(it, tuning, now) <= now
    let_it_lapse = pending.lease and pending.lease.instance == first and lease_has_ended
    if it.clients.gone_at(first) > now and not (
        let_it_lapse and pending.action in ("write", "new")
    ):
        return "expected"
    serving = [
        client
        for client in it.clients.connected.values()
        if client.listening
        and client.serves(pending, it.session)
        and client.storage not in it.setbacks.missing_from
    ]
    if pending.answer or not serving:
        return None
    best = max(serving, key=lambda client: (client.priority, client.ready, client.turn))
    return best if best.ready else "expected"


def _offer_at(it: Situation, client: Client, tuning: Tuning, now: int) -> int:
    offered_at, lease = client.offered.get(it.pending.key), it.pending.lease
    lease_end = lease_ends_at(it, tuning, now)
    if lease and lease_end > now:  # a claimant that is back may have lost its ack
        return now if lease.instance == client.id and offered_at is None else lease_end
    pause = min(250 << min(it.setbacks.failures, 20), tuning.claim_ttl_ms)
    retry_at = after(it.setbacks.failed_at, pause, now)
    if offered_at is None or (lease and offered_at <= lease.at < now):  # that offer is used up
        return retry_at
    return max(retry_at, after(offered_at, tuning.claim_ttl_ms, now))


def _why_not_woken(waking: Prospect, is_late: bool) -> Delay | None:
    """A wait for room has a name of its own, so that a failure after it is still news."""
    if waking.name == "failed" or (is_late and waking.is_obstacle):
        return "waits" if waking.will_wake else "cannotWake"
    return None  # the waker has its own deadline for a start


def next_step(it: Situation, tuning: Tuning, now: int) -> Next:
    pending, report, setbacks = it.pending, it.session.report, it.setbacks
    to, lease_end = taker(it, tuning, now), lease_ends_at(it, tuning, now)
    is_claimed = lease_end > now
    has_no_taker = to is None and not is_claimed

    if has_no_taker and pending.answer:
        return Next(Step.PROMPT_CLOSED)
    if has_no_taker and pending.action == "stop":
        # Its claimant may have stopped the session, and hold texts that must be returned.
        give_up_at = after(pending.lease.at, LATE_ACK, now) if pending.lease else now
        return Next(Step.NOTHING_TO_STOP) if give_up_at <= now else Next(Step.WAIT, give_up_at)
    is_deleted = report.activity == "deleted" and not (pending.answer or pending.action == "new")
    if is_deleted or (has_no_taker and setbacks.missing_from and not report.directory):
        return Next(Step.SESSION_DELETED)

    offer_at = NEVER
    is_unsafe = isinstance(to, Client) and to.is_too_old and pending.adds_a_message
    if (
        isinstance(to, Client)
        and not is_unsafe
        and (offer_at := _offer_at(it, to, tuning, now)) <= now
    ):
        return Next(Step.OFFER, client=to)

    waking = it.waking if has_no_taker and pending.adds_a_message else None
    if waking and waking.name == "ready":
        return Next(Step.WAKE)

    delay: Delay | None = None
    tell_at = after(max(pending.at, it.clients.started), tuning.wait_notify_ms, now)
    if is_unsafe:
        delay = "upgrade"
    elif to == "expected" and it.unanswered:
        delay = "blocked"
    elif waking:
        delay = _why_not_woken(waking, is_late=tell_at <= now)
    elif tell_at <= now and setbacks.failures:
        delay = "waitsAfterError"
    elif tell_at <= now and has_no_taker:
        delay = "waits"
    elif tell_at <= now and not pending.told:
        delay = "waitsFrozen"
    if delay and delay not in pending.told and pending.message.sender:
        return Next(Step.TELL, delay=delay)

    first_gone_at = it.clients.gone_at(_first_choice(it))
    return Next(Step.WAIT, soonest(now, offer_at, tell_at, lease_end, first_gone_at))
