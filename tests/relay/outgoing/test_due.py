from hypothesis import given, settings
from hypothesis import strategies as st

from afk.clock import HOUR, NEVER
from afk.config import Tuning
from afk.protocol import Activity, SessionReport
from afk.relay.outgoing.due import Due, Situation, what_is_due
from afk.store.records import Session

MOMENTS = st.integers(1, 3 * HOUR)
REPORTS = st.builds(
    SessionReport, id=st.just("s"), activity=st.from_type(Activity), since=st.just(HOUR)
)
SESSIONS = st.builds(
    Session,
    prompts_since=st.sampled_from([{}, {"p": HOUR}]),
    key=st.just("s"),
    report=REPORTS,
    owner=st.just("c"),
    gone_at=st.just(0) | MOMENTS,
)


@settings(max_examples=300)
@given(
    st.builds(
        Situation,
        session=SESSIONS,
        family=st.lists(SESSIONS, max_size=2),
        owner_gone_at=MOMENTS | st.just(NEVER),
    ),
    MOMENTS,
)
def test_nothing_becomes_due_before_the_deadline_and_asking_changes_nothing(situation, now):
    before = situation.session.model_copy(deep=True)
    due, deadline = what_is_due(situation, Tuning(), now)
    assert situation.session == before
    assert situation.away or due not in (Due.MAIL, Due.MAIL_SILENCE)
    if due is Due.WATCH:
        assert deadline > now and what_is_due(situation, Tuning(), deadline - 1)[0] is Due.WATCH
