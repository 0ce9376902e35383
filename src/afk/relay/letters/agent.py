"""The letters that the agent writes, through its tools."""

from afk.letter import Block, Choice, Letter, markdown
from afk.messages import Messages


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
                answer=f"/pick {number}",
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
