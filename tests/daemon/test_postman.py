import os
import signal
import subprocess
from contextlib import closing

import pytest

from afk.sandbox.processes import wait_for
from tests.support.bench import SESSION, ago
from tests.support.proxy import Connection, Proxy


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


def notify(client, subject, session=SESSION):
    return client.tool(client.session(session), "notify_user", subject=subject, message="m")


def test_the_next_mail_needs_no_login(daemon):
    client = daemon.client()
    decide(daemon, client)
    logins = len(daemon.smtp.logins)
    notify(client, "Second")
    assert daemon.smtp.matching("Second") and len(daemon.smtp.logins) == logins


def go_silent(link):
    link.silent = True


def refuse_more(link):
    link.say(b"421 4.7.0 too many messages on this connection")


@pytest.mark.parametrize("fault", [Connection.cut, go_silent, refuse_more])
def test_a_connection_that_has_gone_stale_costs_no_mail(home, fault):
    with closing(Proxy(home.smtp.port)) as proxy:
        home.configure(smtp={"port": proxy.port})
        home.start()
        decide(home, client := home.client())
        proxy.each(fault)
        assert "queued" not in notify(client, "Second")
        assert len(home.smtp.matching("Second")) == 1


def test_a_slow_git_holds_back_only_its_own_session(home, tmp_path):
    slow = tmp_path / "slow"
    subprocess.run(["git", "init", "-q", slow], check=True)
    (slow / ".git/config").unlink()
    os.mkfifo(slow / ".git/config")  # git waits for a writer
    home.start()
    home.switch("on")
    stuck, other = home.client(str(slow)), home.client()
    stuck.report(stuck.session("ses_slow", "failed", problem="Behind git"))
    wait_for(lambda: home.status()["outbox"]["queued"] == 1)
    notify(other, "Not held")
    assert home.smtp.matching("Not held") and not home.smtp.matching("Behind git")
    writer = os.open(slow / ".git/config", os.O_RDWR)
    (slow / ".git/config").unlink()
    os.close(writer)
    home.smtp.wait_for("Behind git")
