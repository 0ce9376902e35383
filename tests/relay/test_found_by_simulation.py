import itertools
from unittest import mock

import pytest

from afk.clock import HOUR, MINUTE
from afk.errors import StorageError
from afk.sandbox.mail_app import reply_to
from afk.sandbox.smtp import text_of
from tests.relay.incoming.test_loops import respond
from tests.relay.outgoing.test_sending import permission, verdicts

WAS_HEARD = "afk.store.backlog.Backlog.was_heard"


def test_an_opencode_that_was_given_up_once_is_missed_again_in_the_same_turn(desk):
    since = desk.now
    for _ in range(2):
        desk.report(since=since)
        desk.relay.clients.leave(desk.client)
        [mail] = desk.mails(after=MINUTE)
        assert mail["Subject"].startswith("Gone")
        desk.client = desk.connect()


def test_the_owner_is_heard_hours_after_a_loop(desk):
    sent = respond(desk, (f"Ticket {number} is open" for number in itertools.count()))
    desk.mails(after=2 * HOUR)
    desk.reply(sent[30], "I am back")
    assert desk.bodies == ["I am back"]


def test_the_whole_mail_follows_a_bare_one_that_went_as_the_refusals_ended(desk):
    desk.refusal = lambda _: "554 5.7.1 spam" * (len(desk.tries) < 3)
    permission(desk)
    bare, whole = [mail for _ in range(6) for mail in desk.mails(after=MINUTE)]
    assert "make deploy" not in text_of(bare) and "make deploy" in text_of(whole)
    desk.reply(whole, "yes, I think")
    desk.reply(desk.mails()[0], "yes")
    assert verdicts(desk) == ["once"]


def test_content_that_is_always_refused_gives_one_bare_mail(desk):
    desk.refusal = lambda mail: "554 5.7.1 spam" * ("casino" in text_of(mail))
    permission(desk, "curl casino")
    assert len([mail for _ in range(9) for mail in desk.mails(after=HOUR)]) == 1
    assert not desk.relay.outbox.queued()


def test_an_unclear_answer_comes_back_though_its_prompt_has_closed_meanwhile(desk):
    permission(desk)
    desk.reply(desk.mails()[0], "yes, but on staging")
    desk.report()
    [told] = desk.mails() + desk.mails()
    assert "yes, but on staging" in text_of(told)


@pytest.mark.parametrize("command", ["/stop", "/plan tidy up"])
def test_a_command_goes_to_no_session_from_a_hold_that_belongs_to_none(desk, command):
    desk.relay.outages.mailbox_failed("wrong password", True)
    desk.receive(reply_to(desk.mails()[0], "hello"), folder="junk")
    desk.reply(desk.mails()[0], command)
    [told] = desk.mails()
    assert "belongs to no session" in told["Subject"] and not desk.deliveries


def test_notices_about_a_rule_that_keeps_failing_feed_no_loop(desk):
    with mock.patch("afk.relay.incoming.words.command", side_effect=KeyError):
        sent = respond(desk, (f"Ticket {number} is open" for number in itertools.count()))
    assert 30 < len(sent) < 40


def test_a_mail_outlives_a_fault_that_passes(desk):
    mail = desk.decision()
    with mock.patch(WAS_HEARD, side_effect=[KeyError, False]):
        desk.reply(mail, "take B")
    assert desk.bodies == ["take B"]


def test_a_full_disk_keeps_a_reply_in_the_mailbox_that_was_being_given_back(desk):
    mail = desk.decision()
    with (
        mock.patch("afk.relay.incoming.gates.refusal", side_effect=KeyError),
        mock.patch(WAS_HEARD, side_effect=StorageError("full")),
        pytest.raises(StorageError),
    ):
        desk.reply(mail, "take B")


def test_unread_text_comes_back_when_a_second_opencode_finishes_a_stop(desk):
    desk.report()
    mail = desk.decision()
    desk.reply(mail, "take B")
    desk.take("1")
    desk.reply(mail, "/stop")
    assert desk.claim("2")
    desk.relay.clients.leave(desk.client)
    desk.client = desk.connect("restarted")
    desk.mails(after=5 * MINUTE)
    desk.take("2")
    assert [told for told in desk.mails() if "take B" in text_of(told)]


def test_a_reply_is_read_though_the_mail_that_it_quotes_has_no_html(desk):
    with mock.patch("afk.mail.html.render", side_effect=KeyError):
        reply = reply_to(desk.decision(), "take B")
        reply.set_content("take B\n\n> Which one?\n> and hurry\n")
        desk.receive(reply)
    [body] = desk.bodies
    assert body.startswith("take B")
