"""Which files a mail may show by name only."""

import re
from contextlib import suppress
from pathlib import Path

from afk import paths
from afk.config import Config
from afk.store import secret

_SECRET_NAME = re.compile(
    r"\.env.*|.*\.(env|pem|key|p8|p12|pfx|ppk|jks|keystore)|id_(rsa|dsa|ecdsa|ed25519)(?!.*\.pub).*"
    r"|afk\.json.*|daemon-secret|\.(netrc|npmrc|pypirc|pgpass|git-credentials)",
    re.IGNORECASE,
)
_PRIVATE_KEY = re.compile(r"-----(BEGIN|END) [A-Z0-9 ]{0,30}PRIVATE KEY|PuTTY-User-Key-File-\d")
_SHORTEST_TELLING_PASSWORD = 8


def own_secrets(config: Config | None) -> list[str]:
    values = [secret.read()]
    for server in (config.imap, config.smtp) if config else ():
        values += server.used_secrets.values
        if server.password:
            values.append(server.password.get_secret_value())
        if server.password_file:
            with suppress(OSError, ValueError):
                values += server.password_file.read_text("utf-8-sig").strip().splitlines()[:1]
    return [value for value in values if len(value) >= _SHORTEST_TELLING_PASSWORD]


class Privacy:
    def __init__(self, directory: str, config: Config | None) -> None:
        self._directory = Path(directory)
        servers = (config.imap, config.smtp) if config else ()
        own = [paths.config_file(), paths.secret_file(), *(s.password_file for s in servers)]
        self._own_files = {file.resolve() for file in own if file}
        self._state_dir = paths.state_dir().resolve()
        self._values = own_secrets(config)

    def hides_file(self, name: str) -> bool:
        """By its name, or by how it starts: a diff of a key may show only its middle."""
        path = self._directory / name
        if _SECRET_NAME.fullmatch(path.name):
            return True
        with suppress(OSError, ValueError):
            real = path.resolve()
            if real in self._own_files or real.is_relative_to(self._state_dir):
                return True
            if _SECRET_NAME.fullmatch(real.name):
                return True
            if real.is_file():
                with real.open(encoding="latin-1") as file:
                    return bool(_PRIVATE_KEY.search(file.read(4096)))
        return False

    def hides_text(self, text: str) -> bool:
        return bool(_PRIVATE_KEY.search(text)) or any(value in text for value in self._values)
