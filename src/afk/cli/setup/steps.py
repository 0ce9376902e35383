"""Log in, save, install, and one real round trip."""

import shlex
from argparse import Namespace
from functools import partial

from afk import paths
from afk.cli import install, logins, round_trip
from afk.cli.setup import interview
from afk.cli.setup.draft import SERVERS, Draft, checked_address
from afk.errors import AfkError, ConfigError
from afk.mail.errors import LoginRefused

NO_BEARING_ON_PROMPTS = {"command", "module", "no_test", "wait"}


def _failures(draft: Draft) -> list[AfkError]:
    """Tries both servers, and says what went wrong."""
    try:
        config = draft.resolve()
    except ConfigError as wrong:
        print(wrong)
        return [wrong]
    print(f"Logging in to {config.imap} and {config.smtp} ...", flush=True)
    for name in SERVERS:
        server = getattr(config, name)
        if (secure := logins.opens_with_tls(server)) not in (None, server.secure):
            # False is as safe: beyond this machine, STARTTLS is then required.
            server.secure = draft.server(name)["secure"] = secure
    found = logins.attempt(config)
    errors = {name: error for name in SERVERS if (error := getattr(found, name))}
    for name, error in errors.items():
        print(f"{name.upper()} failed: {error}")
    for fix in dict.fromkeys(logins.fix(error, config) for error in errors.values()):
        print(f"  Fix: {fix}")
    if not (errors or found.can_idle):
        print(f"That server {logins.polling(config)}.")
    return list(errors.values())


def _log_in(draft: Draft, flags: Namespace, prompts: bool) -> None:
    try:
        if not prompts:
            interview.from_flags(draft, flags)
            if _failures(draft):
                raise AfkError(
                    "nothing was changed. What you gave is kept for the next `afk setup`"
                )
            return
        interview.from_keyboard(draft, servers_failed=False)
        while failures := _failures(draft):
            print("Let's try again. Enter keeps an answer; Ctrl-C leaves, and keeps them all.")
            servers_failed = not all(isinstance(f, LoginRefused) for f in failures)
            interview.from_keyboard(draft, servers_failed, again=True)
    except BaseException:
        if draft.email:
            draft.keep()
        raise


def _offer_to_allow(draft: Draft, prompts: bool, sender: str) -> bool:
    try:
        sender = checked_address(sender)
    except AfkError:
        return False
    if not prompts:
        print(f"If that address is yours, add --allow {shlex.quote(sender)}.", flush=True)
        return False
    print("Say yes only if that address is yours: its replies could run commands here.")
    if not interview.confirm(f"Allow replies from {sender}?", False):
        return False
    draft.allow(sender)
    draft.save()
    print(f"{sender} is allowed. Please answer one more test mail from there.")
    return True


def _test(draft: Draft, flags: Namespace, prompts: bool) -> bool:
    offer = partial(_offer_to_allow, draft, prompts)
    try:
        answer = round_trip.run(draft.resolve().recipient, flags.wait, offer)
    except round_trip.SenderAllowed:
        return _test(draft, flags, prompts)
    except round_trip.Undelivered as error:
        print(f"Failed: {error}\nFix: {round_trip.UNDELIVERED_FIX}")
        return False
    if not answer:
        print(
            "No reply came. Look in the spam folders at both ends; `afk status` shows refused mail."
        )
    elif not answer.doubt:
        print(f"Your reply from {answer.sender} passed every check.")
    else:
        print(f"Your reply arrived, but one like it would be held: {answer.doubt}.")
        print(
            "You would have to confirm each reply by a second mail. Or afk can accept that address"
        )
        print("on its token alone, and then whoever sees one of afk's mails could forge a reply.")
        question = f"Accept {answer.sender} on its token alone?"
        if flags.token_only or (prompts and interview.confirm(question, False)):
            draft.add_to("tokenOnly", answer.sender)
            draft.save()
            print(f"{answer.sender} is accepted on its token alone.")
        elif not prompts:
            print("To do that, add --token-only.")
    if prompts and not interview.confirm("Did your phone ring for the test mail?", bool(answer)):
        print("Many mail apps stay silent for mail from yourself. A second address avoids that.")
        if interview.confirm("Send afk's mail to another address?", True):
            interview.ask("Send afk's mail to", "", draft.set_recipient)
            draft.save()
            return _test(draft, flags, prompts)
    return answer is not None


def setup(flags: Namespace) -> int:
    prompts = not any(
        value for name, value in vars(flags).items() if name not in NO_BEARING_ON_PROMPTS
    )
    draft = Draft()
    _log_in(draft, flags, prompts)
    draft.save()
    print(f"Both logins work. Wrote {paths.config_file()}")
    install.put_in_place()
    if not (flags.no_test or _test(draft, flags, prompts)):
        print("The config is saved. `afk doctor --send-test` tries again.")
        return 1
    print("Done. Restart opencode, and type /afk when you leave.")
    return 0
