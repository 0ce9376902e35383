"""afk's real mail, answered in real mail apps."""

import re
import uuid

import pytest

from afk.sandbox.imap import USER
from afk.sandbox.processes import wait_for
from tests.apps.app import SIGNATURE
from tests.support.bench import SESSION

CHAINED = "make build && make test"
WITH_CC = "curl 'https://example.test/?a=1&cc=x@example.test&b=<2+3>'"
DATABASES = ["Postgres", "SQLite & C++", "Neither"]
UNVOUCHED = {"Authentication_Results": "mx.example.test; dmarc=none; spf=none"}


def mail_from_afk(home, want, cause):
    """The mail that calling `cause` brings."""
    before = len(home.smtp.mails)
    cause()
    return wait_for(
        lambda: [m for m in home.smtp.mails[before:] if want in m["Subject"] and not is_reply(m)],
        f"a mail that says {want}",
    )[-1]


def is_reply(mail):
    return mail["Auto-Submitted"] is None


def prompt(home, client, want, **asked):
    session = client.session(SESSION, prompts=[{"id": uuid.uuid4().hex} | asked])
    return mail_from_afk(home, want, lambda: client.report(session))


def permission(home, client, command=CHAINED):
    asked = {"action": "bash", "command": command, "always": ["make *"]}
    return prompt(home, client, "Allow?", kind="permission", **asked)


def questions(home, client, asked):
    listed = [
        {"text": text, "options": [{"label": label} for label in labels]}
        for text, labels in asked.items()
    ]
    return prompt(home, client, "Question", kind="question", questions=listed)


def delivered(client):
    """The next delivery, after which the session works on."""
    delivery = client.take(timeout=5)
    client.report(client.session(SESSION))
    return delivery


@pytest.mark.parametrize("where", ["above", "below", "inside"])
def test_typed_words_arrive_without_the_quote(home, client, app, where):
    words = "Take the second, but keep the old tables – 先备份."
    context = "The steps:\n\n1. Read [the notes](https://example.test/notes)\n2. Run `a && b`"
    mail = home.ask(client, question="Which database?", context=context, options=DATABASES)
    app.reply(mail, words, where, after="Which database?")
    lines = delivered(client)["body"].splitlines()
    if where == "inside":  # the agent is shown which line the words answer
        assert re.fullmatch(r"> .*Which database\?", lines.pop(0))
    assert lines == [words]


@pytest.mark.parametrize("where", ["above", "below", "inside"])
def test_a_typed_yes_with_a_signature_allows(home, client, app, where):
    app.sign(SIGNATURE)
    app.reply(permission(home, client), "Yes please", where, after=CHAINED)
    assert delivered(client)["answer"]["decision"] == "once"
    assert not home.waiting()


def test_the_buttons_of_a_permission(home, client, app):
    app.sign(SIGNATURE)
    for label, command, decision in [
        ("Allow", CHAINED, "once"),
        ("Always", WITH_CC, "always"),
        ("Deny", WITH_CC, "reject"),
    ]:
        app.tap(permission(home, client, command), label)
        assert delivered(client)["answer"]["decision"] == decision
        assert not home.waiting()


def test_the_buttons_of_options(home, client, app):
    app.tap(home.ask(client, "R&D's database?", options=DATABASES), DATABASES[1])
    body = delivered(client)["body"]
    assert [option for option in DATABASES if option in body] == [DATABASES[1]]

    app.tap(questions(home, client, {"Which database?": DATABASES}), DATABASES[1])
    assert delivered(client)["answer"]["answers"] == [[DATABASES[1]]]


def test_the_buttons_of_several_questions(home, client, app):
    both = questions(home, client, {"Which colour?": ["Red", "Blue"], "Which size?": ["S", "L"]})
    the_rest = mail_from_afk(home, "Question", lambda: app.tap(both, "L"))
    assert not client.deliveries
    app.tap(the_rest, "Red")
    assert delivered(client)["answer"]["answers"] == [["Red"], ["L"]]


def test_the_buttons_of_a_confirm_mail(home, client, app):
    def held(words):
        return mail_from_afk(home, "Confirm", lambda: home.write(words, **UNVOUCHED))

    app.tap(held("Delete the backups"), "No, drop it")
    app.tap(held("Update the changelog"), "Yes, I sent it")
    assert delivered(client)["body"] == "Update the changelog"
    assert not home.waiting()


def test_the_stop_button(home, app):
    home.configure(tuning={"stallNotifyMs": 200})
    home.start()
    home.switch("on")
    client = home.client()
    session = client.session(SESSION, running=[{"tool": "bash", "what": CHAINED}])
    app.tap(mail_from_afk(home, "Stalled", lambda: client.report(session)), "Stop")
    assert delivered(client)["command"] == "stop"


@pytest.mark.parametrize("sender", [USER, USER.replace("@", "+afk@")])
def test_the_button_of_the_test_mail(home, app, sender):
    home.configure(email=sender, recipient=USER)
    home.start()
    key = home.call("POST", "/probe")["key"]
    app.tap(home.smtp.wait_for("test mail"), "It arrived")
    assert home.call("GET", f"/probe?key={key}")["answeredBy"] == USER
