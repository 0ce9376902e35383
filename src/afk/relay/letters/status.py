"""The letter that answers /status."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import PurePath

from afk.clock import HOUR, MINUTE
from afk.letter import Block, Choice, quote, text
from afk.messages import Messages
from afk.relay.letters import stops
from afk.relay.letters.blocks import buttons
from afk.store.records import Ask, Hold, Pending, Project, Session
from afk.text import one_line

ASKS_SHOWN = 10
REPLIES_SHOWN = 5


@dataclass(frozen=True)
class Entry:
    session: Session
    is_open: bool  # an opencode has it
    prompts: list[str]  # those that have no ask
    asks: list[Ask]
    waiting: list[Pending]


def _duration(say: Messages, span: int) -> str:
    hours, minutes = divmod(max(span, 0) // MINUTE, HOUR // MINUTE)
    if not (hours or minutes):
        return say("status.justNow")
    return say("status.hours" if hours else "status.minutes", hours=hours, minutes=minutes)


def _doing(say: Messages, entry: Entry, now: int) -> str:
    session, report = entry.session, entry.session.report
    blocking = [ask for ask in entry.asks if not isinstance(ask, Hold)]
    state: str = "waiting" if blocking or entry.prompts else report.activity
    since = min([ask.at for ask in blocking], default=report.since or now)
    if session.gone_at:
        state, since = "gone", session.gone_at
    doing = say(f"state.{state}", problem=one_line(report.problem))
    parts = [say("status.for", doing=doing, time=_duration(say, now - since))]
    if state == "working":
        parts += [one_line(f"{call.tool} {call.what}", 80) for call in report.running[-1:]]
    parts += [] if entry.is_open or session.gone_at else [say("status.closed")]
    return ", ".join(parts)


def _session(say: Messages, entry: Entry, now: int, numbers: Iterator[int]) -> list[Block]:
    session, report, asks = entry.session, entry.session.report, entry.asks[:ASKS_SHOWN]
    waits_on = [*entry.prompts, *(ask.subject for ask in asks if ask.subject)]
    replies = [pending.message.body for pending in entry.waiting[:REPLIES_SHOWN]]
    lines = [
        _doing(say, entry, now),
        " · ".join(filter(None, (report.agent, report.model))),
        *(say("state.waitsOn", what=what) for what in waits_on),
        *(say("status.replyWaits", text=one_line(body, 80)) for body in replies),
        *stops.todo_lines(report),
    ]
    name = one_line(f"{session.project}: {report.title or session.key}")
    blocks = [text("\n".join(filter(None, lines)), name)]
    if report.last_text:
        blocks.append(quote(one_line(report.last_text, 160)))
    choices = [
        Choice(
            label=say("button.again", what=one_line(ask.subject, 40)),
            answer=f"/pick {next(numbers)}",
            stands_for=f"/again {ask.key}",
        )
        for ask in asks
        if ask.mail
    ]
    choices += [
        Choice(label=say("button.write"), answer="", session_id=session.key),
        Choice(label=say("stop.button"), answer="/stop", session_id=session.key),
    ]
    return [*blocks, buttons(*choices)]


def projects_listed(say: Messages, projects: list[Project]) -> Block:
    names = [PurePath(project.directory).name for project in projects]
    lines = [f"@{name}  {one.directory}" for name, one in zip(names, projects, strict=True)]
    return text("\n".join(lines) or say("status.none"), say("status.projects"))


def status(
    say: Messages, mode: str, entries: list[Entry], projects: list[Project], now: int
) -> list[Block]:
    live = sum(entry.is_open for entry in entries)
    blocks = [text(f"{say(f'status.{mode}')} {say('command.status', count=live)}")]
    numbers = count(1)
    for entry in entries:
        blocks += _session(say, entry, now, numbers)
    return [*blocks, projects_listed(say, projects)]
