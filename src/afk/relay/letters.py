"""The letters that more than one rule writes, and the agent's own."""

from afk.letter import Block, Choice, Letter, markdown, quote, text
from afk.messages import Messages


def notice(say: Messages, name: str, returned: str = "", **values: object) -> Letter:
    """Why something did not happen, with the user's text so that it is not lost."""
    blocks = [text(say(f"notice.{name}", **values))]
    if returned:
        blocks.append(quote(returned, say("notice.yourText")))
    return Letter(
        want=say("want.notice"),
        topic=say(f"notice.{name}Subject"),
        blocks=blocks,
        hint=say("notice.replyHint"),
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
