from afk.sandbox.processes import wait_for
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
