"""One file's patch as a person reads it."""

import re

from afk.text import visible

_FOR_TOOLS = re.compile(
    r"Index: |=====|diff --git |index \w+\.\.|--- |\+\+\+ |(dis)?similarity |new file mode 100644"
)


def shown(patch: str) -> str:
    """Without the opening lines that only tools need."""
    opening, mark, hunks = f"\n{patch}".replace("\r\n", "\n").partition("\n@@ ")
    kept = [line for line in opening.split("\n") if not _FOR_TOOLS.match(line)]
    return visible("\n".join(kept) + mark + hunks).strip("\n")


def counts(patch: str) -> str:
    lines = f"\n{patch}"
    hunks = lines[max(lines.find("\n@@ "), 0) :]
    added, removed = hunks.count("\n+"), hunks.count("\n-")
    return f"+{added} -{removed}" if added or removed else ""
