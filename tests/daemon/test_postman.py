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


def test_a_refused_mail_shows_in_status_and_goes_when_the_server_relents(daemon):
    daemon.smtp.refusal = "550 5.4.5 Daily user sending limit exceeded"
    result = decide(daemon, daemon.client())
    assert "queued" in result and "sending limit" in result
    assert "sending limit" in daemon.afk("status").stdout
    daemon.smtp.refusal = ""
    daemon.smtp.wait_for("Which?")
    wait_for(lambda: not daemon.status()["problems"])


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
