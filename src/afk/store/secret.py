"""daemon-secret: the bearer token, and the key that signs routing tokens."""

import secrets

from afk import paths
from afk.store import files


def read() -> str:
    """Empty if the file is missing or damaged."""
    try:
        secret = paths.secret_file().read_text("utf-8-sig").strip()
    except OSError, UnicodeDecodeError:
        return ""
    return secret if secret.isprintable() else ""


def ensure(backup: str) -> str:
    """A damaged file is restored, so that mail already sent stays answerable.

    A deleted one is not: that is how a user revokes every token.
    """
    if secret := read():
        return secret
    path = paths.secret_file()
    if path.exists():
        files.set_aside(path)
        secret = backup
    secret = secret or secrets.token_hex(32)
    files.write(path, f"{secret}\n".encode())
    return secret
