"""What a mail says, apart from how it looks. Rules write letters; `mail` lays them out."""

from typing import Literal

from afk.protocol import Wire


class Choice(Wire):
    label: str
    answer: str  # the body of the reply that a tap sends
    detail: str = ""
    badge: str = ""
    primary: bool = False
    stands_for: str = ""  # the command that a tap means, where that may not stand in a link
    session_id: str = ""  # where it writes to another session than its mail's
    link: str = ""  # for such a one, made as the mail goes


class Block(Wire):
    kind: Literal["markdown", "text", "quote", "code", "diff", "options", "buttons"]
    text: str = ""
    label: str = ""
    choices: list[Choice] = []


class Enclosure(Wire):
    """Its content is a text, or a file in the state folder."""

    name: str
    text: str = ""
    path: str = ""
    mime: str = "text/plain"

    @property
    def is_image(self) -> bool:
        return self.mime.startswith("image/")


class Letter(Wire):
    want: str  # a word that opens the subject: what is wanted of the reader
    topic: str
    title: str = ""  # of its session
    lead: str = ""  # for the preview, where the first blocks would not do
    blocks: list[Block]
    hint: str = ""
    footer: list[str] = []
    enclosures: list[Enclosure] = []
    preface: int = 0  # how many blocks at the top are left out when it is sent again
    is_whole: bool = True  # it shows all that would run, so a yes to it counts

    @property
    def choices(self) -> list[Choice]:
        return [choice for block in self.blocks for choice in block.choices]

    @property
    def length(self) -> int:
        """In characters, of what its blocks say."""
        in_choices = sum(len(one.label) + len(one.detail) for one in self.choices)
        return in_choices + sum(len(block.label) + len(block.text) for block in self.blocks)


def markdown(source: str, label: str = "") -> Block:
    return Block(kind="markdown", text=source, label=label)


def text(words: str, label: str = "") -> Block:
    return Block(kind="text", text=words, label=label)


def quote(words: str, label: str = "") -> Block:
    return Block(kind="quote", text=words, label=label)


def code(source: str, label: str = "") -> Block:
    return Block(kind="code", text=source, label=label)
