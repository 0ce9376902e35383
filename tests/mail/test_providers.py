"""Providers' quirks, played by a script before a real server."""

import re
from base64 import b64decode
from contextlib import closing

import pytest
from aiosmtpd.smtp import AuthResult

from afk.mail import refusals
from afk.sandbox.imap import PASSWORD
from afk.sandbox.processes import wait_for
from afk.sandbox.smtp import SmtpServer
from tests.support.bench import other_mail
from tests.support.proxy import Proxy
from tests.support.tls import certificate


def round_trip(home):
    home.reply(home.ask(home.client()), "hello")
    wait_for(lambda: home.waiting() == ["hello"])


def test_163_wants_id_before_select_and_has_no_uidnext_or_idle(home, proxy):
    def insist_on_id(link, line):
        if b" SELECT " in line and not proxy.sent(' ID ("name" "afk"'):
            link.say(line.split()[0] + b" NO SELECT Unsafe Login")
            return b""
        return line

    proxy.on_command = insist_on_id
    proxy.on_answer = lambda _, data: re.sub(rb"\* OK \[UIDNEXT.*\n| IDLE\b", b"", data)
    home.configure(tuning={"pollMs": 50})
    old = home.imap.deliver(other_mail())
    home.start()
    assert home.stored("last-uid.json")["lastUid"] == old
    round_trip(home)
    assert "polling (the server has no IDLE)" in home.afk("status").stdout
    assert len(proxy.connections) == 1 and not proxy.sent("IDLE")


def test_a_server_that_takes_no_command_behind_done(home, proxy):
    idling = set()

    def choke(link, line):
        if line.endswith(b" IDLE\r\n"):
            idling.add(link)
        elif link in idling and line != b"DONE\r\n":
            link.say(line.split()[0] + b" BAD expected DONE")
            return b""
        return line

    def note_the_end(link, data):
        if re.search(rb"OK (IDLE|Idle) completed", data):
            idling.discard(link)
        return data

    proxy.on_command, proxy.on_answer = choke, note_the_end
    home.start()
    round_trip(home)
    assert len(proxy.connections) <= 2


def test_oauth_tokens_come_from_a_command_and_are_renewed_after_bye(home, proxy):
    tokens = []

    def sign_in(_, line):
        if b" AUTHENTICATE XOAUTH2 " not in line:
            return line
        tokens.append(b64decode(line.split()[-1]).split(b"\1")[1])
        return line.split()[0] + f" LOGIN {home.imap.user} {PASSWORD}\r\n".encode()

    async def auth_XOAUTH2(_server, arguments):
        return AuthResult(success=b"auth=Bearer token" in b64decode(arguments[1]))

    proxy.on_command, home.smtp.auth_XOAUTH2 = sign_in, auth_XOAUTH2
    (file := home.root / "token").write_text("token-one\n")
    login = {"password": None, "tokenCommand": ["cat", str(file)]}
    home.configure(imap=login, smtp=login)
    home.start()
    file.write_text("token-two\n")
    proxy.each(lambda link: link.say(b"* BYE Session invalidated - AccessTokenExpired"))
    round_trip(home)
    assert tokens == [b"auth=Bearer token-one", b"auth=Bearer token-two"]
    assert "token-" not in home.log() and not home.smtp.logins


def test_a_refused_oauth_token_is_named(home, proxy):
    tags = []

    def refuse(link, line):
        if b" AUTHENTICATE " in line:
            tags.append(line.split()[0])
            link.say(b"+ eyJzdGF0dXMiOiI0MDAifQ==")
        elif line == b"\r\n":
            link.say(tags[0] + b" NO Invalid credentials")
        else:
            return line
        return b""

    proxy.on_command = refuse
    home.configure(imap={"password": None, "tokenCommand": "echo stale"})
    home.start(watching=False)
    wait_for(lambda: "refused the token" in home.status()["mailbox"]["problem"])


def test_a_replaced_message_id(home):
    deliver = home.imap.deliver

    def replacing(raw):
        return deliver(
            re.sub(
                rb"Message-ID: (<.*@afk.invalid>)",
                rb"Message-ID: <new@qq.test>\r\nX-OQ-MSGID: \1",
                raw,
            )
        )

    home.imap.deliver = replacing
    home.start()
    mail = home.ask(home.client())
    thread = {"In_Reply_To": "<new@qq.test>", "References": f"{mail['References']} <new@qq.test>"}
    home.settle(home.reply(mail, "hello", Subject="a new subject", **thread))
    assert home.waiting() == ["hello"] and "not_our_own" in home.refusals()


def test_a_folder_whose_name_is_not_ascii(home):
    encoded = '"&Vt5ZDQ- &- afk"'
    with home.imap.session() as app:
        app.create(encoded)
    home.configure(folder="回复 & afk")
    home.start()
    home.imap.deliver(home.mail("hello"), folder=encoded)
    wait_for(lambda: home.waiting() == ["hello"])


def test_a_bridge_with_starttls_its_own_certificate_and_a_password_command(home):
    context, ca_file = certificate(home.root)
    with (
        closing(Proxy(home.imap.port, starttls=context)) as imap,
        closing(SmtpServer(home.imap, tls_context=context, require_starttls=True)) as home.smtp,
    ):
        home.configure(
            caFile=ca_file,
            passwordCommand=f"echo {PASSWORD}; echo a note",
            imap={"port": imap.port, "password": None},
            smtp={"port": home.smtp.port, "password": None},
        )
        home.start()
        round_trip(home)
        assert imap.sent("STARTTLS")


def test_a_search_that_the_server_cuts_short_is_continued(home, proxy):
    home.start()
    home.stop()
    first, second = home.write("one"), home.write("two")

    def limit(link, line):
        if b"SEARCH UID %d:*" % first not in line:
            return line
        link.say(
            b"* SEARCH %d" % second, line.split()[0] + b" OK [MESSAGELIMIT 1 %d] partial" % second
        )
        return b""

    proxy.on_command = limit
    home.start()
    assert home.waiting() == ["one", "two"]


def answer_once(proxy, command, answer, after=0):
    def refuse(link, line):
        if command.encode() in line and len(proxy.sent(command)) == after + 1:
            link.say(line.split()[0] + b" " + answer.encode())
            return b""
        return line

    proxy.on_command = refuse


@pytest.mark.parametrize(
    ("command", "answer", "said"),
    [
        (" LOGIN ", "NO [ALERT] Too many simultaneous connections. (Failure)", "for now"),
        (" SELECT ", "BAD User is authenticated but not connected.", "IMAP is switched off"),
    ],
)
def test_a_passing_refusal_is_blamed_on_neither_password_nor_folder(
    home, proxy, command, answer, said
):
    answer_once(proxy, command, answer)
    home.start()
    assert said in home.log() and not re.search('password|"folder"', home.log())


def test_yahoo_may_refuse_a_password_that_has_worked(home, proxy):
    answer_once(proxy, " LOGIN ", "NO [AUTHENTICATIONFAILED] LOGIN Invalid credentials", after=1)
    home.start()
    proxy.each(lambda link: link.cut())
    wait_for(lambda: len(proxy.connections) == 3)


@pytest.mark.parametrize(
    ("answer", "is_the_password"),
    [
        ("[AUTHENTICATIONFAILED] Invalid credentials (Failure)", True),
        ("LOGIN failed.", True),
        ("Login fail. password is incorrect, login frequency limited, or system is busy", True),
        ("[ALERT] Application-specific password required", True),
        ("[SERVERBUG] LOGIN Server error - Please try again later", False),
        ("[ALERT] Account exceeded command or bandwidth limits. (Failure)", False),
        ("Maximum number of connections from user+IP exceeded", False),
    ],
)
def test_only_a_refusal_of_the_password_counts_as_one(answer, is_the_password):
    assert refusals.refuses_the_password(answer) == is_the_password


def test_proton_bridge_says_no_to_a_search_of_an_empty_inbox(home, proxy):
    answer_once(proxy, " UID SEARCH ", "NO no such message")
    home.start()
    wait_for(lambda: proxy.sent("SEARCH"))
    round_trip(home)
    assert len(proxy.connections) == 1
