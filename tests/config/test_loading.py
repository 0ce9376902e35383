import json
from pathlib import Path

import pytest

from afk import config, paths
from afk.errors import ConfigError
from afk.sandbox.processes import wait_for

LONG = {
    "imap": {"user": "me@qq.com", "password": "code"},
    "smtp": {"user": "me@qq.com", "password": "code"},
}


def load(content):
    path = paths.config_file()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return config.load()[0]


def test_the_originals_defaults():
    loaded = load(LONG)
    assert (str(loaded.imap), str(loaded.smtp)) == ("imap.qq.com:993", "smtp.qq.com:465")
    assert loaded.imap.secure and loaded.smtp.secure and loaded.folder == "INBOX"
    assert (loaded.recipient, loaded.allow_list) == ("me@qq.com", ["me@qq.com"])
    assert "code" not in repr(loaded) + loaded.model_dump_json()


@pytest.mark.parametrize(("named", "forgotten"), [("imap", "smtp"), ("smtp", "imap")])
def test_a_forgotten_host_does_not_send_another_providers_password_to_qq(named, forgotten):
    login = {"user": "me@own.test", "password": "code"}
    with pytest.raises(ConfigError, match=f'"{forgotten}.host" is missing'):
        load({named: login | {"host": "mail.own.test"}, forgotten: login})
    at_qq = load({named: login | {"host": f"{named}.qq.com"}, forgotten: login})
    assert getattr(at_qq, forgotten).host == f"{forgotten}.qq.com"


def test_the_allow_list_defaults_to_recipient_and_sender():
    phone = LONG | {"recipient": "Me <Phone@example.org>"}
    assert load(phone | {"allowList": []}).allow_list == ["me@qq.com", "phone@example.org"]
    assert load(phone | {"allowList": [" A@example.org"]}).allow_list == ["a@example.org"]


def test_the_environment_overrides_the_file(monkeypatch):
    for name, value in {
        "IMAP_HOST": "127.0.0.1",
        "SMTP_PORT": "2525",
        "RECIPIENT": "a@b.test",
    }.items():
        monkeypatch.setenv(f"AFK_{name}", value)
    loaded = load(LONG)
    assert (loaded.imap.host, loaded.smtp.port, loaded.recipient) == ("127.0.0.1", 2525, "a@b.test")
    monkeypatch.setenv("AFK_SMTP_PORT", "70000")
    with pytest.raises(ConfigError, match="AFK_SMTP_PORT"):
        load(LONG)


def test_the_lookup_order(monkeypatch, tmp_path):
    monkeypatch.delenv("OPENCODE_CONFIG_DIR")
    monkeypatch.setenv("HOME", str(tmp_path))
    load(LONG)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "xdg"))
    assert paths.config_file() == tmp_path / ".config/opencode/afk.json"
    paths.config_file().unlink()
    assert paths.config_file() == tmp_path / "xdg/opencode/afk.json"
    load(LONG)
    monkeypatch.setenv("AFK_CONFIG", str(tmp_path / "absent.json"))
    with pytest.raises(ConfigError, match=r"absent\.json: no such file"):
        config.load()


def test_the_example_loads():
    example = Path(__file__).parents[2] / "config.example.json"
    assert load(example.read_bytes()).recipient == "you@example.com"
    assert config.load()[1] == []


@pytest.mark.parametrize(
    ("email", "imap", "smtp"),
    [
        ("me@Gmail.com", "imap.gmail.com:993", "smtp.gmail.com:465"),
        ("me@hotmail.com", "outlook.office365.com:993", "smtp.office365.com:587"),
        ("me@foxmail.com", "imap.qq.com:993", "smtp.qq.com:465"),
        ("me@126.com", "imap.126.com:993", "smtp.126.com:465"),
        ("me@icloud.com", "imap.mail.me.com:993", "smtp.mail.me.com:587"),
        ("me@zohomail.eu", "imap.zoho.eu:993", "smtp.zoho.eu:465"),
        ("me@proton.me", "127.0.0.1:1143", "127.0.0.1:1025"),
    ],
)
def test_an_address_and_a_password_are_enough(email, imap, smtp):
    loaded = load({"email": email, "password": "code"})
    assert (str(loaded.imap), str(loaded.smtp), loaded.recipient) == (imap, smtp, email)
    assert [s.secure for s in (loaded.imap, loaded.smtp)] == [
        imap[-3:] == "993",
        smtp[-3:] == "465",
    ]
    assert loaded.imap.user == ("me" if "icloud" in email else email) and loaded.smtp.user == email


def test_a_file_as_people_write_it():
    text = (
        '\ufeff// mine\r\n{" Email": " me@qq.com ", /* x */ "password": "a//b", "$schema": 1,\r\n'
    )
    text += '"allow_list": "A@x.test, b@x.test", "LANGUAGE": "zh_cn", "imap": {"port": " 143"},}'
    loaded = load(text.encode())
    assert (loaded.email, loaded.imap.password.get_secret_value()) == ("me@qq.com", "a//b")
    assert (loaded.allow_list, loaded.language) == (["a@x.test", "b@x.test"], "zh-CN")
    assert (loaded.imap.port, loaded.imap.secure) == (143, False)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (LONG | {"recipent": "a@b.test"}, 'unknown key "recipent"; did you mean "recipient"?'),
        (LONG | {"tuning": {"claimTtl": 1}}, 'did you mean "tuning.claimTtlMs"?'),
        (LONG | {"messages": {"tool": {"modeOf": "x"}}}, 'did you mean "messages.tool.modeOff"?'),
        (LONG | {"allowList": ["me"]}, '"allowList.0" is not one email address'),
        (LONG | {"imap": "hush"}, '"imap" should be an object'),
        (LONG | {"Recipient": "a@b.test", "recipient": "c@d.test"}, "given twice"),
        (LONG | {"language": "fr"}, "\"language\" should be 'en' or 'zh-CN'"),
        ({"email": "me@qq.com"}, '"password" is missing'),
        ({"email": "me@own.test", "password": "hush"}, '"imap.host" is missing'),
        ({"email": "me@qq.com", "password": ["hush"]}, '"password"'),
        (b'{"email": "me@qq.com"\n"password": "hush"}', "line 2"),
        ('{"password": "hush"}'.encode("utf-16"), "save it as UTF-8"),
        (LONG | {"imap": {"user": "me", "password": "hush", "host": " "}}, '"imap.host"'),
        (LONG | {"passwordFile": "~.hush/pw"}, '"passwordFile" names the home of no known user'),
        (LONG | {"passwordFile": "hush\0"}, '"passwordFile" must be one line'),
        (LONG | {"caFile": "hush" * 100}, '"caFile" is too long'),
        (LONG | {"caFile": "hush/" * 1000}, '"caFile" is too long'),
        (LONG | {"caFile": "hush\ud800"}, '"caFile" holds half of a Unicode character'),
        (LONG | {"tokenCommand": ["echo", "hush\0"]}, '"tokenCommand" must not hold a NUL'),
        (LONG | {"recipient": "hush\0@b.test"}, '"recipient" is not one email address'),
        (LONG | {"imap": LONG["imap"] | {"host": "hush..test"}}, '"imap.host" is not a host name'),
        (b"[]", "one JSON object"),
    ],
)
def test_an_error_names_the_file_and_the_key_but_no_value(content, words):
    with pytest.raises(ConfigError) as error:
        load(content)
    assert str(error.value).startswith(str(paths.config_file()))
    assert words in str(error.value) and "hush" not in str(error.value)


def test_an_emoji_written_as_escapes_is_one_character():
    assert load(LONG | {"messages": {"tool": {"modeOn": "👋"}}}).messages["tool"]["modeOn"] == "👋"


def test_a_bad_edit_leaves_the_last_good_config_in_force(daemon):
    daemon.configure(passwordFile="~.config/pw")
    wait_for(lambda: '"passwordFile"' in daemon.status()["config"]["problem"])
    daemon.write("hello")
    wait_for(lambda: daemon.waiting() == ["hello"])
    assert daemon.afk("status").stdout.count('"passwordFile"') == 1
