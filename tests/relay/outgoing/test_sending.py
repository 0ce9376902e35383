import subprocess

import pytest

from afk.clock import HOUR, MINUTE, SECOND
from afk.mail import refusals
from afk.sandbox.mail_app import new_mail
from afk.sandbox.smtp import text_of

LIMITS = [
    "550 5.4.5 Daily user sending limit exceeded",
    "550 Sender frequency limited",
    "554 5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException",
    "451 4.3.0 try later",
]


def permission(desk, command="make deploy", **more):
    desk.report(
        prompts=[{"kind": "permission", "id": "1", "action": "bash", "command": command} | more]
    )


def verdicts(desk):
    return [delivery.answer.decision for delivery in desk.deliveries]


def bounce(mail, status, action="failed"):
    report = f"Action: {action}\nStatus: {status}\n\nContent-Type: message/rfc822\n\n"
    return new_mail("Undelivered", report + mail.as_string(), "MAILER-DAEMON@example.test")


@pytest.mark.parametrize("answer", LIMITS)
def test_a_refused_mail_is_tried_again_from_five_seconds_to_fifteen_minutes(desk, answer):
    desk.refusal, pauses = lambda _: answer, []
    permission(desk)
    for _ in range(10):
        desk.mails(after=pauses[-1] if pauses else 0)
        pauses.append(desk.relay.sending.due()[1] - desk.now)
    assert pauses == [5 * SECOND << n for n in range(8)] + [15 * MINUTE] * 2
    assert len(desk.tries) == 10 and any(answer in one for one in desk.relay.sending.problems())
    desk.refusal = lambda _: ""
    [mail] = desk.mails(after=15 * MINUTE)
    assert "short form" not in text_of(mail) and not any(desk.relay.sending.problems())
    desk.reply(mail, "yes")
    assert verdicts(desk) == ["once"]


def test_after_a_refusal_for_size_a_short_form_goes_and_can_be_answered(desk):
    desk.refusal = lambda mail: "552 5.3.4 too big" * (len(mail.as_bytes()) > 20_000)
    permission(
        desk, changes=[{"path": "big.txt", "diff": "+line\n" * 10_000, "leftOut": 7_000_000}]
    )
    [mail] = desk.mails() + desk.mails(after=5 * SECOND)
    assert all(part in text_of(mail) for part in ("make deploy", "big.txt", "60,000", "7,000,000"))
    desk.reply(mail, "yes")
    assert verdicts(desk) == ["once"]


def test_a_form_that_cannot_show_the_command_can_deny_it_but_not_allow_it(desk):
    desk.refusal = lambda mail: "554 5.7.1 spam" * ("casino" in text_of(mail))
    permission(desk, "curl casino")
    [mail] = [mail for _ in range(3) for mail in desk.mails(after=MINUTE)]
    desk.reply(mail, "yes")
    [told] = desk.mails()
    desk.reply(told, "yes")
    assert "Nothing ran" in text_of(told) and not desk.deliveries
    desk.reply(told, "no, skip it")
    assert verdicts(desk) == ["reject"]


@pytest.mark.parametrize(
    ("status", "action", "again"),
    [
        ("5.2.2", "failed", 1),
        ("5.3.4", "failed", 1),
        ("5.1.1", "failed", 0),
        ("4.2.2", "delayed", 0),
    ],
)
def test_a_bounced_mail_goes_again_where_that_can_help(desk, status, action, again):
    mail = desk.decision(question="Is the mailbox full, or is this spam?")
    for _ in range(2):
        desk.receive(bounce(mail, status, action))
    assert any(desk.relay.sending.problems()) == (action == "failed")
    assert [one["Subject"] for one in desk.mails(after=HOUR)] == [mail["Subject"]] * again


def test_a_bounce_in_plain_words_gives_its_reason():
    raw = "From: MAILER-DAEMON\n\nSorry.\n<a@b>:\n552: 1 Mailbox is full\n\nFrom: afk\n\n550 spam"
    assert refusals.read_bounce(raw) == ("552: 1 Mailbox is full", True)


def test_text_or_a_path_that_is_hard_to_mail_goes_all_the_same(desk, tmp_path):
    subprocess.run(["git", "init", "-q", project := tmp_path / "two\nlines"], check=True)
    (project / "new.py").write_text("pass\n")
    desk.report(
        "idle",
        directory=str(project),
        lastText="See <http://xn--ib9b.com>",
        edited=[str(project / "new.py")],
    )
    [mail] = desk.mails(after=HOUR)
    assert "xn--ib9b.com" in text_of(mail, "html") and "new.py" in text_of(mail)


def test_a_mail_that_waited_says_what_is_true_when_it_goes(desk):
    def after_a_wait(change):
        desk.refusal = lambda _: "451 later"
        desk.mails(after=2 * MINUTE)
        change()
        desk.refusal = lambda _: ""
        return [text_of(mail) for mail in desk.mails(after=MINUTE)]

    desk.report("failed", problem="No credit")
    assert after_a_wait(lambda: desk.report("aborted")) == []
    desk.report("idle", lastText="Done")
    [idle] = after_a_wait(lambda: desk.relay.clients.leave(desk.client))
    assert "opencode has closed" in idle and "to continue" not in idle
    desk.report("working")
    [back] = after_a_wait(lambda: desk.connect("restarted"))
    assert "running again" in back and "is gone" not in back


def test_a_stop_that_was_not_sent_before_the_user_came_back_is_sent_if_they_leave(desk):
    desk.report("failed", problem="No credit")
    desk.relay.review()
    desk.relay.away.switch("off")
    assert not desk.mails()
    desk.relay.away.switch("on")
    assert ["No credit" in text_of(mail) for mail in desk.mails()] == [True]
