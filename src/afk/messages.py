"""Every string that a mail, a toast or a tool result shows, by its dotted key."""

import json
import re
from collections.abc import Mapping
from functools import cache

from afk import paths

Table = Mapping[str, Mapping[str, str]]


@cache
def table(language: str) -> Table:
    loaded: Table = json.loads((paths.PACKAGE / "locales" / f"{language}.json").read_bytes())
    return loaded


class Messages:
    def __init__(self, language: str = "en", overrides: Table | None = None) -> None:
        self.language, self._overrides = language, overrides or {}
        self._strings = {
            f"{group}.{name}": text
            for source in (table("en"), table(language), overrides or {})
            for group, strings in source.items()
            for name, text in strings.items()
        }

    def is_overridden(self, key: str) -> bool:
        group, _, name = key.partition(".")
        return name in self._overrides.get(group, {})

    def __call__(self, key: str, /, **values: object) -> str:
        # Not str.format: an override may hold any braces.
        return re.sub(r"\{(\w+)\}", lambda m: str(values.get(m[1], m[0])), self._strings[key])
