"""Fills a draft, from flags or from the keyboard."""

import getpass
import sys
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

from afk import providers
from afk.cli.setup.draft import SECRETS, SERVERS, Draft
from afk.config.model import checked_file
from afk.errors import AfkError

HOSTS_OF_DOMAINS = {p.name.split()[0].lower(): p for p in reversed(providers.PROVIDERS)}
TWO_ADDRESSES = """\
afk works best with a spare mailbox of its own, which writes to your usual address.
One address for both works too, but many phones stay silent for mail from yourself."""
ABOUT_MICROSOFT = """\
Microsoft takes no password, and often lets no program send mail, even with a token.
What works: a mailbox at another provider for afk, with mail going to {email}."""
YES, NO = ("y", "yes", "是", "是的"), ("n", "no", "否", "不")


def _typed(prompt: str, hidden: bool = False) -> str:
    try:
        return (getpass.getpass if hidden and sys.stdin.isatty() else input)(prompt).strip()
    except EOFError:
        raise AfkError("no more input; `afk setup --help` lists the flags that need none") from None


def ask(question: str, default: str, use: Callable[[str], object]) -> None:
    while True:
        typed = _typed(f"{question} [{default}]: " if default else f"{question}: ")
        try:
            use(typed or default)
            return
        except AfkError as error:
            print(f"  {error}")


def confirm(question: str, default: bool) -> bool:
    while typed := _typed(f"{question} [{'Y/n' if default else 'y/N'}] ").lower():
        if typed in YES + NO:
            return typed in YES
        print("  Answer y or n.")
    return default


def _set_provider(draft: Draft, name: str) -> None:
    if name.lower() in HOSTS_OF_DOMAINS:
        draft.set_provider(HOSTS_OF_DOMAINS[name.lower()])
    elif name.lower() != "other":
        raise AfkError(f"{name!r} is none of: {', '.join(sorted(HOSTS_OF_DOMAINS))}, other")


def _set_ca_file(draft: Draft, name: str) -> None:
    if name:
        try:
            file = checked_file(Path(name)).absolute()
        except ValueError as error:
            raise AfkError(f"{name!r} {error}") from None
        if not file.is_file():
            raise AfkError(f"there is no file {file}")
        draft.keys["caFile"] = str(file)


def _ask_for_servers(draft: Draft) -> None:
    known, domain = draft.provider, draft.email.rpartition("@")[2]
    for name, usual_port in zip(SERVERS, (993, 465), strict=True):
        server = draft.server(name)
        host = server.get("host") or getattr(known, f"{name}_host", f"{name}.{domain}")
        port = server.get("port") or getattr(known, f"{name}_port", usual_port)
        ask(f"{name.upper()} server", f"{host}:{port}", partial(draft.set_server, name))


def _ask_for_login_name(draft: Draft) -> None:
    if draft.provider and draft.provider.name == "iCloud":
        print("iCloud wants your own @icloud.com address here, not the custom domain's.")
    current = str(draft.server("imap").get("user") or draft.email)
    ask("Login name", current, lambda user: draft.set_user(user) if user != current else None)


def _is_microsoft(draft: Draft) -> bool:
    return bool(draft.provider and draft.provider.name == "Microsoft")


def _ask_for_mailbox(draft: Draft, default: str) -> None:
    ask("Address of the mailbox for afk", default, draft.set_email)
    if not (draft.provider or draft.has("host")):
        print(f"Who hosts that mailbox? {', '.join(sorted(HOSTS_OF_DOMAINS))}, or other.")
        ask("Provider", "other", partial(_set_provider, draft))
    if _is_microsoft(draft):
        print(ABOUT_MICROSOFT.format(email=draft.email))
        if confirm("Use another mailbox for afk?", not draft.has("tokenCommand")):
            usual = draft.recipient
            _ask_for_mailbox(draft, "")
            draft.set_recipient(usual)


def _ask_for_secret(draft: Draft, explain: bool) -> None:
    provider, can_keep = draft.provider, draft.has(*SECRETS)
    if provider and explain:
        print(provider.password_help)
    oauth = bool(provider and provider.needs_oauth)
    prompt = "Command that prints the token" if oauth else "Password (hidden)"
    prompt += " [keep]: " if can_keep else ": "
    while not ((typed := _typed(prompt, hidden=not oauth)) or can_keep):
        pass
    if typed:
        draft.set_secret("tokenCommand" if oauth else "password", typed)


def from_keyboard(draft: Draft, servers_failed: bool, again: bool = False) -> None:
    explained = draft.provider if again else None
    if not again:
        print(TWO_ADDRESSES)
    _ask_for_mailbox(draft, draft.email)
    if servers_failed or not draft.provider:
        _ask_for_servers(draft)
    if not providers.by_address(draft.email):  # only at a domain of one's own can it differ
        _ask_for_login_name(draft)
    _ask_for_secret(draft, explain=draft.provider != explained)
    if servers_failed or (draft.provider and draft.provider.needs_ca_file):
        question = "Certificate file, if the server has its own"
        ask(question, str(draft.keys.get("caFile", "")), partial(_set_ca_file, draft))
    ask("Send afk's mail to", draft.recipient, draft.set_recipient)


def from_flags(draft: Draft, flags: Namespace) -> None:
    setters: dict[str, Callable[[str], object]] = {
        "email": draft.set_email,
        "provider": partial(_set_provider, draft),
        "imap": partial(draft.set_server, "imap"),
        "smtp": partial(draft.set_server, "smtp"),
        "user": draft.set_user,
        "recipient": draft.set_recipient,
        "password_command": partial(draft.set_secret, "passwordCommand"),
        "token_command": partial(draft.set_secret, "tokenCommand"),
        "ca_file": partial(_set_ca_file, draft),
        "language": lambda language: draft.keys.update(language=language),
    }
    for flag, use in setters.items():
        if value := getattr(flags, flag):
            use(value)
    if flags.password_stdin:
        draft.set_secret("password", _typed("", hidden=True))
    if _is_microsoft(draft):
        print(ABOUT_MICROSOFT.format(email=draft.email))
    if flags.allow:
        draft.allow(flags.allow)
