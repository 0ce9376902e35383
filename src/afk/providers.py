"""What afk knows about mail providers: hosts, logins and how they stamp incoming mail."""

from typing import NamedTuple


class Provider(NamedTuple):
    name: str
    domains: tuple[str, ...]
    imap_host: str
    smtp_host: str
    password_help: str
    imap_port: int = 993
    smtp_port: int = 465
    # Matches the id that opens the provider's own Authentication-Results headers.
    stamp_id: str | None = None
    stamps_per_mail: int = 1
    stamps_each_signature: bool = False
    folds_mid_word: bool = False
    imap_user_is_local_part: bool = False
    needs_oauth: bool = False
    needs_ca_file: bool = False


def _netease(domain: str) -> Provider:
    return Provider(
        domain,
        (domain,),
        f"imap.{domain}",
        f"smtp.{domain}",
        f"At mail.{domain}, open Settings > POP3/SMTP/IMAP, switch IMAP/SMTP on "
        "and copy the authorisation code (授权码).",
        stamp_id=r"[a-z-]*mx[a-z0-9-]*",
        folds_mid_word=True,
    )


def _zoho(ending: str) -> Provider:
    return Provider(
        "Zoho",
        (f"zoho.{ending}", f"zohomail.{ending}"),
        f"imap.zoho.{ending}",
        f"smtp.zoho.{ending}",
        "Switch IMAP on in Zoho Mail's settings (new free plans lack it), then make an app "
        f"password at accounts.zoho.{ending} > Security.",
        stamp_id=r"mx\.zoho(mail)?\.[a-z.]+",
    )


QQ = Provider(
    "QQ Mail",
    ("qq.com", "foxmail.com", "vip.qq.com"),
    "imap.qq.com",
    "smtp.qq.com",
    "At mail.qq.com, open Settings > Account, switch IMAP/SMTP on and copy the authorisation "
    "code (授权码). The account must be 14 days old.",
    stamp_id=r"mx\.qq\.com",
)

PROVIDERS = (
    QQ,
    _netease("163.com"),
    _netease("126.com"),
    _zoho("com"),
    _zoho("eu"),
    Provider(
        "Gmail",
        ("gmail.com", "googlemail.com"),
        "imap.gmail.com",
        "smtp.gmail.com",
        "Make an app password at https://myaccount.google.com/apppasswords "
        "(it needs 2-Step Verification).",
        stamp_id=r"mx\.google\.com",
    ),
    Provider(
        "Microsoft",
        ("outlook.com", "hotmail.com", "live.com", "msn.com"),
        "outlook.office365.com",
        "smtp.office365.com",
        "Microsoft takes no password, only OAuth2. afk needs a command that prints an access "
        "token, such as oama or mutt_oauth2.py.",
        smtp_port=587,
        stamp_id=r"(mx\.microsoft\.com)?",
        needs_oauth=True,
    ),
    Provider(
        "iCloud",
        ("icloud.com", "me.com", "mac.com"),
        "imap.mail.me.com",
        "smtp.mail.me.com",
        "Make an app-specific password at https://account.apple.com > Sign-In and Security.",
        smtp_port=587,
        stamp_id=r"[a-z-]+\.icloud\.com",
        stamps_per_mail=4,
        stamps_each_signature=True,
        imap_user_is_local_part=True,
    ),
    Provider(
        "Fastmail",
        ("fastmail.com", "fastmail.fm"),
        "imap.fastmail.com",
        "smtp.fastmail.com",
        "Make an app password under Settings > Privacy & Security (the Basic plan has no IMAP).",
        stamp_id=r"[a-z0-9-]*mx[a-z0-9-]*\.messagingengine\.com",
        stamps_per_mail=4,
    ),
    Provider(
        "Yahoo",
        ("yahoo.com", "ymail.com", "rocketmail.com"),
        "imap.mail.yahoo.com",
        "smtp.mail.yahoo.com",
        "Make an app password at https://login.yahoo.com/account/security.",
        stamp_id=r"[a-z0-9.-]+\.yahoo\.com",
    ),
    Provider(
        "Proton Bridge",
        ("proton.me", "protonmail.com", "protonmail.ch", "pm.me"),
        "127.0.0.1",
        "127.0.0.1",
        "Run Proton Mail Bridge and copy the password that it shows. Export its TLS "
        "certificate too (Settings > Advanced settings).",
        imap_port=1143,
        smtp_port=1025,
        stamp_id=r"[a-z0-9]+\.protonmail\.ch",
        stamps_per_mail=4,
        needs_ca_file=True,
    ),
    Provider(
        "Aliyun",
        ("aliyun.com",),
        "imap.aliyun.com",
        "smtp.aliyun.com",
        "Use the mailbox's password, or its third-party client password if you set one.",
    ),
)


SAME_DOMAIN = {"googlemail.com": "gmail.com", "me.com": "icloud.com", "mac.com": "icloud.com"}


def mailbox_of(address: str) -> str:
    """The same for all of a provider's own spellings of one mailbox."""
    name, _, domain = address.lower().rpartition("@")
    domain = SAME_DOMAIN.get(domain, domain)
    return f"{name.replace('.', '') if domain == 'gmail.com' else name}@{domain}"


def is_among(address: str, listed: list[str]) -> bool:
    return mailbox_of(address) in map(mailbox_of, listed)


def by_address(address: str) -> Provider | None:
    domain = address.rpartition("@")[2].lower()
    return next((provider for provider in PROVIDERS if domain in provider.domains), None)


def of_mailbox(host: str, address: str) -> Provider | None:
    """The host tells best, since a custom domain can be anywhere. Loopback tells nothing."""
    # Zoho's paid plans use imappro.zoho.*.
    host = host.lower().replace("imappro.", "imap.")
    hosted = (p for p in PROVIDERS if p.imap_host == host and not p.needs_ca_file)
    return next(hosted, None) or by_address(address)
