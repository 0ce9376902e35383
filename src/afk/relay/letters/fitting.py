"""Cuts a letter to what mail apps show. Gmail clips at about 102 kB, buttons and all."""

from binascii import b2a_qp

from afk.letter import Block, Enclosure, Letter, text
from afk.mail import plain
from afk.messages import Messages
lazy from afk.mail import html  # as in `compose`

MAX_HTML = 86_000  # bytes as sent; the rest of 90 kB is for what is added after this
PER_BUTTON = 300  # for the address and the token
FIRST_BUDGET = 60_000  # characters of text
SHORTEST_PART = 300


def _size(letter: Letter) -> int:
    return len(b2a_qp(html.render(letter, "", "").encode())) + PER_BUTTON * len(letter.choices)


def _longest_part(letter: Letter, budget: int) -> int:
    """Short parts stay whole, and the long ones share what is left."""
    lengths = sorted(len(block.text) for block in letter.blocks)
    for place, length in enumerate(lengths):
        if length > (share := budget // (len(lengths) - place)):
            return max(share, SHORTEST_PART)
        budget -= length
    return max(lengths, default=0)


def _cut(say: Messages, letter: Letter, longest: int) -> Letter:
    blocks, enclosures = [], list(letter.enclosures)
    for block in letter.blocks:
        if len(block.text) <= longest:
            blocks.append(block)
            continue
        whole = next((file for file in letter.enclosures if block.text in file.text), None)
        if not whole:
            ending = {"diff": "patch", "markdown": "md"}.get(block.kind, "txt")
            whole = Enclosure(name=f"part-{len(enclosures) + 1}.{ending}", text=block.text)
            enclosures.append(whole)
        start = block.text[:longest]
        start = start.rpartition("\n")[0] if "\n" in start[longest // 2 :] else start
        blocks.append(block.model_copy(update={"text": start}))
        blocks.append(text(say("notice.attached", name=whole.name)))
    return letter.model_copy(update={"blocks": blocks, "enclosures": enclosures})


def _first_parts(say: Messages, letter: Letter, count: int) -> Letter:
    """For very many parts or buttons. Its last buttons, which are for all of it, stay."""
    whole = Enclosure(name="whole-mail.txt", text=plain.render(letter))
    blocks = [_trimmed(block, count) for block in letter.blocks[:count]]
    blocks.append(text(say("notice.attached", name=whole.name)))
    blocks += [_trimmed(last, count) for last in letter.blocks[count:][-1:] if last.choices]
    return letter.model_copy(update={"blocks": blocks, "enclosures": [*letter.enclosures, whole]})


def _trimmed(block: Block, count: int) -> Block:
    choices = [
        one.model_copy(update={"label": one.label[:100], "detail": one.detail[:100]})
        for one in block.choices[: max(count, 2)]
    ]
    start = block.text if len(block.text) <= 1000 else f"{block.text[:1000]}…"
    return block.model_copy(update={"text": start, "label": block.label[:300], "choices": choices})


def fit(say: Messages, letter: Letter) -> Letter:
    """Nothing is lost: what is cut is attached."""
    budget = FIRST_BUDGET
    while budget >= SHORTEST_PART * len(letter.blocks):
        cut = _cut(say, letter, _longest_part(letter, budget))
        if (size := _size(cut)) <= MAX_HTML:
            return cut
        shown = sum(len(block.text) for block in cut.blocks)
        budget = int(min(budget, shown) * 0.9 * MAX_HTML / size)
    count = 64
    while _size(cut := _first_parts(say, letter, count)) > MAX_HTML and count > 1:
        count //= 2
    return cut
