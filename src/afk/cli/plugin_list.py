"""Adds or removes one entry in the plugin list of a JSONC file, and leaves the rest as it was."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import json5

_TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|//[^\n]*|/\*.*?\*/|[^\s\ufeff]', re.DOTALL)


def _split(text: str, key: str) -> tuple[list[Any], dict[str, Any]]:
    """The list, and everything else."""
    parsed = json5.loads(text.removeprefix("\ufeff"))
    if not (isinstance(parsed, dict) and isinstance(parsed.get(key, []), list)):
        raise ValueError(f'"{key}" is not a list in an object')
    return parsed.pop(key, []), parsed


def _first_that_gives(edits: Iterator[str], key: str, wanted: object) -> str:
    for edited in edits:
        with suppress(ValueError):
            if _split(edited, key) == wanted:
                return edited
    raise ValueError("its layout is not one that afk can edit")


def add(text: str, key: str, entry: str) -> str:
    listed, rest = _split(text, key)
    if entry in listed:
        return text
    newline, quoted = "\r\n" if "\r\n" in text else "\n", json.dumps(entry)
    insertions = {
        "[": quoted + ", " * bool(listed),
        "{": f'{newline}  "{key}": [{quoted}]' + "," * bool(rest),
    }
    edits = (
        text[: token.end()] + addition + text[token.end() :]
        for bracket, addition in insertions.items()
        for token in _TOKEN.finditer(text)
        if token[0] == bracket
    )
    return _first_that_gives(edits, key, ([entry, *listed], rest))


def remove(text: str, key: str, entry: str) -> str:
    if entry not in text:
        return text
    listed, rest = _split(text, key)
    quoted = re.escape(json.dumps(entry))
    forms = (rf'\r?\n  "{key}": \[{quoted}\],?', rf"{quoted}\s*, ?", rf",\s*{quoted}", quoted)
    edits = (re.sub(form, "", text) for form in forms)
    return _first_that_gives(edits, key, ([one for one in listed if one != entry], rest))
