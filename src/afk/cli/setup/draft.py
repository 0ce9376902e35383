"""The config as it is being set up. The file in force is not touched until both logins work."""

import re
from pathlib import Path
from typing import Any

from afk import config, paths, providers
from afk.config.model import Config, address
from afk.errors import AfkError, ConfigError
from afk.store import files

SERVERS = ("imap", "smtp")
SECRETS = ("password", "passwordFile", "passwordCommand", "tokenCommand")


def _kept_file() -> Path:
    return paths.state_dir() / "setup-draft.json"


def checked_address(text: str) -> str:
    try:
        if bare := address(text):
            return bare
    except ValueError:
        pass
    raise AfkError(f"{text!r} is not an email address")


class Draft:
    def __init__(self) -> None:
        self.keys: dict[str, Any] = {}
        self._saved = False
        existing = [file for file in (_kept_file(), paths.config_file()) if file.exists()]
        if newest := max(existing, key=lambda file: file.stat().st_mtime_ns, default=None):
            try:
                self.keys = config.tidy(config.read_file(newest), newest)[0]
                print(
                    "Going on from your last try."
                    if newest == _kept_file()
                    else f"Editing {newest}."
                )
            except ConfigError as error:
                print(f"Starting afresh, as {error}")

    def server(self, name: str) -> dict[str, Any]:
        if not isinstance(self.keys.get(name), dict):
            self.keys[name] = {}
        section: dict[str, Any] = self.keys[name]
        return section

    @property
    def email(self) -> str:
        return str(self.keys.get("email") or self.server("smtp").get("user") or "")

    @property
    def recipient(self) -> str:
        return str(self.keys.get("recipient") or self.email)

    @property
    def provider(self) -> providers.Provider | None:
        return providers.of_mailbox(str(self.server("imap").get("host", "")), self.email)

    def has(self, *names: str) -> bool:
        holders = (self.keys, *map(self.server, SERVERS))
        return any(holder.get(name) for holder in holders for name in names)

    def set_email(self, text: str) -> None:
        email, old = checked_address(text), self.email
        if old and old.lower() != email.lower():
            self._forget(*SECRETS)  # one account's password must not go to another's server
            for name in SERVERS:
                self.server(name).pop("user", None)
            if old.rpartition("@")[2].lower() != email.rpartition("@")[2].lower():
                self._forget("host", "port", "secure", "caFile")
        self.keys["email"] = email

    def set_recipient(self, text: str) -> None:
        recipient = checked_address(text)
        self.keys.pop("recipient", None)
        if recipient.lower() != self.email.lower():
            self.keys["recipient"] = recipient
        if self.keys.get("allowList"):
            self.add_to("allowList", recipient)

    def set_user(self, user: str) -> None:
        for name in SERVERS:
            self.server(name)["user"] = user

    def allow(self, text: str) -> None:
        # A list replaces the default owners, so it must name them too.
        for one in (*self.resolve().allow_list, checked_address(text)):
            self.add_to("allowList", one)

    def add_to(self, key: str, one: str) -> None:
        listed = self.keys.get(key) or []
        listed = listed.split(",") if isinstance(listed, str) else listed
        self.keys[key] = list(dict.fromkeys([*listed, one.lower()]))

    def set_server(self, name: str, place: str) -> None:
        """From HOST or HOST:PORT."""
        found = re.fullmatch(r"\[?([\w.-]+|(?<=\[)[\w:]+)\]?(?::(\d+))?", place.strip())
        if not found:
            raise AfkError(f"{place!r} is not HOST or HOST:PORT")
        server = self.server(name)
        where = {"host": found[1]} | ({"port": int(found[2])} if found[2] else {})
        if where != {key: server[key] for key in ("host", "port") if key in server}:
            self.keys[name] = {
                k: v for k, v in server.items() if k not in ("port", "secure")
            } | where

    def set_provider(self, provider: providers.Provider) -> None:
        self.set_server("imap", f"{provider.imap_host}:{provider.imap_port}")
        self.set_server("smtp", f"{provider.smtp_host}:{provider.smtp_port}")

    def set_secret(self, key: str, value: str) -> None:
        self._forget(*SECRETS)
        self.keys[key] = value

    def _forget(self, *names: str) -> None:
        for holder in (self.keys, *map(self.server, SERVERS)):
            for name in names:
                holder.pop(name, None)

    def resolve(self) -> Config:
        return config.resolve(self.keys, paths.config_file())[0]

    def keep(self) -> None:
        """For the next run, after a failure."""
        files.make_private_dir(paths.state_dir())
        files.write_json(_kept_file(), self.keys)

    def save(self) -> None:
        """Passwords go in the state folder: agents read the config folder, and people commit it."""
        files.make_private_dir(paths.state_dir())
        holders = {"": self.keys} | {f".{name}": self.server(name) for name in SERVERS}
        for suffix, holder in holders.items():
            if password := holder.pop("password", None):
                file = paths.password_file().with_suffix(suffix)
                files.write(file, f"{password}\n".encode())
                holder["passwordFile"] = re.sub(f"^{re.escape(str(Path.home()))}/", "~/", str(file))
        path, keys = paths.config_file(), {k: v for k, v in self.keys.items() if v != {}}
        if path.exists() and not self._saved:
            files.write(backup := paths.state_dir() / "afk.json.before-setup", path.read_bytes())
            print(f"The old config, with any comments, is kept as {backup}")
        files.write_json(path, keys)
        self._saved = True
        _kept_file().unlink(missing_ok=True)
