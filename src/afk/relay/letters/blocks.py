"""Parts that several letters have."""

from afk.letter import Block, Choice, Enclosure, Letter, text
from afk.messages import Messages

LONGEST_BODY = 500_000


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


def attach_long_blocks(say: Messages, letter: Letter) -> None:
    """Nothing is cut, but no mail app shows megabytes of text."""
    room = LONGEST_BODY
    for place, block in enumerate(letter.blocks):
        if len(block.text) > max(room, 1000):
            name = f"part-{len(letter.enclosures) + 1}.{'patch' if block.kind == 'diff' else 'txt'}"
            letter.enclosures.append(Enclosure(name=name, text=block.text))
            letter.blocks[place] = text(say("notice.attached", name=name), block.label)
        room -= len(letter.blocks[place].text)
