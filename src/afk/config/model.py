"""The config's keys, and the defaults that follow from the address."""

import ipaddress
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    SecretStr,
    model_validator,
)
from pydantic.alias_generators import to_camel

from afk import providers
from afk.clock import DAY

CLEAR_TEXT_PORTS = {25, 143, 587, 1025, 1143}
LONGEST_PATH, LONGEST_NAME = 1023, 255  # in bytes, on macOS; Linux allows no less
SECRETS_KEPT = 20  # a command may give a new token at each login
ADDRESS = re.compile(r"""[^\s@<>,;"\\]+@[^\s@<>,;"\\]+""")


def address(text: str) -> str:
    """Also takes `Name <address>`, as copied from a mail app."""
    bare = text.strip().removesuffix(">").rpartition("<")[2].strip()
    if bare and not (ADDRESS.fullmatch(bare) and bare.isprintable()):
        raise ValueError("is not one email address")
    return bare


def _one_line(text: str) -> str:
    if re.search(r"[\0\r\n]", text):
        raise ValueError("must be one line")
    return text


def checked_file(path: Path) -> Path:
    name = os.fsencode(_one_line(str(path)))
    if len(name) > LONGEST_PATH or any(len(part) > LONGEST_NAME for part in name.split(b"/")):
        raise ValueError("is too long for a file's name")
    try:
        return path.expanduser()
    except RuntimeError:
        raise ValueError('names the home of no known user; yours is written "~/"') from None


def _command(command: str | list[str] | None) -> str | list[str] | None:
    if "\0" in "".join(command or ""):
        raise ValueError("must not hold a NUL character")
    return command


def _host(host: str) -> str:
    try:
        host.encode("idna")  # as the resolver will
    except UnicodeError:
        raise ValueError("is not a host name") from None
    return host


def _listed(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else value


def _off(value: Any) -> Any:
    if value is True:
        raise ValueError("should be a number of minutes")
    return 0 if value is False else value


def _language(value: Any) -> Any:
    spelt = str(value).strip().lower().replace("_", "-")
    return "zh-CN" if spelt in ("zh", "zh-cn", "zh-hans") else spelt.partition("-")[0]


Line = Annotated[str, AfterValidator(_one_line)]
# An empty one must not fall back to QQ.
Host = Annotated[Line, Field(min_length=1), AfterValidator(_host)]
Address = Annotated[str, AfterValidator(address)]
Addresses = Annotated[
    list[Address],
    BeforeValidator(_listed),
    AfterValidator(lambda addresses: [one.lower() for one in addresses if one]),
]
File = Annotated[Path, AfterValidator(checked_file)]
Command = Annotated[str | list[str] | None, AfterValidator(_command)]
Wait = Annotated[int, Field(ge=0, le=365 * DAY)]
Period = Annotated[int, Field(ge=1, le=365 * DAY)]


@dataclass
class UsedSecrets:
    """What afk has logged in with, to keep it out of mail. It makes no two configs differ."""

    values: tuple[str, ...] = field(default=(), compare=False, repr=False)

    def add(self, secret: str) -> None:
        others = (value for value in self.values if value != secret)
        self.values = (secret, *others)[:SECRETS_KEPT]


class Section(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        str_strip_whitespace=True,
        coerce_numbers_to_str=True,
        hide_input_in_errors=True,
    )


class Login(Section):
    """Keys that stand at the top for both servers, or inside one of them."""

    password: SecretStr | None = None
    password_file: File | None = None
    password_command: Command = None
    token_command: Command = None
    ca_file: File | None = None

    @property
    def has_secret(self) -> bool:
        return any((self.password, self.password_file, self.password_command, self.token_command))


class Server(Login):
    host: Host = ""
    port: Annotated[int, Field(ge=1, le=65535)] = 0
    secure: bool | None = None
    user: Line = ""
    _used: UsedSecrets = PrivateAttr(default_factory=UsedSecrets)

    @property
    def used_secrets(self) -> UsedSecrets:
        return self._used

    def succeed(self, earlier: Server) -> None:
        """Shared, not copied: a login under the earlier config may still be under way."""
        self._used = earlier.used_secrets

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host.lower() == "localhost"

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


class Tuning(Section):
    claim_ttl_ms: Period = 60_000
    reconnect_base_ms: Period = 1000
    reconnect_max_ms: Period = 30_000
    idle_renew_ms: Period = 60_000
    auto_idle_delay_ms: Wait = 1000
    backoff_initial_ms: Period = 1000
    backoff_max_ms: Period = 60_000
    pause_notify_cooldown_ms: Wait = 60_000
    poll_ms: Period = 10_000
    answer_timeout_ms: Period = 10_000
    client_grace_ms: Wait = 10_000
    wait_notify_ms: Wait = 60_000
    retry_notify_ms: Wait = 120_000
    stall_notify_ms: Period = 600_000


class Config(Login):
    email: Address = ""
    imap: Server = Field(default_factory=Server)
    smtp: Server = Field(default_factory=Server)
    recipient: Address = ""
    allow_list: Addresses = []
    token_only: Addresses = []
    folder: Line = "INBOX"
    language: Annotated[Literal["en", "zh-CN"], BeforeValidator(_language)] = "en"
    keep_awake: bool = True
    wake: bool = True
    away_after_minutes: Annotated[float, Field(ge=0, le=525_600), BeforeValidator(_off)] = 0
    tuning: Tuning = Field(default_factory=Tuning)
    messages: dict[str, dict[str, str]] = {}

    @property
    def sender(self) -> str:
        """The From of afk's mail, and so where replies go."""
        return self.email or self._login_address

    @property
    def _login_address(self) -> str:
        return self.smtp.user if ADDRESS.fullmatch(self.smtp.user) else ""

    def allows(self, sender: str) -> bool:
        return providers.is_among(sender, self.allow_list)

    @property
    def provider(self) -> providers.Provider | None:
        return providers.of_mailbox(self.imap.host, self.email or self.imap.user)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not (self.email or self.imap.user):
            raise ValueError('"email" (or "imap.user") is missing')
        self._complete_server("imap", self.imap)
        self._complete_server("smtp", self.smtp)
        if not self.imap.has_secret:
            raise ValueError(f'"{"password" if self.email else "imap.password"}" is missing')
        self.folder = self.folder or "INBOX"
        self.recipient = self.recipient or self.sender
        owners = {one.lower() for one in (self.recipient, self.sender, self._login_address) if one}
        self.allow_list = self.allow_list or sorted(owners)
        if not self.allow_list:
            raise ValueError('"smtp.user" is missing, or is not an email address')
        return self

    def _would_misdirect(self, server: Server) -> bool:
        """Whether the original's default host, QQ's, would get another provider's password."""
        other = self.smtp if server is self.imap else self.imap
        # Loopback tells nothing: it may be a tunnel to QQ.
        is_elsewhere = other.host and not (
            other.is_loopback or other.host.lower().endswith(".qq.com")
        )
        return bool(is_elsewhere) and "@" in server.user and (server.has_secret or self.has_secret)

    def _complete_server(self, name: str, server: Server) -> None:
        known = providers.by_address(self.email or server.user)
        if not (server.host or known) and (self.email or self._would_misdirect(server)):
            raise ValueError(f'"{name}.host" is missing: afk does not know that provider')
        usual = known or providers.QQ
        host, port = getattr(usual, f"{name}_host"), getattr(usual, f"{name}_port")
        server.host = server.host or host
        if server.host.lower() != host:
            usual, port = providers.QQ, getattr(providers.QQ, f"{name}_port")
        server.port = server.port or port
        if server.secure is None:
            server.secure = server.port not in CLEAR_TEXT_PORTS
        local_part = name == "imap" and usual.imap_user_is_local_part
        server.user = server.user or (self.email.partition("@")[0] if local_part else self.email)
        server.ca_file = server.ca_file or self.ca_file
        if not server.has_secret:
            server.password, server.password_file = self.password, self.password_file
            server.password_command = self.password_command
            server.token_command = self.token_command
