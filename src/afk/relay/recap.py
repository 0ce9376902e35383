"""What happened while the user was away, for /back and `afk off`."""

from afk.relay.context import Context

SHOWN = 5


def _listed(items: list[str]) -> list[str]:
    return [f"- {item}" for item in items[:SHOWN]] + ["- …"] * (len(items) > SHOWN)


def recap(cx: Context) -> str:
    say, state, lines = cx.text, cx.state, [cx.text("switch.off")]
    if since := state.facts.away_since:
        asks = state.asks.find(since=since)
        approved = [ask.subject for ask in asks if ask.outcome in ("once", "always")]
        sent = len(state.sent.keys(state="sent", since=since))
        heard = state.backlog.heard.find(since=since // 1000 * 1000)  # arrivals are whole seconds
        answers = sum(reply.delivered for reply in heard)
        counts = {"sent": sent, "answers": answers, "approved": len(approved)}
        lines += [say("switch.meanwhile", **counts), *_listed(approved)]
    waiting = [ask.subject or ask.session_id for ask in cx.asks.open()]
    if replies := len(state.backlog.pending.keys()):
        waiting.append(say("switch.undelivered", count=replies))
    if mails := len(cx.outbox.queued()):
        waiting.append(say("switch.unsent", count=mails))
    if waiting:
        lines += [say("switch.waiting", count=len(waiting)), *_listed(waiting)]
    elif since:
        lines.append(say("switch.nothingWaits"))
    return "\n".join(lines)
