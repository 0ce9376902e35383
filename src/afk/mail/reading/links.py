"""What turning HTML into text makes of a link: a target cut by wrapping, or a footnote."""

import re
from itertools import islice
from urllib.parse import quote, unquote

from . import phrases

# Only ASCII, because Chinese goes on after a link without a space.
URL = re.compile(r"(?:https?://|mailto:)[!#-'*-;=?-\\^-~]*+")
FOOTNOTE = re.compile(r"\[\d{1,4}\]")
_REFERENCE = re.compile(r"\[?(\d{1,4})(?:\]:?|\.)\s*+<?((?:https?://|mailto:)\S*+)?")
_FILLER = re.compile(r"[\s\\]++")
_MAX_MENDED = 500
_MAX_TARGET = 2000


class Links:
    """The targets of the links in afk's mail."""

    def __init__(self, targets: list[str]) -> None:
        spellings = (form for target in targets for form in (target, unquote(target)))
        self._targets = {_FILLER.sub("", form) for form in spellings if len(form) < _MAX_TARGET}
        self._lengths = sorted(set(map(len, self._targets)), reverse=True)

    def mend(self, lines: list[str]) -> list[str]:
        """The same lines, with each known target whole on the line where it starts."""
        if not self._targets or not lines:
            return lines
        text, pieces, done = "\n".join(lines), [], 0
        for url in islice(URL.finditer(text), _MAX_MENDED):
            start = url.start()
            ahead = _FILLER.sub("", text[start : start + 2 * self._lengths[0]])
            target = next((ahead[:n] for n in self._lengths if ahead[:n] in self._targets), "")
            if start < done or not target or url[0].startswith(target):
                continue
            end = start
            for char in target:
                end = text.index(char, end) + 1
            # Encoded, so that a bracket or a Chinese word in it does not seem to end it.
            whole = quote(target, safe=":/?&=%#@+,;")
            pieces += [text[done:start], whole, "\n" * text.count("\n", start, end)]
            done = end
        return "".join([*pieces, text[done:]]).split("\n")


def without_footnotes(lines: list[str]) -> list[str]:
    """The same lines, less the heading and the numbers of a list of link targets."""
    kept = list(lines)
    for index, line in enumerate(lines):
        reference = _REFERENCE.fullmatch(line)
        # Wrapping may leave the number alone on its line, above the target.
        if reference and (reference[2] or URL.match("".join(lines[index + 1 : index + 2]))):
            kept[index] = reference[2] or ""
            if reference[1] == "1":
                _drop_heading(kept, index)
    return kept


def _drop_heading(lines: list[str], below: int) -> None:
    for index in range(max(below - 5, 0), below):
        if lines[index].strip(":： ").lower() in phrases.LINK_HEADINGS:
            lines[index] = ""
