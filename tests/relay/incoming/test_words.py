import pytest
from hypothesis import given
from hypothesis import strategies as st

from afk.protocol import Question
from afk.relay.incoming import words
from afk.relay.incoming.questions import match

YES = [
    "yes",
    "y",
    "ok",
    "sure",
    "go ahead",
    "allow",
    "approve",
    "是",
    "好",
    "好的",
    "同意",
    "允许",
    "可以",
]
VERDICTS = {
    "once": ["/yes", "/YES\n\nAnna\nACME Ltd", "Go  ahead.", "好的。", "ＯＫ！"],
    "always": ["always", "Always!", "/always\nAnna"],
    "unclear": [
        "",
        "yes?",
        "好？",
        "yes but back up first",
        "Yes\n\nThanks",
        "Hi,\nok",
        "好的，但先备份",
        "/yes but wait",
        "always?",
        "Hmm, yes",
        "sure...",
        "ok…",
        "好啊",
    ],
    "reject": [
        "no",
        "/no\nyes is my signature",
        "not ok",
        "don't allow that",
        "you should not",
        "不可以",
        "yesterday's is fine",
        "no, not yes",
        "No.\nAlways use the bin",
        "/no.\nok to move it",
        "好像不对，别删",
    ],
}


@pytest.mark.parametrize(
    ("verdict", "said"), [(v, s) for v, all_ in VERDICTS.items() for s in all_]
)
def test_verdicts(verdict, said):
    assert words.verdict(said) == verdict


@given(
    st.sampled_from(YES),
    st.sampled_from(["", ".", "!"]),
    st.sampled_from([" ", "\n", ", "]),
    st.text("abcyes好1?", min_size=1),
)
def test_a_yes_approves_only_alone(yes, end, gap, more):
    assert words.verdict(yes.upper() + end) == "once"
    assert words.verdict(yes + end + gap + more) == "unclear"
    assert words.verdict(more + gap + yes) not in ("once", "always")


@pytest.mark.parametrize(
    ("said", "command"),
    [
        ("/Status", "status"),
        ("/diff \nAnna", "diff"),
        ("/stop/here.txt", None),
        ("/help me", None),
        ("see\n/stop", None),
    ],
)
def test_commands(said, command):
    assert words.command(said) == command


def question(*labels, multiple=False):
    return Question(text="?", options=[{"label": label} for label in labels], multiple=multiple)


COLOUR, SIZES = question("Red", "Dark blue"), question("S", "M", "X, L", multiple=True)


@pytest.mark.parametrize(
    ("said", "questions", "matched"),
    [
        ("2", [COLOUR], [["Dark blue"]]),
        ("２。", [COLOUR], [["Dark blue"]]),
        ("red.", [COLOUR], [["Red"]]),
        ("/pick 2\nDark\nblue\n\nAnna", [COLOUR], [["Dark blue", "Anna"]]),
        ("2", [question("4", "8", "2")], [["2"]]),
        ("3", [COLOUR], None),
        ("1, 2", [COLOUR], None),
        ("green\nplease", [COLOUR], None),
        ("1 3", [SIZES], [["S", "X, L"]]),
        ("s and m", [SIZES], [["S", "M"]]),
        ("2\n1，2", [COLOUR, SIZES], [["Dark blue"], ["S", "M"]]),
        ("1. green\n2. 2", [COLOUR, SIZES], [["green"], ["M"]]),
        ("Q1: \nQ2: M\nAnna", [COLOUR, SIZES], [[], ["M", "Anna"]]),
        ("1\nbig enough", [COLOUR, SIZES], [["Red"], ["big enough"]]),
        ("green\nbig enough", [COLOUR, SIZES], [["green"], ["big enough"]]),
        ("whatever you think", [COLOUR, SIZES], None),
        ("Q1: a\nQ7: b\nc", [COLOUR, SIZES], None),
    ],
)
def test_answers_are_matched_to_questions(said, questions, matched):
    assert match(said, said, questions) == matched
