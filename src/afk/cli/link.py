"""The command line's way to the daemon. Kept to quick imports."""

import hmac
import json
import os
import time
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlsplit
lazy import subprocess

from afk import endpoint, paths
from afk.errors import AfkError
from afk.store import secret

START_S = 15
TIMEOUT_S = 30

# The daemon outlives the shell that started it, so it gets no API keys: only what finds its
# files, a keychain and the desktop's power service.
INHERITED = ("AFK_", "XDG_", "LC_", "SSL_CERT_", "DBUS_", "PASSWORD_STORE_")
INHERITED_NAMES = {
    *("PATH", "HOME", "USER", "LOGNAME", "LANG", "TZ", "TMPDIR", "TMP", "TEMP"),
    *("OPENCODE_CONFIG_DIR", "DISPLAY", "WAYLAND_DISPLAY", "GNUPGHOME", "SSH_AUTH_SOCK"),
}
PATH_NAMES = {*paths.STATE_FILES, "AFK_CONFIG", "OPENCODE_CONFIG_DIR"}


class NotRunning(AfkError):
    pass


class Stranger(AfkError):
    def __init__(self) -> None:
        super().__init__(
            f"another program holds {endpoint.url()} (the original afk's daemon, perhaps); "
            "stop it, or set AFK_DAEMON_PORT to a free port for both afk and opencode"
        )


def _exchange(link: HTTPConnection, method: str, path: str, body: Any, key: str = "") -> Any:
    headers = {"Authorization": f"Bearer {key}".encode()} if key else {}
    link.request(method, path, None if body is None else json.dumps(body).encode(), headers)
    return json.loads(link.getresponse().read())


def _verify(link: HTTPConnection) -> str:
    """The secret, once the other end has shown that it knows it."""
    challenge = os.urandom(16).hex()
    try:
        link.connect()
        link.auto_open = 0  # the secret must go over the very connection that was checked
        proof = str(_exchange(link, "GET", f"/health?challenge={challenge}", None)["proof"])
    except ConnectionError:
        raise NotRunning("the daemon is not running") from None
    except OSError, HTTPException, ValueError, KeyError, TypeError:
        raise Stranger from None
    key = secret.read()
    if not (key and hmac.compare_digest(proof.encode(), endpoint.proof(key, challenge).encode())):
        raise Stranger
    return key


def call(method: str, path: str, body: Any = None) -> dict[str, Any]:
    url = urlsplit(endpoint.url())
    link = HTTPConnection(url.hostname or "127.0.0.1", url.port, timeout=5)
    try:
        key = _verify(link)
        link.sock.settimeout(TIMEOUT_S)
        answer: dict[str, Any] = _exchange(link, method, path, body, key)
    except (OSError, HTTPException, ValueError, AttributeError) as error:
        raise AfkError(f"the daemon did not answer ({error}); see `afk logs`") from None
    finally:
        link.close()
    if not answer.pop("ok", False):
        raise AfkError(f"the daemon says: {answer.get('error')}")
    return answer


def is_running() -> bool:
    try:
        return bool(call("GET", "/mode"))
    except NotRunning:
        return False


def detach() -> None:
    env = {
        name: os.path.abspath(value) if value and name in PATH_NAMES else value  # noqa: PTH100
        for name, value in os.environ.items()
        if name in INHERITED_NAMES or name.startswith(INHERITED)
    }
    null = subprocess.DEVNULL
    subprocess.Popen(
        endpoint.DAEMON,
        env=env,
        cwd="/",
        stdin=null,
        stdout=null,
        stderr=null,
        start_new_session=True,
    )


def _wait_until_running(wanted: bool, complaint: str) -> None:
    deadline = time.monotonic() + START_S
    while is_running() != wanted:
        if time.monotonic() > deadline:
            raise AfkError(f"{complaint}; see `afk logs`")
        time.sleep(0.02)


def start() -> None:
    if not is_running():
        detach()
        _wait_until_running(True, "the daemon did not start")


def stop() -> bool:
    """False if it was not running."""
    try:
        call("POST", "/stop")
    except NotRunning:
        return False
    _wait_until_running(False, "the daemon did not stop")
    return True
