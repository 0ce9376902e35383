import pytest

from afk.clock import HOUR, SECOND
from afk.mail.token import sign
from afk.protocol import Decline, Report
from afk.sandbox.imap import USER
from afk.sandbox.mail_app import new_mail
from afk.sandbox.processes import wait_for
from afk.sandbox.smtp import text_of
from tests.support.bench import SESSION, SHOP


def test_the_client_that_last_ran_a_session_gets_its_replies(daemon):
    plain, first = daemon.listen(), daemon.client(SHOP, SESSION)
    last = daemon.client(SHOP, SESSION)
    daemon.write("hello")
    delivery = last.next()
    assert not plain.claim(delivery) and not first.claim(delivery) and last.claim(delivery)
    assert not plain.deliveries and not first.deliveries


def test_a_client_that_drops_has_time_to_return(daemon):
    other, owner = daemon.client(), daemon.client(SHOP, SESSION)
    owner.close()
    wait_for(lambda: len(daemon.status()["clients"]) == 1)
    daemon.settle(daemon.write("hello"))
    assert daemon.client(name=owner.id).take()["body"] == "hello"
    assert not other.deliveries


def test_then_its_work_goes_to_its_directory_and_last_to_a_plain_stream(home):
    home.configure(tuning={"clientGraceMs": 100})
    home.start()
    plain, elsewhere, neighbour = home.listen(), home.client("/nowhere/else"), home.client()
    home.client(SHOP, SESSION).close()
    home.write("one")
    assert neighbour.take()["body"] == "one"
    neighbour.close()
    home.write("two")
    assert plain.take()["body"] == "two"
    assert not elsewhere.deliveries


def test_a_session_that_no_client_has_goes_to_a_plain_stream(daemon):
    plain, client = daemon.listen(), daemon.client()
    daemon.write("hello")
    delivery = client.next()
    assert client.claim(delivery)
    client.post("/decline", delivery, reason="missing")
    assert plain.take()["body"] == "hello"


def test_a_dead_claimants_delivery_is_offered_again_on_the_open_streams(home):
    home.configure(tuning={"claimTtlMs": 200})
    home.start()
    dying, other = home.listen(), home.listen()
    home.write("plain")
    assert dying.claim(dying.next()) and other.next()
    dying.close()
    assert other.take()["body"] == "plain"

    neighbour, owner = home.client(), home.client(SHOP, SESSION)
    home.write("named")
    assert owner.claim(owner.next())
    owner.close()
    assert neighbour.take(timeout=8)["body"] == "named"


def test_a_reply_with_no_opencode_waits_and_one_notice_says_so(desk):
    desk.report("aborted")
    desk.relay.clients.leave(desk.client)
    desk.reply(desk.decision(), "hello")
    assert not desk.mails(after=59 * SECOND)
    [notice] = desk.mails(after=2 * SECOND)
    assert "waits" in notice["Subject"] and not desk.mails(after=HOUR) and not desk.offers
    desk.connect("later")
    desk.mails()
    assert [offer["body"] for offer in desk.offers] == ["hello"]


def test_a_delivery_that_opencode_fails_is_tried_again_and_the_user_is_told(desk):
    desk.report()
    desk.reply(desk.decision(), "hello")
    claim = {"uid": "1", "session_id": SESSION, "instance_id": "client"}
    assert desk.claim()
    desk.relay.dispatch.decline(Decline(**claim, reason="failed", detail="no such agent"))
    assert len(desk.offers) == 1
    [notice] = desk.mails(after=61 * SECOND)
    assert "no such agent" in text_of(notice) and len(desk.offers) == 2


@pytest.mark.parametrize("state", ["frozen", "claimed", "never reports"])
def test_a_reply_that_a_client_does_not_take_comes_back_in_a_notice(desk, state):
    desk.report("aborted")
    desk.client.ready = state != "never reports"
    desk.reply(desk.decision(), "hello")
    assert state != "claimed" or desk.claim()
    assert not desk.mails(after=59 * SECOND)
    [notice] = desk.mails(after=2 * SECOND)
    assert "does not respond" in text_of(notice) and "hello" in text_of(notice)
    assert desk.bodies == ["hello"] and not desk.mails(after=HOUR)


@pytest.mark.parametrize(
    ("version", "is_safe"),
    [("1.18.14", False), ("1.9.99", False), ("local", False), ("1.18.15", True), ("2.0.0", True)],
)
def test_an_old_opencode_is_given_no_text(desk, version, is_safe):
    desk.relay.report(Report(instance_id="client", version=f"opencode {version}", sessions=[]))
    desk.report("aborted")
    desk.receive(new_mail(f"Re: {sign(desk.state.secret, SESSION, None)}", "hello", USER))
    notices = [mail["Subject"] for mail in desk.mails(faulty=True)]
    assert len(desk.offers) == is_safe and any(desk.relay.problems()) != is_safe
    assert ["upgrade opencode" in subject for subject in notices] == [True] * (not is_safe)


def test_stop_returns_the_text_that_waited(desk):
    update = desk.decision()
    desk.report(prompts=[{"kind": "permission", "id": "1", "action": "bash"}])
    desk.reply(update, "also fix the docs")
    desk.reply(desk.mails()[0], "/stop")
    desk.report("aborted")
    desk.take("2", unread=["and the tests"])
    [stopped] = map(text_of, desk.mails())
    assert "also fix the docs" in stopped and "and the tests" in stopped and not desk.deliveries


def test_a_prompt_that_its_answer_did_not_close_is_mailed_again(desk):
    desk.report(prompts=[{"kind": "permission", "id": "1", "action": "bash"}])
    desk.reply(desk.mails()[0], "yes")
    desk.take()
    assert not desk.mails(after=59 * SECOND)
    assert [mail["Subject"].split()[0] for mail in desk.mails(after=SECOND)] == ["Allow?"]
