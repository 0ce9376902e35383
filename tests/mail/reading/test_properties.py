from hypothesis import given, settings
from hypothesis import strategies as st

from afk.mail.reading import parse, read
from tests.mail.reading.helper import ATTRIBUTION, HEADER_BLOCK, SENT, marked, plain

quick = settings(derandomize=True, deadline=None, max_examples=80, database=None)

FRAGMENTS = [
    *(
        ATTRIBUTION,
        HEADER_BLOCK,
        SENT,
        "\n",
        "\n\n",
        "> ",
        "-- \n",
        "yes",
        "\0",
        "&#xd800;",
        "&#0;",
    ),
    *(
        "<div>",
        "</div>",
        "<br>",
        "<blockquote type=cite>",
        "</blockquote>",
        "<pre>",
        "<li>",
        "</ol>",
    ),
    *("<ol>", "<a href=http://example.com>", "</a>", "<img src=cid:a>", "+2AA-", "\r", "\u2028"),
]
bodies = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=20).map("".join)
types = st.sampled_from(["html", "plain", "plain; format=flowed", "plain; charset=utf-7"])


@quick
@given(bodies, types, st.sampled_from(["", SENT, "?"]))
def test_any_body_reads_as_storable_text(body: str, subtype: str, sent: str) -> None:
    result = read(parse(f"Content-Type: text/{subtype}\n\n{body}".encode()), sent)
    assert b"\0" not in (result.text + result.own_words).encode()


@quick
@given(
    st.lists(
        st.sampled_from(["but", "wait", "no", "2", "Redis", "先备份"]), min_size=1, max_size=4
    ),
    st.integers(0, len(SENT.splitlines())),
    st.booleans(),
)
def test_words_anywhere_in_the_quote_spoil_a_yes(words: list[str], at: int, marks: bool) -> None:
    lines = (marked(SENT) if marks else SENT).splitlines()
    lines.insert(at, " ".join(words))
    result = plain("\n".join(["yes", "", ATTRIBUTION if marks else HEADER_BLOCK, "", *lines]), SENT)
    assert result.own_words.split() == ["yes", *words]
