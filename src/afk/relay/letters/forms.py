"""A letter in less, for when the whole is refused or cannot be built."""

from afk.letter import Block, Letter, text
from afk.messages import Messages

SHORT_BLOCK = 2000
SHORT_LETTER = 20_000


def short(say: Messages, letter: Letter) -> Letter:
    """The start of each part, as plain text, and the buttons."""
    blocks, room, is_whole = [], SHORT_LETTER, letter.is_whole
    left_out = sum(len(file.text) for file in letter.enclosures)
    for block in letter.blocks:
        kept = "" if block.kind == "diff" else block.text[: min(SHORT_BLOCK, room)]
        room, left_out = room - len(kept), left_out + len(block.text) - len(kept)
        is_whole = is_whole and not (block.kind == "code" and kept != block.text)
        if kept or block.choices or (block.label and room):
            kind = "text" if block.kind in ("markdown", "diff") else block.kind
            blocks.append(Block(kind=kind, text=kept, label=block.label, choices=block.choices))
    blocks.append(text(say("sending.short", count=f"{left_out:,}")))
    if names := [file.name for file in letter.enclosures if file.path]:
        blocks.append(text(", ".join(names), say("sending.filesLeftOut")))
    is_whole = is_whole and all(file.name.endswith(".patch") for file in letter.enclosures)
    return letter.model_copy(update={"blocks": blocks, "enclosures": [], "is_whole": is_whole})


def bare(say: Messages, want: str, reason: object) -> Letter:
    """No word of the agent's, in case those are what is refused."""
    return Letter(
        want=want,
        topic=say("notice.refusedSubject"),
        blocks=[text(say("notice.refused", reason=reason))],
        is_whole=False,
    )
