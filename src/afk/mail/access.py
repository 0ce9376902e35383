"""What it takes to get into a server: the certificates to trust, and the password or token."""

import ssl
from base64 import b64encode
from functools import lru_cache
from pathlib import Path

lazy import truststore  # on macOS it loads system frameworks

from afk import paths
from afk.config import Server
from afk.mail.errors import LoginRefused, Misconfigured
from afk.subprocesses import running

COMMAND_TIMEOUT_S = 60  # a keychain may ask the user first


@lru_cache(maxsize=2)
def _context(ca_file: Path | None, _fingerprint: object) -> ssl.SSLContext:
    if not ca_file:
        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:  # not truststore, which would trust the system's certificates as well
        return ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise Misconfigured(f'"caFile" {ca_file}: {error.strerror}') from None


def tls_context(server: Server) -> ssl.SSLContext:
    return _context(server.ca_file, server.ca_file and paths.fingerprint(server.ca_file))


async def _output_of(key: str, command: str | list[str]) -> bytes:
    arguments = ["/bin/sh", "-c", command] if isinstance(command, str) else command
    try:
        # Neither the command nor what it prints goes in an error: either may hold a secret.
        async with running(*arguments, seconds=COMMAND_TIMEOUT_S) as process:
            output, _ = await process.communicate()
    except TimeoutError:
        raise Misconfigured(f'"{key}" did not finish in {COMMAND_TIMEOUT_S} s') from None
    except OSError as error:
        raise Misconfigured(f'"{key}" cannot be run: {error.strerror}') from None
    if process.returncode:
        raise Misconfigured(f'"{key}" failed with exit status {process.returncode}')
    return output


async def credential(server: Server) -> str:
    """The password, or the OAuth token if `token_command` is set. Empty if there is none."""
    if server.token_command:
        key, output = "tokenCommand", await _output_of("tokenCommand", server.token_command)
    elif server.password:
        key, output = "password", server.password.get_secret_value().encode()
    elif command := server.password_command:
        key, output = "passwordCommand", await _output_of("passwordCommand", command)
    elif server.password_file:
        try:
            key, output = "passwordFile", server.password_file.read_bytes()
        except OSError as error:
            raise Misconfigured(f"{server.password_file}: {error.strerror}") from None
    else:
        return ""
    # Only the first line: `pass` prints notes below the password.
    secret = output.decode("utf-8-sig", "replace").strip().partition("\n")[0].strip()
    secret = secret.replace("\xa0", " ")  # as an app password is copied from a web page
    if not (secret and secret.isprintable()):
        raise LoginRefused(f'"{key}" gives no usable text')
    server.used_secrets.add(secret)
    return secret


def scrub(text: str, server: Server, secret: str) -> str:
    """Some servers echo a command that they refuse, in any form that it was sent in."""
    encoded = (secret, f"\0{server.user}\0{secret}", xoauth2(server.user, secret))
    forms = [b64encode(form.encode()).decode() for form in encoded]
    forms += [secret.replace("\\", "\\\\").replace('"', '\\"'), secret]
    for form in sorted(forms, key=len, reverse=True) if secret else ():
        text = text.replace(form, "***")
    return text


def xoauth2(user: str, token: str) -> str:
    return f"user={user}\1auth=Bearer {token}\1\1"
