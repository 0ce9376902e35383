"""A letter as plain text."""

from afk.letter import Block, Choice, Letter
from afk.mail import diffs
from afk.mail.preview import preview


def _choice(choice: Choice) -> str:
    badge = f" ({choice.badge})" if choice.badge else ""
    return choice.label + badge + (f": {choice.detail}" if choice.detail else "")


def _block(block: Block) -> str:
    match block.kind:
        case "options":
            body = "\n".join(f"{n}. {_choice(one)}" for n, one in enumerate(block.choices, 1))
        case "buttons":
            body = "\n".join(f"{_choice(one)}: {one.link or one.answer}" for one in block.choices)
        case "quote":
            body = "\n".join(f"| {line}" for line in block.text.split("\n"))
        case "diff":
            body = diffs.shown(block.text)
        case _:
            body = block.text
    on_one_line = block.kind in ("markdown", "text") and "\n" not in body
    return f"{block.label}{' ' if on_one_line else chr(10)}{body}" if block.label else body


def render(letter: Letter) -> str:
    paragraphs = [*map(_block, letter.blocks), letter.hint, "\n".join(letter.footer)]
    body, opening = "\n\n".join(filter(None, paragraphs)), preview(letter)
    opens_so = opening in body.partition("\n")[0][: len(opening) + 20]  # after a label, perhaps
    return f"{body}\n" if opens_so else f"{opening}\n\n{body}\n"
