import asyncio
import sys
from contextlib import closing

import pytest

from afk.config import Config, Server
from afk.mail import imap as imap_link
from afk.mail import smtp as smtp_link
from afk.mail.errors import LoginRefused, Misconfigured
from afk.sandbox.imap import PASSWORD, USER
from afk.sandbox.smtp import SmtpServer
from tests.support.proxy import Proxy
from tests.support.tls import certificate


@pytest.fixture(params=["imap", "smtp"])
def log_in(request, imap):
    """Starts a server and logs in to it. `passwords` is what the server got to see."""

    async def connect(config):
        if request.param == "smtp":
            await smtp_link.check(config)
        else:
            async with imap_link.connect(config.imap, 5):
                pass

    def attempt(tls=None, starttls=None, **keys):
        if request.param == "imap":
            server = Proxy(imap.port, tls=tls, starttls=starttls)
        else:
            server = SmtpServer(
                imap, tls=tls, tls_context=starttls, require_starttls=bool(starttls)
            )
        login = {
            "host": "127.0.0.1",
            "port": server.port,
            "password": PASSWORD,
            "secure": bool(tls),
        } | keys
        config = Config.model_validate(
            {"imap": login | {"user": imap.user}, "smtp": login | {"user": USER}}
        )
        with closing(server):
            try:
                asyncio.run(connect(config))
            finally:
                attempt.passwords = (
                    server.sent("LOGIN") if request.param == "imap" else server.logins
                )

    return attempt


@pytest.mark.parametrize("how", ["tls", "starttls"])
def test_a_certificate_must_be_trusted_and_name_the_host(log_in, how, tmp_path):
    context, ca_file = certificate(tmp_path)
    log_in(**{how: context}, caFile=ca_file)
    assert len(log_in.passwords) == 1
    with pytest.raises(Misconfigured, match="not trusted"):
        log_in(**{how: context})
    assert not log_in.passwords
    context, ca_file = certificate(tmp_path, "other.example.test")
    with pytest.raises(Misconfigured, match="not trusted"):
        log_in(**{how: context}, caFile=ca_file)


@pytest.mark.skipif(sys.platform == "darwin", reason="a test must not change the keychain")
def test_the_systems_certificates_count_unless_a_file_replaces_them(log_in, tmp_path, monkeypatch):
    context, system_file = certificate(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", system_file)
    log_in(tls=context)
    assert len(log_in.passwords) == 1
    (other := tmp_path / "other").mkdir()
    with pytest.raises(Misconfigured, match="not trusted"):
        log_in(tls=context, caFile=certificate(other)[1])
    context, system_file = certificate(other, "other.example.test")
    monkeypatch.setenv("SSL_CERT_FILE", system_file)
    with pytest.raises(Misconfigured, match="mismatch"):
        log_in(tls=context)


def test_beyond_loopback_no_password_goes_in_clear_text(log_in, monkeypatch):
    monkeypatch.setattr(Server, "is_loopback", False)
    with pytest.raises(Misconfigured, match="no STARTTLS"):
        log_in()
    assert not log_in.passwords


def test_tls_to_a_clear_port_names_the_key(log_in):
    with pytest.raises(Misconfigured, match='"secure"'):
        log_in(secure=True)


def test_a_wrong_password_is_tried_once_and_never_shown(log_in):
    with pytest.raises(LoginRefused, match="refused the password") as refused:
        log_in(password='wr"ong\\pass')
    assert "ong" not in str(refused.value) and len(log_in.passwords) == 1
