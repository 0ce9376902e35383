"""afk.json: what it may hold (model), and how it is read (loading)."""

from afk.config.loading import Settings, load, read_file, resolve, tidy
from afk.config.model import Config, Server, Tuning

__all__ = ["Config", "Server", "Settings", "Tuning", "load", "read_file", "resolve", "tidy"]
