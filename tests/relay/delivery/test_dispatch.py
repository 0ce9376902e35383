from afk.clock import HOUR, SECOND
from afk.protocol import Decline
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
