import pytest

from afk.clock import DAY, HOUR, MINUTE, SECOND, local
from afk.relay.letters import agent
from afk.sandbox.smtp import text_of
from tests.support.bench import SESSION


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


def test_a_session_with_no_output_is_mailed_once_and_a_reply_does_not_abort_it(desk):
    began = desk.now
    desk.report(running=[{"tool": "task", "since": began}])
    assert not desk.mails(after=9 * MINUTE)
    call = {"tool": "bash", "what": "npm run dev", "since": desk.now}
    desk.report(id="ses_child", parentID=SESSION, running=[call])
    assert not desk.mails(after=9 * MINUTE)
    [mail] = desk.mails(after=MINUTE)
    assert mail["Subject"].startswith("Stalled [shop]") and "npm run dev" in mail["Subject"]
    assert f"since {local(call['since'])}" in text_of(mail) and "Stop: /stop" in text_of(mail)
    assert not desk.mails(after=7 * DAY)
    desk.reply(mail, "how is it going?")
    assert desk.offers[-1]["interrupt"] is False


def test_a_subagent_that_hangs_behind_an_idle_session_is_mailed(desk):
    desk.report("idle")
    desk.report(id="ses_child", parentID=SESSION)
    assert [mail["Subject"].split()[0] for mail in desk.mails(after=11 * MINUTE)] == ["Stalled"]


def test_a_clock_that_ran_fast_delays_nothing(desk):
    desk.now += 5 * HOUR
    for number in range(20):
        desk.relay.outbox.update(SESSION, agent.update(desk.settings.text, "news", str(number)))
    desk.report("idle", id="ses_idle")
    desk.report("failed", problem="First")
    assert len(desk.mails()) == 21
    desk.now -= 5 * HOUR
    desk.relay.outbox.update(SESSION, agent.update(desk.settings.text, "news", "more"))
    desk.report("failed", client=desk.connect("restarted").id, problem="Second")
    mails = desk.mails()
    assert sorted(mail["Subject"].split()[0] for mail in mails) == ["Error", "Idle", "Update"]
    assert all(abs(mail["Date"].datetime.timestamp() * 1000 - desk.now) < MINUTE for mail in mails)


def test_the_machine_is_needed_for_twelve_hours_after_the_last_work_or_mail(desk):
    desk.report("idle")
    desk.mails(after=HOUR)
    mailed_at = desk.now
    desk.now += HOUR
    assert abs(desk.relay.awake_until() - (mailed_at + 12 * HOUR)) < SECOND
    desk.relay.away.switch("off")
    assert not desk.relay.awake_until()


@pytest.mark.parametrize(("login_refused", "wait"), [(True, 0), (False, 5 * MINUTE)])
def test_one_mail_says_that_afk_cannot_hear_and_one_that_it_can(desk, login_refused, wait):
    outages = desk.relay.outages
    outages.mailbox_failed("a blip", False)
    assert not desk.mails(after=4 * MINUTE)
    outages.mailbox_works()
    assert not desk.mails(after=HOUR)
    outages.mailbox_failed("the cause", login_refused)
    [warning] = desk.mails(after=wait)
    assert "the cause" in text_of(warning) and not desk.mails(after=DAY)
    outages.mailbox_works()
    assert ["again" in mail["Subject"] for mail in desk.mails()] == [True]
