"""afk setup: from an address to a reply that works."""

from afk.cli.setup.steps import setup

__all__ = ["setup"]
