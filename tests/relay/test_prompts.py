import pytest

from afk.clock import HOUR, SECOND
from afk.mail.token import sign
from afk.protocol import Claim, Decline
from afk.sandbox.imap import USER
from afk.sandbox.mail_app import new_mail
from afk.sandbox.smtp import text_of
from tests.support.bench import SESSION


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
        ("yes\nSent from my iPhone, but back up first", None),
        ("", None),
        ("use the bin", "reject"),
    ],
)
def test_only_the_owners_own_words_decide(desk, text, decision):
    desk.reply(asked(desk), text)
    assert decisions(desk) == ([("per_1", decision)] if decision else [])
    assert desk.asks == ([] if decision else ["permission"])


def test_how_to_answer_is_said_once_in_a_mail_that_can_be_answered(desk):
    mail = asked(desk)
    desk.reply(mail, "yes but back up first")
    desk.reply(mail, "yes?")
    [hint] = desk.mails()
    assert "Nothing ran" in text_of(hint) and "rm per_1" in text_of(hint)
    desk.reply(hint, "yes")
    assert decisions(desk) == [("per_1", "once")]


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
    desk.relay.clients.leave(desk.stream)
    desk.connect("neighbour")
    desk.reply(mail, "yes")
    assert not desk.relay.dispatch.claim(
        Claim(uid="1", session_id=SESSION, instance_id="neighbour")
    )
    subjects = " ".join(mail["Subject"] for mail in desk.mails(after=11 * SECOND))
    assert "too late" in subjects and "has exited" in subjects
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
    desk.relay.dispatch.claim(Claim(**claim))
    desk.report()
    desk.relay.dispatch.decline(Decline(**claim, reason="stale"))
    desk.mails()
    [told] = desk.offers[-1]["texts"]
    assert "It came late" in told and "\nBlue\n" in told


def test_a_prompt_is_mailed_once_and_never_times_out(desk):
    asked(desk)
    desk.relay.mode.switch("off")
    desk.relay.mode.switch("on")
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
