import json
from pathlib import Path

import pytest

from afk import config, paths
from afk.errors import ConfigError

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
