"""Making other people's text safe for a header, a log or a terminal."""


def printable(words: str) -> str:
    return "".join(character if character.isprintable() else " " for character in words)


def one_line(words: str, limit: int = 200) -> str:
    flat = " ".join(printable(words[: 8 * limit]).split())
    return flat if len(flat) <= limit else flat[: limit - 1] + "…"
