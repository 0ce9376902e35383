"""afk: opencode emails you when it needs you, and your reply wakes the session."""

__version__ = "0.2.0"
