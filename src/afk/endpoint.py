"""Where the daemon listens, and how it proves to a caller that it is the daemon."""

import hmac
import os
import socket
import sys

from afk.errors import ConfigError

DAEMON = [sys.executable, "-P", "-m", "afk", "daemon"]  # -P: not a project's own afk.py


def host() -> str:
    return os.environ.get("AFK_DAEMON_HOST") or "127.0.0.1"


def family() -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in host() else socket.AF_INET


def port() -> int:
    value = os.environ.get("AFK_DAEMON_PORT", "").strip() or "4100"
    if not (value.isdecimal() and 0 < int(value) < 65536):
        raise ConfigError(f"AFK_DAEMON_PORT must be a number from 1 to 65535, not {value!r}")
    return int(value)


def url() -> str:
    return os.environ.get("AFK_DAEMON_URL") or f"http://127.0.0.1:{port()}"


def proof(secret: str, challenge: str) -> str:
    # The prefix keeps /health from signing a routing token for whoever asks.
    message = f"afk-proof:{challenge}".encode(errors="replace")
    return hmac.new(secret.encode(), message, "sha256").hexdigest()
