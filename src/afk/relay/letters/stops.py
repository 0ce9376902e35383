"""The letters for a session that has stopped."""

from afk import clock
from afk.letter import Block, Choice, Letter, code, markdown, text
from afk.messages import Messages
from afk.protocol import SessionReport
from afk.relay.letters.blocks import go_on
from afk.text import one_line

CALLS_SHOWN = 10
TODO_MARKS = {"completed": "[x]", "in_progress": "[>]", "cancelled": "[-]"}


def todo_lines(report: SessionReport) -> list[str]:
    return [f"{TODO_MARKS.get(todo.status, '[ ]')} {todo.text}" for todo in report.todos]


def stop(say: Messages, kind: str, report: SessionReport) -> Letter:
    """A session is idle, has failed, keeps retrying, or its opencode is gone or back."""
    if kind != "idle":
        values = {"title": report.title or report.id, "problem": report.problem}
        blocks = [text(say(f"stop.{kind}", next=clock.local(report.next_try or 0), **values))]
        if kind in ("gone", "back"):
            blocks.append(Block(kind="buttons", choices=[go_on(say, "button.resume")]))
        topic, hint = say(f"stop.{kind}Subject", **values), say(f"stop.{kind}Hint")
        return Letter(
            want=say("want.failed" if kind == "back" else f"want.{kind}"),
            topic=topic,
            blocks=blocks,
            hint=hint,
        )
    blocks = [markdown(report.last_text or say("pauseNotifyBody.noText"))]
    blocks.append(text(say("pauseNotifyBody.intro")))
    if report.agent == "plan":
        build = Choice(label=say("button.build"), answer="/build go ahead", primary=True)
        blocks += [text(say("stop.inPlan")), Block(kind="buttons", choices=[build])]
    if report.todos:
        blocks.append(text("\n".join(todo_lines(report)), say("pauseNotifyBody.todos")))
    topic, hint = say("pauseNotifyBody.pauseSubject"), say("pauseNotifyBody.replyHint")
    return Letter(want=say("want.pause"), topic=topic, blocks=blocks, hint=hint)


def silent(say: Messages, since: int, family: list[SessionReport]) -> Letter:
    """A session is at work, but has had no output for long."""
    calls = sorted((call for one in family for call in one.running), key=lambda call: -call.since)
    blocks = [text(say("stop.silent", since=clock.local(since)))]
    for call in calls[:CALLS_SHOWN]:
        label = say("stop.running", tool=call.tool, since=clock.local(call.since or since))
        blocks.append(code(call.what or call.tool, label))
    if not calls:
        blocks.append(text(say("stop.waitsForModel")))
    stop_button = Choice(label=say("stop.button"), answer="/stop", primary=True)
    what = f"{calls[0].tool} {calls[0].what}" if calls else say("stop.theModel")
    return Letter(
        want=say("want.retrying"),
        topic=say("stop.silentSubject", what=one_line(what, 80)),
        blocks=[*blocks, Block(kind="buttons", choices=[stop_button])],
        hint=say("stop.silentHint"),
    )
