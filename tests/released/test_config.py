import json
from pathlib import Path

from afk.sandbox.imap import PASSWORD, USER
from tests.support.tls import certificate

TUNING = [
    *("claimTtlMs", "reconnectBaseMs", "reconnectMaxMs", "idleRenewMs", "autoIdleDelayMs"),
    *("backoffInitialMs", "backoffMaxMs", "pauseNotifyCooldownMs", "pollMs", "answerTimeoutMs"),
    *("clientGraceMs", "waitNotifyMs", "retryNotifyMs"),
]


def english(package):
    return json.loads((Path(package) / "locales/en.json").read_bytes())


def keys(messages):
    return {f"{group}.{name}" for group, strings in messages.items() for name in strings}


def test_every_released_key_and_message_is_still_known(released, home):
    (password_file := home.root / "password").touch(0o600)
    password_file.write_text(PASSWORD)
    login = {
        "password": PASSWORD,
        "passwordFile": str(password_file),
        "passwordCommand": f"echo {PASSWORD}",
        "tokenCommand": ["echo", "token"],
        "caFile": certificate(home.root)[1],
    }
    home.configure(
        **login,
        imap=login,  # on top of the home's host, port, secure and user
        smtp=login,
        email=USER,
        recipient="phone@example.org",
        allowList=["phone@example.org"],
        tokenOnly=["phone@example.org"],
        folder="INBOX",
        language="zh-CN",
        keepAwake=False,
        tuning=dict.fromkeys(TUNING, 5000),
        messages=english(released.package),
    )
    home.start(watching=False)
    status = home.status()
    assert (status["config"]["problem"], status["config"]["warnings"]) == ("", [])
    assert status["outbox"]["recipient"] == "phone@example.org"
    assert keys(english(released.package)) - keys(english(status["daemon"]["package"])) == set()
