"""The promises. Each is judged by what the owner and opencode saw, never by the ledger."""

from collections import Counter

from afk.clock import MINUTE
from tests.simulation.owner import GRANTS

# The longest wait for a stall, then the longest between two tries to send, and a little more.
PATIENCE = 30 * MINUTE
MOST_MAILS = 600
WANTS = {
    "permission": ("Allow?",),
    "question": ("Question",),
    "idle": ("Idle",),
    "failed": ("Error",),
    "retrying": ("Stalled",),
    "hung": ("Stalled",),
    "gone": ("Gone", "Error"),
}
# The owner saw these for themselves, if they were at the screen.
NO_NEWS_LATER = ("idle", "gone")


class Broken(AssertionError):
    """A promise was not kept."""


def overdue_stalls(world):
    """Those that have lasted a while, with the owner away and nothing wrong."""
    away_since, calm_since = world.owner.away_since, world.faults.calm_since
    if not (away_since and calm_since):
        return []
    return [
        stall
        for stall in world.stalls
        if world.time.true_now() - max(stall.since, away_since, calm_since) > PATIENCE
        and (stall.since > away_since or stall.kind not in NO_NEWS_LATER)
    ]


def mail_about(world, stall):
    """The newest. For an idle session, a decision that is still unanswered will do."""
    answers = (reply for reply in world.owner.replies if not reply.words.startswith("/new"))
    answered = {reply.to.message_id for reply in answers if world.runs[reply.mark]}
    for mail in reversed(world.smtp.accepted):
        if mail.session_id != stall.session.id:
            continue
        if stall.kind == "idle" and mail.want == "Decide":
            if mail.message_id not in answered or mail.at >= stall.since:
                return mail
        elif mail.want in WANTS[stall.kind] and mail.at >= stall.since and _names(mail, stall):
            return mail
    return None


def _names(mail, stall):
    return stall.kind == "idle" or mail.shows(stall.mark) or mail.is_bare


def every_stall_has_a_mail(world):
    for stall in overdue_stalls(world):
        if not mail_about(world, stall):
            raise Broken(f"no mail about the stall {stall}")


def answers_ended(world, stalls):
    for stall in stalls:
        if stall in world.stalls:
            raise Broken(f"an answer to its mail did not end the stall {stall}")


def every_reply_ran_once_or_came_back(world):
    for reply in world.owner.replies:
        runs = world.runs[reply.mark]
        if runs > 1:
            raise Broken(f"{reply.mark} ran {runs} times")
        if not (runs or _was_answered(world, reply)):
            raise Broken(f"{reply.mark} ({reply.words!r}) neither ran nor came back")


def _was_answered(world, reply):
    later = [mail for mail in world.smtp.accepted if mail.at >= reply.at]
    return any(mail.shows(reply.mark) for mail in later)


def nothing_was_allowed_without_a_yes(world):
    for mark, decision in world.allowed:
        if not any(
            GRANTS.get(reply.words) == decision and reply.to.shows(f"make {mark}")
            for reply in world.owner.replies
        ):
            raise Broken(f"{mark} was allowed ({decision}) without a yes")


def no_loop_runs_away(world):
    if len(world.smtp.accepted) > MOST_MAILS:
        raise Broken(f"over {MOST_MAILS} mails in a day")


def withheld_mails(world):
    return Counter(mail.session_id for mail in world.daemon.state.sent.find(state="withheld"))


def no_loop_runs_on(world, since, withheld):
    """Nobody has done anything for hours. Each mail that was `withheld` by then may go."""
    late = Counter(mail.session_id for mail in world.smtp.accepted if mail.at >= since)
    for session_id, count in late.items():
        if count > max(withheld[session_id], 1):
            raise Broken(f"{session_id} still sent {count} mails, long after all was quiet")
