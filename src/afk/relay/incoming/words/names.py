"""Finds the agent, model or project that the owner has named."""

import re
from pathlib import Path, PurePath


def first_word(text: str) -> tuple[str, str]:
    """It, less a mark that ends it, and the rest."""
    word, rest = [*text.split(maxsplit=1), "", ""][:2]
    return word.rstrip(".,:;!。，："), rest


def matching(said: str, names: list[str], by_part: bool) -> list[str]:
    """The names that fit best: as a whole, after their provider, or else in part."""
    wanted = said.casefold()
    whole = [name for name in names if name.casefold() == wanted]
    bare = [name for name in names if name.casefold().partition("/")[2] == wanted]
    in_part = [name for name in names if by_part and wanted in name.casefold()]
    return (whole or bare or in_part) if said else []


def project_and_task(text: str, directories: list[str]) -> tuple[list[str], str]:
    """The directories that the text opens with, by path or by folder, and the rest of it."""
    found: dict[int, list[str]] = {}
    home = str(Path.home())
    for directory in directories:
        short = (
            f"~{directory.removeprefix(home)}" if directory.startswith(f"{home}/") else directory
        )
        for name in {directory, short, PurePath(directory).name}:
            opening = rf"""["“]?{re.escape(name)}/?["”]?(?:[,:]?(?:\s+|$)|[，：])"""
            # Two paths can differ by case alone, but a phone changes a name's.
            if named := name and re.match(opening, text, 0 if "/" in name else re.IGNORECASE):
                found.setdefault(named.end(), []).append(directory)
    # "@shop api fix it" may mean either of "shop" and "shop api".
    fitting = list(dict.fromkeys(directory for same in found.values() for directory in same))
    return fitting, text[max(found, default=0) :]
