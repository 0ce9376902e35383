"""The mail commands that afk answers itself: /status, /diff and /help."""

from afk.letter import Block, Letter, text
from afk.relay import letters, prompt_letters
from afk.relay.context import Context
from afk.relay.sessions import project
from afk.store.records import Session
from afk.text import one_line


def answer(cx: Context, command: str, session_id: str) -> None:
    say = cx.text
    blocks = {"status": _status, "diff": lambda _: [], "help": _help}[command](cx)
    letter = Letter(
        want=say("want.notice"),
        topic=say(f"command.{command}Subject"),
        blocks=blocks,
        hint=say("command.hint" if cx.asks.open(session_id) else "notice.replyHint"),
    )
    cx.outbox.notice(session_id, letter, survey="patch" if command == "diff" else "branch")


def _help(cx: Context) -> list[Block]:
    return [text(cx.text("command.help"))]


def _status(cx: Context) -> list[Block]:
    live = [
        session
        for session in cx.state.sessions.find()
        if session.owner in cx.clients.named
        and not session.report.parent_id
        and session.report.activity != "deleted"
    ]
    live.sort(key=lambda session: (not session.report.busy, -session.report.since))
    blocks = [text(cx.text("command.status", count=len(live)))]
    return blocks + [_describe(cx, session) for session in live]


def _describe(cx: Context, session: Session) -> Block:
    say, report = cx.text, session.report
    waits_on = [prompt_letters.summary(prompt) for prompt in cx.sessions.prompts(session.key)]
    waits_on += [decision.subject for decision in cx.asks.decisions(session.key)]
    state = say("state.waiting" if waits_on else f"state.{report.activity}", problem=report.problem)
    lines = [
        f"{session.key}: {state}",
        *(say("state.waitsOn", what=what) for what in waits_on),
        *letters.todo_lines(report),
    ]
    return text("\n".join(lines), one_line(f"{project(session)}: {report.title}"))
