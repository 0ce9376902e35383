"""The letters for a session that has stopped."""

from afk import clock
from afk.letter import Letter, markdown, text
from afk.messages import Messages
from afk.protocol import SessionReport

TODO_MARKS = {"completed": "[x]", "in_progress": "[>]", "cancelled": "[-]"}


def todo_lines(report: SessionReport) -> list[str]:
    return [f"{TODO_MARKS.get(todo.status, '[ ]')} {todo.text}" for todo in report.todos]


def stop(say: Messages, kind: str, report: SessionReport) -> Letter:
    """A session is idle, has failed, keeps retrying, or its opencode is gone."""
    if kind != "idle":
        values = {"title": report.title or report.id, "problem": report.problem}
        blocks = [text(say(f"stop.{kind}", next=clock.local(report.next_try or 0), **values))]
        topic, hint = say(f"stop.{kind}Subject", **values), say(f"stop.{kind}Hint")
        return Letter(want=say(f"want.{kind}"), topic=topic, blocks=blocks, hint=hint)
    blocks = [markdown(report.last_text or say("pauseNotifyBody.noText"))]
    blocks.append(text(say("pauseNotifyBody.intro")))
    if report.todos:
        blocks.append(text("\n".join(todo_lines(report)), say("pauseNotifyBody.todos")))
    topic, hint = say("pauseNotifyBody.pauseSubject"), say("pauseNotifyBody.replyHint")
    return Letter(want=say("want.pause"), topic=topic, blocks=blocks, hint=hint)
