"""The letters for a session that has stopped."""

from afk import clock
from afk.letter import Choice, Letter, code, markdown, text
from afk.mail.preview import without_marks
from afk.messages import Messages
from afk.protocol import SessionReport
from afk.relay.letters.blocks import buttons, go_on
from afk.text import one_line

CALLS_SHOWN = 10
TODO_MARKS = {"completed": "[x]", "in_progress": "[>]", "cancelled": "[-]"}


def _show_diff(say: Messages) -> Choice:
    return Choice(label=say("button.diff"), answer="/diff")


def todo_lines(report: SessionReport) -> list[str]:
    return [f"{TODO_MARKS.get(todo.status, '[ ]')} {todo.text}" for todo in report.todos]


def _subject(say: Messages, key: str, rather: str, **values: object) -> str:
    """`rather` says more than the fixed words, unless the user has chosen those."""
    return say(key, **values) if say.is_overridden(key) or not rather.strip() else rather


def _idle(say: Messages, report: SessionReport) -> Letter:
    last = report.last_text
    blocks = [markdown(last) if last else text(say("pauseNotifyBody.noText"))]
    if report.todos:
        blocks.append(text("\n".join(todo_lines(report)), say("pauseNotifyBody.todos")))
    steps = [go_on(say), _show_diff(say)]
    if report.agent == "plan":
        steps = [Choice(label=say("button.build"), answer="/build go ahead", primary=True), *steps]
        steps[1].primary = False
    blocks += [text(say("stop.inPlan" if report.agent == "plan" else "pauseNotifyBody.intro"))]
    return Letter(
        want=say("want.pause"),
        topic=_subject(say, "pauseNotifyBody.pauseSubject", report.title),
        lead=without_marks(last),
        blocks=[*blocks, buttons(*steps)],
        hint=say("pauseNotifyBody.replyHint"),
    )


def stop(say: Messages, kind: str, report: SessionReport) -> Letter:
    """A session is idle, has failed, keeps retrying, or its opencode is gone or back."""
    if kind == "idle":
        return _idle(say, report)
    values = {"title": report.title or report.id, "problem": report.problem}
    next_try = clock.local(report.next_try or 0)
    if kind in ("gone", "back"):
        rather, steps = report.title, [go_on(say, "button.resume")]
    else:
        rather = one_line(report.problem, 120)
        steps = [go_on(say), Choice(label=say("button.models"), answer="/model")]
        steps.append(_show_diff(say))
    return Letter(
        want=say("want.failed" if kind == "back" else f"want.{kind}"),
        topic=_subject(say, f"stop.{kind}Subject", rather, **values),
        lead=say(f"stop.{kind}Lead"),
        blocks=[text(say(f"stop.{kind}", next=next_try, **values)), buttons(*steps)],
        hint=say(f"stop.{kind}Hint"),
    )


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
        lead=blocks[0].text,
        topic=say("stop.silentSubject", what=one_line(what, 80)),
        blocks=[*blocks, buttons(stop_button)],
        hint=say("stop.silentHint"),
    )
