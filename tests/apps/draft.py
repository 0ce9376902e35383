"""Types into a plain-text draft. As a program, it is neomutt's editor."""

import sys
from pathlib import Path


def typed_into(draft, words, where, after):
    """`where` is above, below or inside the quote: there, under the last line with `after`."""
    lines = draft.split("\n")
    quoted = [n for n, line in enumerate(lines) if line.startswith(">")]
    if where == "above":
        return f"{words}\n{draft}" if draft.startswith("\n") else f"{words}\n\n{draft}"
    last = quoted[-1] if where == "below" else [n for n in quoted if after in lines[n]][-1]
    return "\n".join([*lines[: last + 1], "", words, "", *lines[last + 1 :]])


if __name__ == "__main__":
    *typing, file = sys.argv[1:]
    Path(file).write_text(typed_into(Path(file).read_text(), *typing))
