"""The letter for the question tool, and any prompt in a line."""

from afk.letter import Block, Choice, Letter, markdown, text
from afk.mail.preview import without_marks
from afk.messages import Messages
from afk.protocol import Prompt, Questions
from afk.relay.letters import permissions
from afk.text import one_line


def summary(say: Messages, prompt: Prompt, directory: str = "") -> str:
    if isinstance(prompt, Questions):
        asked = " ".join(question.text[:1000] for question in prompt.questions)
        return one_line(without_marks(asked), 120)
    return permissions.summary(say, permissions.Asked(prompt, directory))


def questions(say: Messages, asked: Questions, so_far: dict[int, list[str]]) -> Letter:
    """Those that buttons have not answered `so_far`, under their own numbers."""
    is_one = len(asked.questions) == 1
    noted = [f"Q{place + 1}: {', '.join(answer)}" for place, answer in sorted(so_far.items())]
    blocks = [text("\n".join(noted), say("question.noted"))] if noted else []
    left = {n: one for n, one in enumerate(asked.questions, 1) if n - 1 not in so_far}
    for number, question in left.items():
        blocks.append(markdown(question.text, "" if is_one else f"Q{number}:"))
        choices = [
            Choice(
                label=option.label,
                detail=option.description,
                answer=f"/pick {n}" if is_one else f"/pick {number}.{n}",
            )
            for n, option in enumerate(question.options, 1)
        ]
        if choices:
            label = say("question.several") if question.multiple else ""
            blocks.append(Block(kind="options", choices=choices, label=label))
    hint = say("question.hintForMany" if len(left) > 1 else "question.hint")
    topic = summary(say, Questions(id=asked.id, questions=list(left.values())))
    return Letter(want=say("want.question"), topic=topic, blocks=blocks, hint=hint)
