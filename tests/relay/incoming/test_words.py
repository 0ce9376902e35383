import pytest
from hypothesis import given
from hypothesis import strategies as st

from afk.protocol import Question
from afk.relay.incoming import words
from afk.relay.incoming.words.questions import match
from afk.relay.incoming.words.trimmings import without_signature

MEANINGS = {
    "once": """y|Go  ahead.|好的。|ＯＫ！
        |/YES\n\nAnna\nACME Ltd|/yes thanks|Yep, go for it 👍🏽|yesss
        |No worries, run it|Hi,\nok|That’s fine by me
        |go ahead and run it|没问题，继续吧|ok - Sam
        |Sure\n\nKind regards,\nSam Lee\nSenior Developer, Example Inc\n+1 555 010 0199|ok\nSL
        |---\nSam Lee\nPlatform team, Example Ltd\n\nYes please""",
    "always": "always|Always!|/always\nAnna|yes, always|总是允许",
    "unclear": """|yes?|好？|yes but back up first
        |好的，但先备份|/yes but wait|always?|Hmm, yes|sure...
        |ok…|yes and|no, go ahead|we'll do it|delete it|if the tests pass|I don't mind|好了|thanks
        |yes\nSam\nStaging|yes\nThanks\nSam\nOnly The Cache Team|ok\nSam\nUse example.com
        |yes\n---\nskip the lead table|ok\nN|/stop
        |---\nSam Lee\nnot dist\n\nyes|You have my word that this will be safe here""",
    "reject": """no|No.|/no\nyes is my signature|not ok
        |don't do it|you should not|不可以|不要继续|👎
        |no, not yes|No.\nAlways use the bin|好像不对，别删|use the bin
        |/tmp is full, use /var instead
        |wait, run the tests first|用 pnpm""",
    "question": "why?|What does that delete|Is it safe?|为什么要删",
}


@pytest.mark.parametrize(
    ("meaning", "said"), [(m, s.strip()) for m, all_ in MEANINGS.items() for s in all_.split("|")]
)
def test_meanings(meaning, said):
    assert words.meaning(without_signature(said, "Sam Lee")) == meaning


@given(
    st.sampled_from(["yes", "ok please", "好的", "👍", "Sure\n\nBest,\nSam", "ok\n---\nSam Lee"]),
    st.sampled_from([" ", "\n", ", ", "\n\n"]),
    st.sampled_from(["dist", "Staging", "?", "1", "but", "no", "先", "Not Prod Ltd", "x" * 3000]),
)
def test_one_word_more_and_it_allows_nothing(yes, gap, more):
    assert words.meaning(without_signature(yes, "Sam Lee")) == "once"
    for said in (yes + gap + more, more + gap + yes):
        assert words.meaning(without_signature(said, "Sam Lee")) not in ("once", "always")


@pytest.mark.parametrize(
    ("said", "command"),
    [
        ("/Status", ("status", "")),
        ("／diff \nAnna", ("diff", "Anna")),
        ("/stop now", ("stop", "now")),
        ("/new修复登录", ("new", "修复登录")),
        ("/new ./run fails", ("new", "./run fails")),
        ("/stpo it", ("mistyped", "it")),
        ("/stop/here.txt", None),
        ("/status.py is wrong", None),
        ("/tmp is full", None),
        ("see\n/stop", None),
    ],
)
def test_commands(said, command):
    typed = words.command(said)
    assert (typed and (typed.name, typed.rest)) == command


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
        ("2 please", [COLOUR], [["Dark blue"]]),
        ("Option 2, thanks", [COLOUR], [["Dark blue"]]),
        ("the first one", [COLOUR], [["Red"]]),
        ("选第二个吧", [COLOUR], [["Dark blue"]]),
        ("not 2", [COLOUR], None),
        ("2?", [COLOUR], None),
        ("use 2", [question("4", "8")], None),
        ("Q1: Q2: M", [COLOUR, SIZES], [[], ["M"]]),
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
