from hypothesis import given
from hypothesis import strategies as st

from afk.mail.token import Verifier, base36, defuse, sign

sessions = st.text("abcXYZ019", min_size=1, max_size=30).map("ses_{}".format)
moments = st.integers(1, 2**50)
tokens = st.builds(lambda s, at: sign("key", s, at and base36(at)), sessions, st.none() | moments)
verifier = Verifier("key", lambda _: None)


def test_the_originals_test_vector():
    secret = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f"
    assert (
        str(sign(secret, "ses_abc123XYZ", None))
        == "[omo:ses_abc123XYZ.9daeea5067a804cb6a9f447eb71a130e]"
    )


@given(tokens, st.text(), st.text(), st.integers(0, 90))
def test_a_token_is_found_among_any_words_even_if_folded(token, before, after, fold):
    assert verifier.in_subject(f"{before}{str(token)[:fold]} {str(token)[fold:]}{after}") == token


@given(tokens, st.data())
def test_no_changed_token_verifies(token, data):
    text = str(token)
    at, other = data.draw(st.integers(0, len(text) - 1)), data.draw(st.sampled_from("0aZ._]"))
    if text[at] != other:
        assert verifier.in_subject(text[:at] + other + text[at + 1 :]) is None
    assert Verifier("other key", lambda _: None).in_subject(text) is None
    assert verifier.in_subject(defuse(text)) is None


@given(sessions, moments, moments)
def test_ids_carry_the_token_and_the_last_wins(session, first, second):
    earlier, token = (sign("key", session, base36(at)) for at in (first, second))
    assert token.issued == second and len(token.reference) <= 60
    thread = f"{earlier.message_id} {token.reference} <replaced@provider.test>"
    assert Verifier("key", lambda _: session).in_ids(thread) == token
    assert Verifier("key", lambda _: session + "x").in_ids(thread) is None
