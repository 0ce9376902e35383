import pytest

from afk.clock import HOUR, MINUTE, SECOND
from afk.protocol import Report
from afk.relay.letters import notices
from afk.sandbox.imap import USER
from afk.sandbox.mail_app import new_mail
from afk.sandbox.smtp import text_of
from afk.store.records import Probe
from tests.support.bench import SESSION
from tests.support.buttons import links, tap
from tests.support.desk import Desk

MODELS = ["anthropic/sonnet-4", "anthropic/sonnet-4-5", "openai/gpt-5", "evil/a&cc=x@example.org"]
PROMPT = {"kind": "permission", "id": "1", "action": "bash", "command": "make"}


def summon(desk, subject="afk", sender=USER, **headers):
    desk.receive(new_mail(subject, "/stop", sender, **headers))
    return desk.mails()


def idle(desk, **more):
    lists = {"agents": ["build", "plan", "review"], "models": MODELS}
    desk.relay.report(Report(instance_id="client", sessions=[], **lists))
    desk.report("idle", title="Storage", **more)
    return desk.mails(after=MINUTE)[0]


def test_a_mail_called_afk_gets_the_status_six_times_an_hour_and_does_nothing_else(desk):
    desk.relay.away.switch("off")
    assert not summon(desk, sender="stranger@example.org") + summon(desk, "afk today")
    assert not summon(desk, Auto_Submitted="auto-replied")
    subjects = ["afk", "AFK", "/afk", " Afk ", "[EXTERNAL] afk", "afk.", "afk"]
    answers = [summon(desk, subject, Reply_To="evil@example.org") for subject in subjects]
    assert list(map(len, answers)) == [1] * 6 + [0] and answers[0][0]["To"] == USER
    assert not desk.deliveries and not desk.relay.away.is_on
    desk.reply(answers[0][0], "/afk")
    assert desk.relay.away.is_on and "mode is on" in desk.mails(after=HOUR)[0]["Subject"]
    assert summon(desk)


def test_back_in_reply_to_the_setup_mail_answers_with_the_summary(desk):
    desk.relay.outbox.ask(notices.probe(desk.settings.text), Probe())
    desk.reply(desk.mails()[0], "/back")
    assert "mails sent 1" in text_of(desk.mails()[0]) and not desk.relay.away.is_on


@pytest.mark.parametrize("end", ["typing", "/back"])
def test_a_session_that_is_written_to_is_away_and_answers_in_three_seconds(desk, end):
    mail = idle(desk)
    desk.relay.away.switch("off")
    desk.reply(mail, "go on")
    desk.take()
    desk.report(prompts=[PROMPT])
    desk.report(id="ses_other", prompts=[PROMPT | {"id": "2"}])
    assert [SESSION in one["Subject"] for one in desk.mails()] == [True]
    desk.report("idle", lastText="Done")
    assert not desk.mails(after=2 * SECOND) and "Done" in text_of(desk.mails(after=SECOND)[0])
    desk.report(typedAt=desk.now) if end == "typing" else desk.reply(mail, end)
    desk.mails()
    desk.report(prompts=[PROMPT | {"id": "3"}])
    assert not desk.mails(after=MINUTE)


def test_a_prompt_that_is_left_long_enough_switches_the_mode_on():
    with Desk(awayAfterMinutes=5) as desk:
        desk.report(prompts=[PROMPT])
        desk.now += HOUR
        desk.relay.away.switch("off")
        assert not desk.mails(after=4 * MINUTE)
        assert len(desk.mails(after=MINUTE)) == 1 and desk.relay.away.is_on


@pytest.mark.parametrize(
    ("said", "steer", "body"),
    [
        ("/plan", {"agent": "plan"}, ""),
        ("/Build do it !`rm x`\nnow", {"agent": "build"}, "do it !`rm x`\nnow"),
        ("/agent Review\nthe diff", {"agent": "review"}, "the diff"),
        ("/model GPT, try again", {"model": "openai/gpt-5"}, "try again"),
        ("/model sonnet-4 please", {"model": "anthropic/sonnet-4"}, ""),
        ("/compact", {"compact": True}, ""),
    ],
)
def test_steering(desk, said, steer, body):
    desk.reply(idle(desk), said)
    [offer] = desk.offers
    assert (offer["steer"], offer["body"], bool(offer["texts"])) == (steer, body, bool(body))
    desk.take()
    assert ["Continue" in links(mail) for mail in desk.mails()] == [True] * (not body)


@pytest.mark.parametrize(
    ("said", "count"), [("/model", 4), ("/model llama hi", 4), ("/model sonnet", 2)]
)
def test_a_model_that_is_not_clear_gets_buttons(desk, said, count):
    desk.reply(idle(desk), said)
    [listing] = desk.mails()
    assert not desk.offers and list(links(listing)) == MODELS[:count]
    assert "cc" not in "".join(link.partition("body")[2] for link in links(listing).values())
    desk.receive(tap(listing, MODELS[1]))
    desk.reply(listing, "1")
    assert [offer["steer"]["model"] for offer in desk.offers] == [MODELS[1], MODELS[0]]


def test_the_idle_mail_of_a_session_in_plan_has_a_build_button(desk):
    desk.receive(tap(idle(desk, agent="plan"), "Build"))
    assert desk.offers[0]["steer"] == {"agent": "build"} and desk.offers[0]["texts"]


@pytest.mark.parametrize(
    ("said", "directory"),
    [
        ("@Blog fix it", "/a/blog"),
        ("@/b/api: fix it", "/b/api"),
        ("@my site\nfix it", "/a/my site"),
        ("@api fix it", None),
        ("@blogs fix it", None),
        ("@blog", None),
    ],
)
def test_new_in_another_project_never_guesses(desk, said, directory):
    mail = idle(desk)
    for known in ("/a/blog", "/a/api", "/b/api", "/a/my site"):
        desk.connect(known, known)
    desk.reply(mail, f"/new {said}")
    made = [(offer["directory"], offer["body"]) for offer in desk.offers]
    assert made == ([(directory, "fix it")] if directory else [])
    lists = [said in text_of(one) and "/b/api" in text_of(one) for one in desk.mails()]
    assert lists == [True] * (not directory)


def test_the_status_can_be_acted_on(desk):
    desk.report(id="ses_gone", client="crashed", title="Old work")
    desk.mails(after=MINUTE)
    facts = {"title": "Storage", "agent": "plan", "model": MODELS[2], "lastText": "I will build"}
    desk.report(prompts=[PROMPT], **facts)
    desk.reply(desk.mails()[0], "yes", Authentication_Results="mx; spf=fail")
    [held] = desk.mails()
    desk.now += 65 * MINUTE
    [status] = summon(desk)
    shown = ("shop: Storage", "waiting for 1 h 5 min", "plan · openai/gpt-5", "I will build")
    assert all(part in text_of(status) for part in (*shown, "Old work", "gone with", "@shop"))
    assert held["X-AFK-Mail"] not in text_of(status) + text_of(status, "html")

    desk.receive(tap(status, "Send again: run make"))
    desk.reply(desk.mails()[0], "yes")
    desk.receive(tap(status, "Write", lambda _: "hello"))  # the last session's
    desk.receive(tap(status, "Stop"))
    done = [(delivery.session_id, delivery.command) for delivery in desk.deliveries]
    assert done == [(SESSION, "answer"), ("ses_gone", "stop")]
