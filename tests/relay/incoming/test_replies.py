import re
import textwrap
from urllib.parse import unquote

import pytest

from afk.clock import HOUR, SECOND
from afk.mail.token import sign
from afk.protocol import Decline
from afk.relay.letters import notices
from afk.sandbox.imap import USER
from afk.sandbox.mail_app import new_mail
from afk.sandbox.smtp import text_of
from afk.store.records import Probe
from tests.support.bench import SESSION
from tests.support.buttons import links, tap
from tests.support.desk import Desk

SAM = f"Sam Lee <{USER}>"


def permission(name="per_1", **more):
    return {"kind": "permission", "id": name, "action": "bash", "command": f"rm {name}"} | more


def asked(desk, *prompts):
    desk.report(prompts=list(prompts) or [permission()])
    return desk.mails()[-1]


def decisions(desk):
    return [(d.answer.prompt_id, d.answer.decision) for d in desk.deliveries if d.answer]


@pytest.mark.parametrize(
    ("text", "decision"),
    [
        ("Yes\n\nSent from my iPhone", "once"),
        ("yes\n-- \nAnna, always happy to help", "once"),
        ("always", "always"),
        ("yes\n\nAnna", None),
        ("yes\n-- \nAnna\nP.S. not dist", None),
        ("Sounds good\n\nThanks,\nAnna\n\nSent from my iPhone", "once"),
        ("yes\nSent from my iPhone, but back up first", None),
        ("", None),
        ("use the bin", "reject"),
    ],
)
def test_only_the_owners_own_words_decide(desk, text, decision):
    desk.reply(asked(desk), text)
    assert decisions(desk) == ([("per_1", decision)] if decision else [])
    assert desk.asks == ([] if decision else ["permission"])


def test_an_unclear_answer_is_asked_again_every_time_with_what_afk_read(desk):
    mail = asked(desk)
    for said in ("yes but back up first", "yes?", "mmkay then"):
        desk.reply(mail, said)
        [mail] = desk.mails()
        assert [text_of(mail).count(part) for part in ("Nothing ran", "| ", "/yes")] == [1] * 3
        assert f"| {said}" in text_of(mail) and mail["Subject"].count("still waiting") == 1
    desk.reply(mail, "yes")
    assert decisions(desk) == [("per_1", "once")]


def test_words_below_a_yes_follow_the_approval(desk):
    desk.reply(asked(desk), "/yes\nthen push it\n\nBest,\nSam", From=SAM)
    assert decisions(desk) == [("per_1", "once")] and len(desk.offers) == 1
    desk.take()
    desk.report()
    assert not desk.mails()
    assert "\nthen push it\n" in desk.offers[-1]["texts"][0] and "Sam" not in desk.bodies[0]


def test_a_question_is_denied_and_the_agent_is_told_to_answer_it(desk):
    desk.reply(asked(desk), "Why do you need that?")
    assert decisions(desk) == [("per_1", "reject")] and "Answer it" in desk.offers[0]["texts"][0]


def test_text_in_reply_to_an_answered_permission_arrives_and_a_bare_answer_does_not(desk):
    mail = asked(desk)
    desk.report()
    desk.mails()
    for said in ("ok thanks", "nope", "yes, and update the docs"):
        desk.reply(mail, said)
    [offer] = desk.offers
    assert offer["body"] == "yes, and update the docs" and "approves nothing" in offer["texts"][0]
    assert ["too late" in notice["Subject"] for notice in desk.mails()] == [True, True]


@pytest.mark.parametrize("said", ["/new", "/stauts", "/yse", "\\stop", "/help me", "/status now"])
def test_no_command_counts_as_a_denial(desk, said):
    desk.reply(asked(desk), said)
    [answer] = map(text_of, desk.mails())
    assert not desk.deliveries and desk.asks == ["permission"]
    assert ("Live sessions" if said == "/status now" else "/new TASK") in answer


def test_stop_with_more_words_stops_and_returns_them(desk):
    desk.reply(asked(desk), "/stop and use pnpm")
    assert [delivery.command for delivery in desk.deliveries] == ["stop"]
    desk.report("aborted")
    desk.take()
    assert "and use pnpm" in text_of(desk.mails()[0])


def test_the_test_mails_button_teaches_what_app_and_server_add(desk):
    banner, legal = (
        "ACHTUNG: externe Nachricht",
        "If you are not the addressee, do not read this. " * 3,
    )

    def dressed(said, width):
        return f"{banner}\n\n{said}\n\nSam at Example\n\n{textwrap.fill(legal, width)}"

    desk.relay.outbox.ask(notices.probe(desk.settings.text), Probe())
    desk.receive(tap(desk.mails()[0], "It arrived", lambda body: dressed(body, 70)))
    desk.reply(asked(desk), dressed("yes\n\nbut not dist", 50))
    [again] = desk.mails()
    assert "| yes\n| \n| but not dist\n\n" in text_of(again)
    desk.reply(again, dressed("yes", 50))
    desk.reply(desk.decision(options=["A", "B"]), dressed("2", 60))
    assert decisions(desk) == [("per_1", "once")] and desk.bodies == ["yes", "B"]


@pytest.mark.parametrize(
    ("above", "decision"),
    [
        ("", "always"),
        ("[EXTERNAL]", "always"),
        ("CAUTION: This email came from outside the organization. Do not click links.", "always"),
        ("only if it touches nothing outside src", None),
    ],
)
def test_a_button_holds_no_text_of_the_agents_and_works_below_a_banner(desk, above, decision):
    mail = asked(desk, permission(command="a && b &cc=evil@example.org", always=["a *"]))
    for link in links(mail).values():
        assert re.fullmatch(r"mailto:[\w@.]+\?subject=Re: afk \[[\w:.]+\]&body=/\w+", unquote(link))
    desk.receive(tap(mail, "Always", lambda body: f"{above}\n\n{body}"))
    assert decisions(desk) == ([("per_1", decision)] if decision else [])


@pytest.mark.parametrize("last", ["tap", "red", "Q1: 1"])
def test_buttons_for_several_questions_add_up(desk, last):
    colour = {"text": "Colour?", "options": [{"label": "Red"}, {"label": "Blue"}]}
    size = {"text": "Size?", "options": [{"label": "S"}, {"label": "L"}]}
    mail = asked(desk, {"kind": "question", "id": "que_1", "questions": [colour, size]})
    desk.receive(tap(mail, "L"))
    [rest] = desk.mails()
    assert "Colour?" in text_of(rest) and "Size?" not in text_of(rest) and not desk.deliveries
    desk.receive(tap(mail, "Red")) if last == "tap" else desk.reply(rest, last)
    assert desk.deliveries[0].answer.answers == [["Red"], ["L"]]


def test_a_reply_answers_only_the_ask_that_its_mail_carried(desk):
    first = asked(desk)
    desk.reply(first, "yes")
    second = asked(desk, permission("per_2"))
    desk.reply(first, "yes")
    desk.reply(second, "yes", In_Reply_To=first["Message-ID"])
    desk.receive(new_mail(f"Re: {sign(desk.state.secret, SESSION, None)}", "yes", USER))
    assert decisions(desk) == [("per_1", "once")]
    subjects = [mail["Subject"] for mail in desk.mails()]
    assert [
        w in s for w, s in zip(("too late", "nothing was", "behind"), subjects, strict=True)
    ] == [True] * 3


def test_an_answer_goes_only_to_the_client_that_holds_the_prompt(desk):
    mail = asked(desk)
    desk.relay.clients.leave(desk.client)
    neighbour = desk.connect("neighbour")
    desk.reply(mail, "yes")
    assert not desk.claim(client=neighbour)
    subjects = " ".join(mail["Subject"] for mail in desk.mails(after=11 * SECOND))
    assert "lost with opencode" in subjects and "restarted" in subjects
    assert not desk.offers and not desk.deliveries


def test_an_answer_that_loses_the_race_with_the_keyboard_becomes_late_text(desk):
    options = [{"label": "Red"}, {"label": "Blue"}]
    prompt = {
        "kind": "question",
        "id": "que_1",
        "questions": [{"text": "Colour?", "options": options}],
    }
    desk.reply(asked(desk, prompt), "2")
    claim = {"uid": "1", "session_id": SESSION, "instance_id": "client"}
    desk.claim()
    desk.report()
    desk.relay.dispatch.decline(Decline(**claim, reason="stale"))
    desk.mails()
    [told] = desk.offers[-1]["texts"]
    assert "It came late" in told and "\nBlue\n" in told


def test_a_prompt_is_mailed_once_and_never_times_out(desk):
    asked(desk)
    desk.relay.away.switch("off")
    desk.relay.away.switch("on")
    desk.report(prompts=[permission()])
    assert not desk.mails(after=24 * HOUR) and desk.asks == ["permission"] and not desk.offers


def test_a_command_cannot_look_like_another(desk):
    mail = asked(desk, permission(command="rm -rf ~ #\u202e\rls\x1b[2K"))
    assert r"rm -rf ~ #\u202e\rls\x1b[2K" in text_of(mail)


def test_secrets_in_a_diff_appear_by_name_only(desk, tmp_path):
    (tmp_path / "deploy").write_text("-----BEGIN OPENSSH PRIVATE KEY-----\nHIDDEN\n")
    names = (".env.local", "a/server.PEM", "id_ed25519", "afk.json", str(tmp_path / "deploy"))
    changes = [{"path": name, "diff": "+HIDDEN"} for name in names]
    changes.append({"path": "notes", "diff": "+-----BEGIN PRIVATE KEY-----\n+HIDDEN"})
    changes.append({"path": "copy", "diff": f"+HIDDEN {desk.state.secret}"})
    changes.append({"path": "id_ed25519.pub", "diff": "+SHOWN"})
    details = {"input": {"filePath": ".env", "content": "HIDDEN"}}
    text = text_of(asked(desk, permission(changes=changes, details=details)))
    assert "HIDDEN" not in text and "SHOWN" in text
    assert all(change["path"] in text for change in changes)


def test_details_are_shown_unless_the_mail_says_that_they_are_not(desk):
    sql = "DELETE FROM users USING old WHERE users.key = old.key"
    assert sql in text_of(asked(desk, permission(details={"sql": sql})))
    hidden = asked(desk, permission("per_2", details={"path": "a.key", "content": "HIDDEN"}))
    assert "name only, as secrets may be in it: a.key" in text_of(hidden)


def test_a_diff_that_holds_the_password_from_its_file_is_hidden(tmp_path):
    (file := tmp_path / "password").write_text("correct-horse\n")
    with Desk(password=None, passwordFile=str(file)) as desk:
        changes = [{"path": "notes", "diff": "+correct-horse"}]
        assert "horse" not in text_of(asked(desk, permission(changes=changes)))


QUESTION = {"kind": "question", "id": "que_1", "questions": [{"text": "Which colour, then?"}]}


def test_an_empty_reply_leaves_a_question_open(desk):
    desk.reply(asked(desk, QUESTION), "")
    assert desk.asks == ["question"] and "empty" in desk.mails()[0]["Subject"]


def test_an_answer_that_opencode_took_as_it_died_is_returned_and_not_repeated(desk):
    desk.reply(asked(desk, QUESTION), "teal")
    desk.claim()
    desk.relay.clients.leave(desk.client)
    returned = [mail for mail in desk.mails(after=11 * SECOND) if "teal" in text_of(mail)]
    assert len(returned) == 1 and not desk.deliveries


def test_new_between_quoted_lines_leaves_the_prompt_open(desk):
    mail = asked(desk)
    first, *rest = (f"> {line}\n" for line in text_of(mail).splitlines())
    text = f"On 2 Jan 2027, afk <{USER}> wrote:\n{first}\n/new fix the docs\n\n{''.join(rest)}"
    desk.receive(new_mail(f"Re: {mail['Subject']}", text, USER))
    assert [(d.command, d.body) for d in desk.deliveries] == [("new", "fix the docs")]
    assert desk.asks == ["permission"]


def test_permissions_that_open_together_are_one_mail_that_covers_no_later_one(desk):
    desk.report(prompts=[permission("a"), permission("b")])
    desk.relay.review()
    desk.now += 200
    desk.report(id="ses_child", parentID=SESSION, prompts=[permission("c")])
    [mail] = desk.mails()
    assert all(f"rm {name}" in text_of(mail) for name in "abc")
    desk.report(prompts=[permission("a"), permission("b"), permission("later")])
    assert ["rm a" in text_of(one) for one in desk.mails()] == [False]
    desk.reply(mail, "/yes 4")
    desk.receive(tap(mail, "Allow 2"))
    assert decisions(desk) == [("b", "once")] and len(desk.asks) == 3
    desk.reply(mail, "yes")
    assert decisions(desk) == [("b", "once"), ("a", "once"), ("c", "once")]
    assert desk.asks == ["permission"]


def test_a_refusal_of_several_reaches_each_session_once(desk):
    desk.report(id="ses_child", parentID=SESSION, prompts=[permission("c")])
    desk.reply(asked(desk, permission("a"), permission("b")), "no, use pnpm")
    assert sorted(decisions(desk)) == [("a", "reject"), ("c", "reject")] and not desk.asks
