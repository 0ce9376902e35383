"""How talking to a mail server fails. The class says whether trying again can help."""

import ssl

from afk.config import Server
from afk.errors import AfkError


class MailError(AfkError):
    """Likely to pass: the link is down, or the server says to come back later."""


class Misconfigured(MailError):
    """Stays until the user changes something."""


class NotTls(Misconfigured):
    """The port speaks clear text first."""


class LoginRefused(Misconfigured):
    """Trying again too soon may lock the account."""


class SmtpSwitchedOff(LoginRefused):
    """Microsoft lets no program send from this mailbox, whatever its password or token."""


class Rejected(MailError):
    """The server will not take, or give, this one mail for now. Others may still go."""


def unreachable(server: Server, error: BaseException) -> MailError:
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLError):
        cause = cause.__cause__
    if isinstance(cause, ssl.SSLCertVerificationError):
        return Misconfigured(
            f"the certificate of {server} is not trusted ({cause.verify_message}); check the "
            'host, or name the certificate of your own server in "caFile"'
        )
    if cause and getattr(cause, "reason", "") == "WRONG_VERSION_NUMBER":
        return NotTls(f'{server} does not open with TLS; check the port and "secure"')
    reason = str(error) or ("no answer" if isinstance(error, TimeoutError) else repr(error))
    return MailError(f"cannot reach {server}: {reason}")


def no_starttls(server: Server) -> Misconfigured:
    return Misconfigured(
        f"{server} offers no STARTTLS, and afk sends no password in clear text; "
        'use its TLS port with "secure": true'
    )


def smtp_switched_off(server: Server, answer: str) -> SmtpSwitchedOff:
    return SmtpSwitchedOff(
        f"Microsoft has switched SMTP off for {server.user}, and no password or token helps; "
        f"afk needs another mailbox to send from ({server} says {answer})"
    )


def login_refused(server: Server, answer: str) -> LoginRefused:
    what = "token" if server.token_command else "password"
    return LoginRefused(f"{server} refused the {what} for {server.user} ({answer})")
