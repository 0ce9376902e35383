"""The letters that more than one rule writes, and the agent's own."""

from afk import clock
from afk.letter import Block, Choice, Enclosure, Letter, markdown, quote, text
from afk.messages import Messages
from afk.protocol import SessionReport

LONGEST_BODY = 500_000
TODO_MARKS = {"completed": "[x]", "in_progress": "[>]", "cancelled": "[-]"}


def notice(say: Messages, name: str, returned: str = "", **values: object) -> Letter:
    """Why something did not happen, with the user's text so that it is not lost."""
    blocks = [text(say(f"notice.{name}", **values))]
    if returned:
        blocks.append(quote(returned, say("notice.yourText")))
    return Letter(
        want=say("want.notice"),
        topic=say(f"notice.{name}Subject"),
        blocks=blocks,
        hint=say("notice.deletedHint" if name == "deleted" else "notice.replyHint"),
    )


def pick(number: int, label: str) -> str:
    """A first line that no signature below it can spoil, and the label for the user to see."""
    return f"/pick {number}\n{label}"


def _recommended(options: list[str], recommendation: str) -> str | None:
    """The option that the recommendation names by its number, or else names first."""
    said = recommendation.casefold()
    if said.isdecimal():
        return {str(number): option for number, option in enumerate(options, 1)}.get(said)
    opening = [option for option in options if _opens_with(said, option.casefold())]
    opening = opening or [option for option in options if _opens_with(option.casefold(), said)]
    return max(opening, key=len, default=None)


def _opens_with(whole: str, start: str) -> bool:
    rest = whole.removeprefix(start)
    return rest != whole and not (rest[:1].isascii() and rest[:1].isalnum())


def decision(
    say: Messages,
    subject: str,
    question: str,
    context: str,
    options: list[str],
    recommendation: str,
) -> Letter:
    blocks = [markdown(question, say("decisionBody.question"))]
    if context:
        blocks.append(markdown(context, say("decisionBody.context")))
    if options:
        best = _recommended(options, recommendation)
        choices = [
            Choice(
                label=option,
                answer=pick(number, option),
                badge=say("decisionBody.recommended") if option == best else "",
                primary=option == best,
            )
            for number, option in enumerate(options, 1)
        ]
        blocks.append(Block(kind="options", label=say("decisionBody.options"), choices=choices))
    if recommendation:
        blocks.append(markdown(recommendation, say("decisionBody.recommendation")))
    hint = say("decisionBody.replyInstruction")
    return Letter(want=say("want.decision"), topic=subject, blocks=blocks, hint=hint)


def update(say: Messages, subject: str, message: str) -> Letter:
    hint = say("notifyBody.replyHint")
    return Letter(want=say("want.update"), topic=subject, blocks=[markdown(message)], hint=hint)


def new_session(say: Messages, task: str) -> Letter:
    return Letter(
        want=say("want.newSession"),
        topic=say("newSessionBody.createdSubject"),
        blocks=[text(say("newSessionBody.createdIntro")), text(task, say("newSessionBody.task"))],
        hint=say("newSessionBody.replyHint"),
    )


def without_buttons(letter: Letter) -> list[Block]:
    """For showing one letter inside another, whose token its buttons would carry."""
    return [
        text("\n".join(f"{n}. {c.label}" for n, c in enumerate(block.choices, 1)), block.label)
        if block.kind == "options"
        else block
        for block in letter.blocks
        if block.kind != "buttons"
    ]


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


def attach_long_blocks(say: Messages, letter: Letter) -> None:
    """Nothing is cut, but no mail app shows megabytes of text."""
    room = LONGEST_BODY
    for place, block in enumerate(letter.blocks):
        if len(block.text) > max(room, 1000):
            name = f"part-{len(letter.enclosures) + 1}.{'patch' if block.kind == 'diff' else 'txt'}"
            letter.enclosures.append(Enclosure(name=name, text=block.text))
            letter.blocks[place] = text(say("notice.attached", name=name), block.label)
        room -= len(letter.blocks[place].text)
