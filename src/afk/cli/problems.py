"""What the daemon says is wrong, for `afk status` and `afk doctor`."""

from typing import Any

PARTS = ("daemon", "config", "mailbox", "outbox")


def of(status: dict[str, Any]) -> list[str]:
    """Each once: a sentence of `problems` may quote what a part says of itself."""
    found: list[str] = list(dict.fromkeys(status["problems"]))
    for part in PARTS:
        if is_news(status[part]["problem"], found):
            found.append(status[part]["problem"])
    return found


def is_news(problem: str, said: list[str]) -> bool:
    return bool(problem) and not any(problem in sentence for sentence in said)
