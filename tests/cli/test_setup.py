import json
import subprocess
from contextlib import closing

import pytest
from aiosmtpd.smtp import AuthResult

from afk.sandbox.imap import PASSWORD, USER, Pymap
from afk.sandbox.processes import free_port
from afk.sandbox.smtp import SmtpServer
from tests.support.terminal import Terminal
from tests.support.tls import certificate

FAILING = {"Authentication_Results": "mx.example.test; spf=none"}


@pytest.fixture
def fresh(home):
    (home.config_dir / "afk.json").unlink()
    return home


def servers(home, imap_port=None):
    imap, smtp = f"127.0.0.1:{imap_port or home.imap.port}", f"127.0.0.1:{home.smtp.port}"
    return ["--email", USER, "--imap", imap, "--smtp", smtp]


def written(home):
    return json.loads((home.config_dir / "afk.json").read_text())


@pytest.fixture
def imap():
    """On pymap always: here the login is the address."""
    with closing(Pymap()) as server:
        yield server


def test_at_the_keyboard_from_a_typo_to_a_second_address(fresh):
    def answer(question, text=""):
        terminal.shows(question)
        terminal.press("-l", text)
        terminal.press("Enter")

    command = ["sh", "-c", '"$@"; echo "exit $?"; read done', "sh", *fresh.command, "setup"]
    with closing(Terminal(command, fresh.root, fresh.env)) as terminal:
        terminal.shows("a spare mailbox of its own")
        answer("mailbox for afk:", "me@outlook.com")
        terminal.shows("with mail going to me@outlook.com")
        answer("Use another mailbox for afk? [Y/n]")
        answer("[Y/n]\nAddress of the mailbox for afk:", "me")
        answer("is not an email address", USER)
        answer("Provider [other]")
        answer("IMAP server [imap.example.test:993]", f"127.0.0.1:{fresh.imap.port}")
        answer("SMTP server", f"127.0.0.1:{fresh.smtp.port}")
        answer(f"Login name [{USER}]", "nobody")
        answer("Password (hidden):", "mistyped")
        answer("Send afk's mail to [me@outlook.com]", USER)
        terminal.shows("refused the password for nobody")
        assert terminal.screen().count("Logging in") == terminal.screen().count("Fix:") == 1
        answer(f"mailbox for afk [{USER}]")
        answer(f"IMAP server [127.0.0.1:{fresh.imap.port}]")
        answer(f"SMTP server [127.0.0.1:{fresh.smtp.port}]")
        answer("Login name [nobody]", USER)
        answer("Password (hidden) [keep]", PASSWORD)
        answer(f"[keep]:\nSend afk's mail to [{USER}]")
        fresh.reply(fresh.smtp.wait_for("test mail"), "hello", **FAILING)
        answer("on its token alone?", "y")
        answer("Did your phone ring", "n")
        answer("another address?")
        answer("Send afk's mail to:", "phone@example.org")
        second = fresh.smtp.wait_for("test mail", count=2)
        fresh.reply(second, "hello", From="stranger@example.org")
        answer("Allow replies from stranger@example.org? [y/N]", "you wish")
        answer("Answer y or n")
        fresh.reply(second, "hello", From="work@example.org")
        answer("Allow replies from work@example.org?", "y")
        fresh.reply(fresh.smtp.wait_for("test mail", count=3), "hello", From="work@example.org")
        answer("work@example.org passed every check")
        terminal.shows("exit 0")
        assert PASSWORD not in terminal.screen() and "mistyped" not in terminal.screen()
    config = written(fresh)
    assert (config["recipient"], config["tokenOnly"]) == ("phone@example.org", [USER])
    assert set(config["allowList"]) == {USER, "phone@example.org", "work@example.org"}
    assert not fresh.status()["asks"] and not fresh.waiting()


def test_flags_do_the_same_and_the_password_stays_out_of_the_config_folder(fresh):
    command = [*fresh.command, "setup", *servers(fresh), "--password-stdin"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=fresh.env, **pipes) as setup:
        setup.stdin.write(f"{PASSWORD}\n")
        setup.stdin.close()
        fresh.reply(fresh.smtp.wait_for("test mail"), "ok", From="work@example.org")
        assert any("--allow work@example.org" in line for line in setup.stdout)
        fresh.reply(fresh.smtp.wait_for("test mail"), "ok")
        assert "passed every check" in setup.stdout.read()
    assert setup.returncode == 0 and "allowList" not in written(fresh)
    files = [file for file in fresh.config_dir.rglob("*") if file.is_file()]
    assert not any(PASSWORD in file.read_text() for file in files)
    assert (fresh.state_dir / "password").stat().st_mode & 0o777 == 0o600
    assert fresh.afk("doctor").returncode == 0


def test_a_failure_keeps_what_was_given_and_changes_nothing(fresh):
    flags = [*servers(fresh, free_port()), "--password-stdin", "--no-test"]
    failed = fresh.afk("setup", *flags, stdin=PASSWORD)
    assert failed.returncode == 1 and "IMAP failed: cannot reach" in failed.stdout
    assert "Fix:" in failed.stdout and not (fresh.config_dir / "afk.json").exists()
    assert fresh.afk("setup", "--imap", f"127.0.0.1:{fresh.imap.port}", "--no-test").returncode == 0
    assert written(fresh)["email"] == USER
    echoed = fresh.afk("setup", "--password", PASSWORD)
    assert echoed.returncode == 2 and PASSWORD not in echoed.stderr


def test_running_it_again_edits_the_originals_long_form(home):
    home.configure(allowList=[USER], messages={"tool": {"modeOn": "Bye"}})
    assert (
        home.afk(
            "setup", "--recipient", "phone@example.org", "--allow", "work@example.org", "--no-test"
        ).returncode
        == 0
    )
    config = written(home)
    assert config["allowList"] == [
        USER,
        "phone@example.org",
        "work@example.org",
    ] and PASSWORD not in str(config)
    assert (config["messages"], config["tuning"]) == (
        home.config["messages"],
        home.config["tuning"],
    )
    assert home.afk("doctor").returncode == 0


def test_tls_or_starttls_is_found_in_both_directions(home, tmp_path):
    context, ca_file = certificate(tmp_path)
    with closing(SmtpServer(home.imap, tls=context)) as smtp:
        home.configure(
            caFile=ca_file, imap={"secure": True}, smtp={"port": smtp.port, "secure": False}
        )
        shown = home.afk("setup", "--email", USER, "--no-test").stdout
    assert "Both logins work" in shown and shown.count("Logging in") == len(smtp.logins) == 1
    assert (written(home)["imap"]["secure"], written(home)["smtp"]["secure"]) == (False, True)


def test_where_microsoft_has_switched_smtp_off_the_fix_is_another_mailbox(home):
    async def refuse(_server, _arguments):
        answer = "SmtpClientAuthentication is disabled for the Mailbox."
        return AuthResult(success=False, handled=False, message=f"535 5.7.139 {answer}")

    with closing(SmtpServer(home.imap)) as smtp:
        smtp.auth_XOAUTH2 = refuse
        flags = ["--imap", f"127.0.0.1:{home.imap.port}", "--smtp", f"127.0.0.1:{smtp.port}"]
        run = home.afk("setup", "--email", "me@outlook.com", *flags, "--token-command", "echo t0k")
    assert run.returncode == 1
    assert run.stdout.index("What works: a mailbox at another") < run.stdout.index("Logging in")
    assert "SMTP failed: Microsoft has switched SMTP off" in run.stdout
    assert "Fix: Give `afk setup` a mailbox at another provider" in run.stdout


BOUNCE = b"""\
From: MAILER-DAEMON@example.test
Subject: Undelivered Mail Returned to Sender
Message-ID: <bounce@example.test>
Content-Type: multipart/report; report-type=delivery-status; boundary=part

--part

Your message could not be delivered.
--part
Content-Type: message/delivery-status

Reporting-MTA: dns; example.test

Final-Recipient: rfc822; typo@example.org
Action: failed
Status: 5.1.1
Diagnostic-Code: smtp; 550 5.1.1 no such user

--part
Content-Type: message/rfc822

%s
--part--
"""


@pytest.mark.parametrize("command", [["setup", "--email", USER], ["doctor", "--send-test"]])
def test_a_bounce_is_shown_at_once_and_spam_is_not_blamed(home, command):
    pipes = {"stdout": subprocess.PIPE, "text": True}
    home.configure(recipient="typo@example.org")
    with subprocess.Popen([*home.command, *command, "--wait", "20"], env=home.env, **pipes) as run:
        home.imap.deliver(BOUNCE % home.smtp.wait_for("test mail").as_bytes())
        shown = run.stdout.read()
    assert run.returncode == 1 and "the test mail bounced" in shown
    assert "5.1.1" in shown and "spam" not in shown
