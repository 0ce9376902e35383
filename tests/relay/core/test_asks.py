from hypothesis import given, settings
from hypothesis import strategies as st

from afk import paths
from afk.clock import DAY
from afk.mail.token import sign
from afk.sandbox.imap import USER
from afk.sandbox.mail_app import new_mail
from afk.store.records import Decision
from tests.support.bench import SESSION
from tests.support.desk import Desk

ENDS = {"answer": "answered", "withdraw": "withdrawn", "expire": "expired"}


@settings(max_examples=30)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from(sorted(ENDS)))))
def test_the_first_event_ends_an_ask_for_good_and_no_other(events):
    with Desk() as desk:
        asks, expected = desk.relay.asks, {}
        for key in "abc":
            asks.save(Decision(key=key, session_id=SESSION))
        for key, event in events:
            assert asks.close(asks.get(key), event) == (key not in expected)
            expected.setdefault(key, ENDS[event])
        assert [asks.get(key).state for key in "abc"] == [
            expected.get(key, "open") for key in "abc"
        ]


def test_state_is_pruned_with_the_token_and_an_old_mail_still_never_runs_twice(desk):

    desk.decision()
    old, arrived = new_mail(f"Re: {sign(desk.state.secret, SESSION, None)}", "go", USER), desk.now
    desk.receive(old)
    backlog = desk.state.backlog
    backlog.remove(backlog.pending.get("1"), delivered=True)
    desk.relay.cursor.flagged([1])
    desk.mails(after=29 * DAY)
    assert backlog.uids.keys() and desk.state.sent.keys()
    desk.mails(after=2 * DAY)
    tables = (backlog.uids, backlog.heard, desk.state.sent, desk.state.asks, desk.state.sessions)
    assert not any(table.keys() for table in tables)
    assert paths.journal_file().read_text() == "[]\n"
    desk.receive(old, arrived)
    assert not desk.bodies and desk.last_gate == "not_expired"


def test_only_a_second_answer_to_a_decision_is_late_and_it_leaves_the_next_open(desk):
    first = desk.decision()
    desk.relay.outbox.tell(SESSION, "modeOff")
    desk.reply(desk.mails()[0], "thanks")
    assert not desk.asks
    desk.reply(first, "the first way")
    desk.decision("Next?")
    desk.reply(first, "no, the second")
    assert [delivery.remark for delivery in desk.deliveries] == [None, None, "late"]
    assert desk.asks == ["decision"]


def test_a_reply_to_a_mail_that_afk_has_no_record_of_is_marked(desk):
    mail = desk.decision()
    desk.state.sent.drop()
    desk.reply(mail, "yes")
    assert [delivery.remark for delivery in desk.deliveries] == ["unplaced"]
