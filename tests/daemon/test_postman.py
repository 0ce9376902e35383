import itertools
import signal

from afk.sandbox.processes import wait_for
from tests.support.bench import SESSION, ago


def decide(home, client):
    home.switch("on")
    return client.tool(client.session(SESSION), "request_decision", subject="Which?", question="q")


def test_while_smtp_is_down_mail_waits_even_across_a_kill(daemon):
    daemon.smtp.close()
    assert "queued" in decide(daemon, daemon.client())
    assert "1 queued" in daemon.afk("status").stdout
    daemon.stop(signal.SIGKILL)
    daemon.smtp.open()
    daemon.start()
    daemon.settle()
    assert len(daemon.smtp.matching("Which?")) == 1


def test_after_a_4xx_the_pause_doubles_from_a_second(daemon):
    daemon.smtp.refusal = "451 try later"
    assert "queued" in decide(daemon, daemon.client())
    wait_for(lambda: len(daemon.smtp.attempts) == 2)
    daemon.smtp.refusal = ""
    daemon.smtp.wait_for("Which?")
    first, second = (b - a for a, b in itertools.pairwise(daemon.smtp.attempts))
    assert first >= 1 and second >= 2


def test_a_5xx_goes_to_the_agent_at_once_or_later_and_to_status(daemon):
    client, daemon.smtp.refusal = daemon.client(), "550 no such user"
    result = decide(daemon, client)
    assert result.startswith("[ERROR]") and "550 no such user" in result
    assert "550 no such user" in daemon.afk("status").stdout

    daemon.smtp.refusal = "451 try later"
    assert "queued" in decide(daemon, client)
    daemon.smtp.refusal = "554 spam"
    [told] = client.take()["texts"]
    assert "554 spam" in told and "could not send" in told
    assert not daemon.status()["asks"] and not daemon.status()["outbox"]["queued"]


def test_with_a_wrong_password_the_agent_is_told_and_other_mail_waits(home):
    home.configure(smtp={"password": "wrong-secret"})
    home.start()
    client = home.client()
    for _ in range(3):
        assert "refused the password" in decide(home, client)
    client.report(client.session("ses_idle", "idle", since=ago(61)))
    wait_for(lambda: home.status()["outbox"]["queued"] == 1)
    assert "refused the password" in home.afk("status").stdout
    assert home.smtp.logins == [b"wrong-secret"]
