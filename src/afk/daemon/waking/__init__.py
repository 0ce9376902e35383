"""Starts a closed opencode for a reply, and ends it again. docs/waking.md describes it."""
