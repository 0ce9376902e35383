from afk.clock import DAY, HOUR, SECOND
from afk.mail.errors import Rejected
from afk.sandbox.smtp import text_of


def test_retrying_is_mailed_after_two_minutes_and_once(desk):
    retry = {"since": desk.now, "problem": "Rate limited", "nextTry": desk.now + HOUR}
    desk.report("retrying", **retry)
    assert not desk.mails(after=119 * SECOND)
    [mail] = desk.mails(after=2 * SECOND)
    assert "Rate limited" in text_of(mail) and "tries again at" in text_of(mail)
    desk.report("retrying", **retry)
    assert not desk.mails(after=HOUR)


def test_an_error_from_before_the_user_left_is_mailed_but_an_old_pause_is_not(desk):
    desk.relay.away.switch("off")
    desk.report("failed", problem="No credit")
    desk.report("idle", id="ses_seen")
    assert not desk.mails(after=DAY)
    desk.relay.away.switch("on")
    assert ["No credit" in text_of(mail) for mail in desk.mails()] == [True]


def test_an_exit_is_news_only_for_a_session_that_was_working_or_waiting(desk):
    desk.report("aborted")
    desk.decision()
    desk.report("working", id="ses_working")
    desk.report("working", id="ses_child", parentID="ses_working")
    desk.report("aborted", id="ses_done")
    desk.relay.clients.leave(desk.client)
    assert not desk.mails(after=9 * SECOND)
    subjects = [mail["Subject"] for mail in desk.mails(after=2 * SECOND)]
    assert len(subjects) == 2 and "ses_abc" in subjects[0] and "ses_working" in subjects[1]
    assert not desk.mails(after=DAY) and desk.asks == ["decision"]


def test_an_exit_long_before_the_user_left_is_no_news(desk):
    desk.relay.away.switch("off")
    desk.report()
    desk.relay.clients.leave(desk.client)
    desk.mails(after=11 * SECOND)
    desk.mails(after=2 * HOUR)
    desk.relay.away.switch("on")
    assert not desk.mails()


def test_answering_a_decision_does_not_make_its_pause_news(desk):
    desk.report()
    mail = desk.decision()
    desk.report("idle")
    assert not desk.mails(after=HOUR)
    desk.reply(mail, "A")
    assert not desk.mails()


def test_a_stop_whose_mail_is_refused_gets_one_bare_stand_in(desk):
    outbox = desk.relay.outbox
    for refusals, delivered in ((1, 1), (2, 0)):
        desk.now += SECOND
        desk.report("failed", problem="looks like spam")
        desk.relay.review()
        for _ in range(refusals):
            desk.relay.sending.failed(*outbox.queued(), Rejected("554 no"))
        texts = [text_of(mail) for mail in desk.mails()]
        assert ["554 no" in text and "spam" not in text for text in texts] == [True] * delivered
