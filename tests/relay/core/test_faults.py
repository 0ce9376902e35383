from afk.clock import SECOND
from afk.protocol import Report
from afk.relay.incoming import words
from afk.relay.letters import stops
from afk.sandbox.smtp import text_of
from tests.support.bench import SESSION


def test_a_rule_that_fails_for_one_session_leaves_the_rest_and_ends_in_a_mail(desk, monkeypatch):
    def fail_for_one(say, kind, report, real=stops.stop):
        return real(say, kind, report) if report.id != SESSION else 1 / 0

    monkeypatch.setattr(stops, "stop", fail_for_one)
    desk.report("failed", problem="First")
    desk.report("failed", id="ses_other", problem="Second")
    [other] = desk.mails(faulty=True)
    [notice] = desk.mails(after=6 * SECOND, faulty=True)
    assert "Second" in text_of(other) and "ZeroDivisionError" in text_of(notice)
    assert any(desk.relay.problems()) and not desk.mails(after=60 * SECOND, faulty=True)
    monkeypatch.undo()
    assert ["First" in text_of(mail) for mail in desk.mails()] == [True]


def test_a_reply_that_a_rule_fails_on_comes_back(desk, monkeypatch):
    mail = desk.decision()
    monkeypatch.setattr(words, "command", lambda _: 1 / 0)
    desk.reply(mail, "precious words")
    assert ["precious words" in text_of(notice) for notice in desk.mails()] == [True]
    assert desk.asks == ["decision"] and not desk.bodies


def test_a_damaged_row_is_set_aside_with_a_notice(desk):
    desk.reply(desk.decision(), "first")
    desk.report("failed", id="ses_other", problem="No credit")
    desk.state._ledger.run("UPDATE pending SET body = CAST(x'7bff' AS TEXT)")
    texts = [text_of(mail) for mail in desk.mails()]
    assert ["No credit" in texts[0], "damaged" in texts[1]] == [True, True] and not desk.mails()


def test_a_report_that_makes_no_sense_costs_no_other_and_hides_no_prompt(desk):
    odd = {"id": SESSION, "since": desk.now, "activity": "working", "nextTry": 10**30, "todos": 1}
    odd["prompts"] = [{"kind": "permission", "id": "per_1", "targets": 7}]
    sound = {"id": "ses_other", "since": desk.now, "activity": "failed", "problem": "No credit"}
    desk.relay.report(Report(instance_id="client", sessions=[odd, {"id": None}, sound]))
    form, error = map(text_of, desk.mails())
    assert "per_1" in form and "/stop" in form and "No credit" in error
