"""A text/plain part as lines."""

import re

from .decoding import header, parameter, pieces_of, unescape
from .page import MAX_CHARACTERS, SIGNATURE_DELIMITER, Page
from .parts import Part

# Each line costs time, and no layout needs more blank ones in a row.
_MAX_GAP = "\n" * 50
_LONGER_GAP = re.compile(f"{_MAX_GAP}\n++")
# Emacs announces a name, and then puts it in front of each quote mark.
_SUPERCITE = re.compile(r'^>>>>> "([^"\n]{1,40})" == ', re.M)
_UP_TO_A_HARD_BREAK = re.compile(r"(.*[^ ])\n", re.S)


def add_plain(part: Part, mail: Part, page: Page) -> None:
    text = ""
    for piece in pieces_of(part):
        text += piece
        if not page.fills_up(len(text), text.count("\n")):
            continue
        if whole_lines := _UP_TO_A_HARD_BREAK.match(text):
            page.lines += _lines(whole_lines[1], part, mail)
            text = text[whole_lines.end() :]
        page.spill()
        if len(text) > MAX_CHARACTERS:
            page.spill(text)
            text = ""
    page.lines += _lines(text, part, mail)


def _lines(text: str, part: Part, mail: Part) -> list[str]:
    # QQ Mail leaves HTML entities in its plain text.
    if "qqmail" in header(mail, "x-mailer").lower().replace(" ", ""):
        text = unescape(text)
    if cited := _SUPERCITE.search(text):
        text = re.sub(rf"(?m)^ *+{re.escape(cited[1])}>", ">", text)
    lines = _LONGER_GAP.sub(_MAX_GAP, text).replace("\xa0", " ").split("\n")
    if parameter(part, "format").lower() == "flowed":
        return _unflow(lines, delete_space=parameter(part, "delsp").lower() == "yes")
    return lines


def _unflow(lines: list[str], delete_space: bool) -> list[str]:
    """Undo the wrapping of RFC 3676: a line that ends in a space goes on in the next."""
    pieces: list[str] = []
    open_marks: str | None = None
    for line in lines:
        text = line.lstrip(">")
        marks = line[: len(line) - len(text)]
        text = text.removeprefix(" ")
        is_delimiter = text == SIGNATURE_DELIMITER
        if marks != open_marks or is_delimiter:
            pieces.append(f"\n{marks} " if marks else "\n")
        flows = text[-1:] == " " and not is_delimiter
        pieces.append(text[:-1] if flows and delete_space else text)
        open_marks = marks if flows else None
    return "".join(pieces).split("\n")[1:]
