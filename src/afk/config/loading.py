"""Reads afk.json as people write it, and says which key is wrong."""

import os
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import Any
lazy import difflib

import json5
from pydantic import BaseModel, ValidationError

from afk import messages, paths
from afk.config.model import Config, Tuning
from afk.errors import ConfigError
from afk.messages import Messages
from afk.text import one_line

MAX_BYTES = 100_000
ENVIRONMENT = {
    f"AFK_{server}_{key}".upper(): (server, key)
    for server in ("imap", "smtp")
    for key in ("host", "port", "user", "password")
} | {"AFK_RECIPIENT": ("recipient",)}
REMARKS = ("_", "$", "//", "#")


def read_file(path: Path) -> dict[str, Any]:
    try:
        found = path.stat()
        if not stat.S_ISREG(found.st_mode):  # reading a pipe would never end
            raise ConfigError(f"{path}: is not a file")
        if found.st_size > MAX_BYTES:
            raise ConfigError(f"{path}: is over {MAX_BYTES:,} bytes")
        raw = json5.loads(path.read_text("utf-8-sig"), allow_duplicate_keys=False)
    except FileNotFoundError:
        raise ConfigError(f"{path}: no such file; run `afk setup`") from None
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path}: is not UTF-8; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        where = one_line(str(error).replace("<string>:", "line "))
        raise ConfigError(f"{path}: is not valid JSON: {where}") from None
    if not isinstance(raw, dict):
        raise ConfigError(f"{path}: must hold one JSON object")
    return raw


def _whole(value: Any, key: str) -> Any:
    """JSON spells an emoji as two escapes, which json5 leaves apart. One alone is no text."""
    if isinstance(value, list):
        return [_whole(item, key) for item in value]
    if not isinstance(value, str):
        return value
    try:
        return value.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeDecodeError:
        raise ValueError(f'"{key}" holds half of a Unicode character') from None


def _keys_of(model: type[BaseModel]) -> dict[str, Any]:
    def inner(kind: Any) -> Any:
        return _keys_of(kind) if isinstance(kind, type) and issubclass(kind, BaseModel) else None

    return {f.alias or name: inner(f.annotation) for name, f in model.model_fields.items()}


def _folded(key: str) -> str:
    return "".join(filter(str.isalnum, key)).lower()


def _tidy(raw: Any, known: Any, trail: str, warnings: list[str]) -> Any:
    """Spells each key as afk does. A near miss is an error, as its value would be lost."""
    if not (isinstance(raw, dict) and isinstance(known, Mapping)):
        return _whole(raw, trail.removesuffix("."))
    spellings = {_folded(key): key for key in known}
    tidied = {}
    for written, value in raw.items():
        if value is None or written.startswith(REMARKS):
            continue
        shown = trail + one_line(written)
        if key := spellings.get(_folded(written)):
            if key in tidied:
                raise ValueError(f'"{trail}{key}" is given twice')
            tidied[key] = _tidy(value, known[key], f"{trail}{key}.", warnings)
        elif near := difflib.get_close_matches(_folded(written), spellings, 1, cutoff=0.65):
            meant = trail + spellings[near[0]]
            raise ValueError(f'unknown key "{shown}"; did you mean "{meant}"?')
        else:
            warnings.append(f'unknown key "{shown}" is ignored')
    return tidied


def _apply_environment(raw: dict[str, Any]) -> None:
    for variable, (*sections, key) in ENVIRONMENT.items():
        if variable in os.environ:
            holder = raw.setdefault(sections[0], {}) if sections else raw
            if isinstance(holder, dict):
                holder[key] = os.environ[variable]


def _explain(error: ValidationError) -> str:
    first = error.errors()[0]
    where = tuple(str(part) for part in first["loc"][:3])
    problem = first["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if first["type"] == "model_type":
        problem = "should be an object"
    source = [f" (from {v})" for v, key in ENVIRONMENT.items() if key == where and v in os.environ]
    return f'"{".".join(where)}"{"".join(source)} {problem}' if where else problem


def tidy(raw: dict[str, Any], path: Path) -> tuple[dict[str, Any], list[str]]:
    """A copy with afk's own keys, and warnings about those that mean nothing."""
    warnings: list[str] = []
    try:
        tidied = _tidy(raw, _keys_of(Config) | {"messages": messages.table("en")}, "", warnings)
    except ValueError as error:
        raise ConfigError(f"{path}: {error}") from None
    return tidied, [f"{path}: {warning}" for warning in warnings]


def resolve(raw: dict[str, Any], path: Path) -> tuple[Config, list[str]]:
    raw, warnings = tidy(raw, path)
    _apply_environment(raw)
    try:
        config = Config.model_validate(raw)
    except ValidationError as error:
        raise ConfigError(f"{path}: {_explain(error)}") from None
    for server in (config.imap, config.smtp):
        server.ca_file = server.ca_file and path.parent / server.ca_file
        server.password_file = server.password_file and path.parent / server.password_file
    return config, warnings


def load() -> tuple[Config, list[str]]:
    path = paths.config_file()
    return resolve(read_file(path), path)


class Settings:
    """The config in force. A bad edit is reported, and the last good config stays."""

    def __init__(self) -> None:
        self.config: Config | None = None
        self.problem = ""
        self.warnings: list[str] = []
        self.tuning = Tuning()
        self.text = Messages()
        self._fingerprint: object = None
        self.refresh()

    def refresh(self) -> bool:
        """Reads the config again if it or a file that it names has changed."""
        fingerprint = self._files()
        if fingerprint == self._fingerprint:
            return False
        try:
            config, self.warnings = load()
        except ConfigError as error:
            self.problem = str(error)
        else:
            if self.config:
                config.imap.succeed(self.config.imap)
                config.smtp.succeed(self.config.smtp)
            self.config, self.problem = config, ""
            self.tuning = self.config.tuning
            self.text = Messages(self.config.language, self.config.messages)
        # The config's own entry is from before the read, so an edit meanwhile is not missed.
        self._fingerprint = [fingerprint[0], *self._files()[1:]]
        return True

    def _files(self) -> list[object]:
        servers = (self.config.imap, self.config.smtp) if self.config else ()
        named = [file for s in servers for file in (s.password_file, s.ca_file) if file]
        return [paths.fingerprint(file) for file in (paths.config_file(), *named)]
