"""What happened while the user was away, for /back and `afk off`."""

from afk.messages import Messages
from afk.store.records import PermissionAsk
from afk.store.state import State

SHOWN = 5


def _listed(items: list[str]) -> list[str]:
    return [f"- {item}" for item in items[:SHOWN]] + ["- …"] * (len(items) > SHOWN)


def recap(say: Messages, state: State) -> str:
    lines, backlog = [say("switch.off")], state.backlog
    if since := state.facts.away_since:
        permissions = [a for a in state.asks.find(since=since) if isinstance(a, PermissionAsk)]
        approved = [ask.subject for ask in permissions if ask.verdict in ("once", "always")]
        sent = len(state.sent.keys(state="sent", since=since))
        heard = backlog.heard.find(since=since // 1000 * 1000)  # arrivals are whole seconds
        answers = sum(reply.delivered for reply in heard)
        counts = {"sent": sent, "answers": answers, "approved": len(approved)}
        lines += [say("switch.meanwhile", **counts), *_listed(approved)]
    waiting = [ask.subject or ask.session_id for ask in state.asks.find(state="open")]
    if replies := len(backlog.pending.keys()):
        waiting.append(say("switch.undelivered", count=replies))
    if mails := sum(len(state.sent.keys(state=one)) for one in ("queued", "refused")):
        waiting.append(say("switch.unsent", count=mails))
    if waiting:
        lines += [say("switch.waiting", count=len(waiting)), *_listed(waiting)]
    elif since:
        lines.append(say("switch.nothingWaits"))
    return "\n".join(lines)
