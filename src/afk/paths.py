"""Where afk's files are. The folders are opencode's, which follow XDG on macOS too."""

import os
from pathlib import Path

from platformdirs.unix import Unix

PACKAGE = Path(__file__).parent

STATE_FILES = {
    "AFK_DAEMON_SECRET": "daemon-secret",
    "AFK_MODE": "mode.json",
    "AFK_LAST_UID": "last-uid.json",
    "AFK_JOURNAL": "journal.json",
    "AFK_PENDING": "pending.json",
}


def _from_env(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(value).absolute() if value else None


def opencode_config_dir() -> Path:
    return _from_env("OPENCODE_CONFIG_DIR") or Unix("opencode").user_config_path


def config_file() -> Path:
    if chosen := _from_env("AFK_CONFIG"):
        return chosen
    usual = opencode_config_dir() / "afk.json"
    # The original ignores XDG_CONFIG_HOME, so its users' file may be here instead.
    originals = (_from_env("OPENCODE_CONFIG_DIR") or Path.home() / ".config/opencode") / "afk.json"
    return originals if originals.exists() and not usual.exists() else usual


def plugin_file() -> Path:
    return opencode_config_dir() / "plugins/afk.js"


def state_dir() -> Path:
    return Unix("opencode").user_state_path / "afk"


def _state_file(variable: str) -> Path:
    return _from_env(variable) or state_dir() / STATE_FILES[variable]


def _companion(variable: str, name: str) -> Path:
    """Follows an overridden file, so that two daemons with their own files share nothing."""
    moved = _from_env(variable)
    return moved.with_name(f"{moved.stem}.{name}") if moved else state_dir() / name


def secret_file() -> Path:
    return _state_file("AFK_DAEMON_SECRET")


def mode_file() -> Path:
    return _state_file("AFK_MODE")


def cursor_file() -> Path:
    return _state_file("AFK_LAST_UID")


def journal_file() -> Path:
    return _state_file("AFK_JOURNAL")


def pending_file() -> Path:
    return _state_file("AFK_PENDING")


def baseline_file() -> Path:
    return _companion("AFK_LAST_UID", "baseline.json")


def ledger_file() -> Path:
    return _companion("AFK_PENDING", "ledger.db")


def attachments_dir() -> Path:
    return state_dir() / "attachments"


def enclosures_dir() -> Path:
    return state_dir() / "enclosures"


def log_file() -> Path:
    return state_dir() / "afk.log"


def password_file() -> Path:
    return state_dir() / "password"


def stop_marker() -> Path:
    return state_dir() / "stopped"


def fingerprint(path: Path) -> object:
    """Differs once the file has been written, replaced or removed."""
    try:
        stat = path.stat()
    except OSError:
        return path
    return path, stat.st_ino, stat.st_mtime_ns, stat.st_size
