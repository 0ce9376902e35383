import itertools

import pytest

from afk.clock import DAY, HOUR, SECOND

pytestmark = pytest.mark.usefixtures("quickly")  # each test takes up to hundreds of mails


def respond(desk, texts, pause=10 * SECOND):
    """Answers each mail, and ends a turn for each reply, until no mail comes. Gives them all."""
    desk.report("failed", problem="No credit")
    sent = []
    while mails := desk.mails(after=pause):
        sent += mails
        assert len(sent) < 500
        for mail in mails:
            desk.reply(mail, next(texts))
        for delivery in desk.deliveries:
            desk.take(delivery.uid)
            desk.now += 1
            desk.report("failed", problem="No credit")
    return sent


def test_after_thirty_exchanges_replies_are_held_and_a_yes_lets_the_talk_go_on(desk):
    sent = respond(desk, (f"Ticket {number} is open" for number in itertools.count()))
    assert [mail["Subject"].split()[0] for mail in sent] == ["Error"] * 31 + ["Confirm"] * 3
    desk.reply(sent[31], "yes")
    assert desk.bodies == ["Ticket 30 is open"]
    assert [mail["Subject"].split()[0] for mail in desk.mails()] == ["Confirm"]  # was withheld
    desk.reply(sent[0], "and now this")
    assert desk.bodies[-1] == "and now this"


def test_a_withheld_mail_goes_after_a_day(desk):
    respond(desk, (f"Ticket {number} is open" for number in itertools.count()))
    assert len(desk.mails(after=DAY)) == 1


def test_each_withheld_mail_feeds_a_responder_once_a_day_and_they_do_not_multiply(desk):
    texts = (f"Ticket {number} is open" for number in itertools.count())
    last = respond(desk, texts)[30]
    for _ in range(2):
        desk.reply(last, next(texts))
    for _ in range(3):
        assert desk.mails(after=DAY - HOUR) == []
        mails = desk.mails(after=HOUR + SECOND)
        assert len(mails) == 3
        for mail in mails:
            desk.reply(mail, next(texts))


@pytest.mark.parametrize("text", ["yes", "/status", "/nonsense", ""])
def test_a_responder_is_stopped_whatever_it_writes(desk, text):
    assert len(respond(desk, itertools.repeat(text))) < 130


def test_a_person_may_approve_all_day(desk):
    for number in range(130):
        desk.report(prompts=[{"kind": "permission", "id": str(number), "action": "bash"}])
        [mail] = desk.mails(after=SECOND)
        desk.reply(mail, "yes")
        desk.take(str(desk.uid))
    assert "held" not in desk.asks
