"""Parts that several letters have."""

from afk.letter import Block, Choice, Letter, text
from afk.messages import Messages


def buttons(*choices: Choice) -> Block:
    return Block(kind="buttons", choices=list(choices))


def go_on(say: Messages, label: str = "button.continue") -> Choice:
    return Choice(label=say(label), answer="continue", primary=True)


def without_buttons(letter: Letter) -> list[Block]:
    """For showing one letter inside another, whose token its buttons would carry."""
    return [
        text("\n".join(f"{n}. {c.label}" for n, c in enumerate(block.choices, 1)), block.label)
        if block.kind == "options"
        else block
        for block in letter.blocks
        if block.kind != "buttons"
    ]
