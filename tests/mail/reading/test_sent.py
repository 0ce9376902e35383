import textwrap

import pytest

from tests.mail.reading.helper import (
    ATTRIBUTION,
    HEADER_BLOCK,
    SENT,
    cite,
    divs,
    html,
    marked,
    plain,
)

QUESTION = "Which backend should hold it?"
BUTTON = '<a href="mailto:afk@example.com?subject=Re&amp;body=1">{}</a>'
RENDERED = f"""<div style="display:none">A preview</div>
<p>The cache needs <b>two choices</b> before I go on.</p><p>{QUESTION}</p>
<p>Should <code>old_entries</code> be purged tonight?</p>
<div>{BUTTON.format("Redis")} {BUTTON.format("A table in the main database")}</div>
<p>Answer with a number, or yes</p>"""


def outlook(top: str, quote: str) -> str:
    return f"{top}\n\n{HEADER_BLOCK}\n\n{quote}"


@pytest.mark.parametrize("answer", ["yes", "2", "Redis", "A table in the main database", "👍"])
def test_an_answer_that_also_occurs_in_the_sent_mail(answer: str) -> None:
    inside = plain(outlook("", SENT.replace(QUESTION, f"{QUESTION}\n{answer}")), SENT)
    assert inside.own_words == answer
    assert plain(outlook(answer, SENT), SENT).text == answer
    assert plain(answer, SENT).text == answer


def test_answers_inside_an_unmarked_quote() -> None:
    quote = SENT.replace(QUESTION, f"{QUESTION}\nThe first.").replace("tonight?", "tonight? No.")
    result = plain(outlook("See below.", quote), SENT)
    assert result.text == (
        f"See below.\n\n> {QUESTION}\nThe first.\n\n> Should `old_entries` be purged tonight?\nNo."
    )
    assert result.own_words.split() == ["See", "below.", "The", "first.", "No."]


def test_words_typed_inside_a_marked_quote() -> None:
    quote = cite(RENDERED.replace(QUESTION, f"{QUESTION}<br>not yet"))
    assert html(f"yes{divs(ATTRIBUTION)}{quote}", SENT).own_words == "yes\nnot yet"


def test_a_rendered_quote_adds_no_words() -> None:
    assert html(f"yes{divs(HEADER_BLOCK)}{RENDERED}", SENT).text == "yes"


def test_words_typed_after_a_button() -> None:
    quote = RENDERED.replace("</a></div>", "</a> tonight</div>")
    assert "tonight" in html(f"yes{divs(HEADER_BLOCK)}{quote}", SENT).own_words


@pytest.mark.parametrize("width", [12, 20, 33])
def test_a_rewrapped_quote_adds_no_words(width: int) -> None:
    quote = "\n".join(textwrap.fill(line, width) for line in SENT.replace("*", "").splitlines())
    quote = quote.replace("1. Redis", "  7. Redis<mailto:afk@example.com?subject=Re\n&body=1>")
    assert plain(outlook("yes", quote), SENT).text == "yes"


def test_a_wrapped_subject_is_no_answer() -> None:
    assert plain(outlook("yes", SENT).replace(" [omo", "\n[omo"), SENT).text == "yes"


def test_a_server_warning_is_no_answer() -> None:
    warning = "You don't often get email from afk@example.com. Learn why this is important"
    assert plain(outlook("yes", f"{warning}\n{SENT}"), SENT).text == "yes"


def test_older_history_is_no_answer() -> None:
    assert plain(outlook("yes", outlook(SENT, "An older mail.")), SENT).text == "yes"


def test_a_follow_up_to_an_own_reply() -> None:
    own = HEADER_BLOCK.replace("From: afk <afk@", "From: Kim <kim@")
    assert plain(f"And log it.\n\n{own}\n\n{outlook('yes', SENT)}", SENT).text == "And log it."


def test_a_pasted_mail_is_kept() -> None:
    pasted = "See:\n\nFrom: ops@example.com\nDate: 2 March 2026\n\nRedis is gone.\n\nSo, 2."
    assert plain(outlook(pasted, SENT), SENT).text == pasted


@pytest.mark.parametrize("introduction", ["", "Ysgrifennodd afk <afk@example.com>:\n"])
@pytest.mark.parametrize("quote", [SENT, marked(SENT)])
def test_history_that_nothing_known_introduces(introduction: str, quote: str) -> None:
    assert plain(f"yes\n\n{introduction}{quote}", SENT).text == "yes"


def test_a_copied_line_stays() -> None:
    text = "The cache needs two choices before I go on.\nWhy two?"
    assert plain(text, SENT).text == text
    cited = plain(f"> {QUESTION}\nRedis", SENT)
    assert (cited.text, cited.own_words) == (f"> {QUESTION}\nRedis", "Redis")


def test_an_answer_below_an_excerpt_keeps_it() -> None:
    assert plain(f"{ATTRIBUTION}\n> {QUESTION}\n\nRedis", SENT).text == f"> {QUESTION}\nRedis"


def test_quoted_text_never_approves() -> None:
    sent = f"{SENT}\nyes\n\n{HEADER_BLOCK}\n\n/yes\n-- \nafk"
    assert plain(outlook("", sent), sent).own_words == ""
    assert plain(outlook("yes", f"{sent}\nbut wait"), sent).own_words == "yes\n\nbut wait"


def test_a_link_pasted_into_the_quote() -> None:
    sent = f"{SENT}\nhttps://example.com/old"
    result = plain(outlook("", f"{sent}\nhttps://example.com/new"), sent)
    assert result.text == "https://example.com/new"


def test_a_question_mark_typed_into_the_quote() -> None:
    assert plain(outlook("yes", f"{SENT}?"), SENT).own_words.split() == ["yes", "?"]


def test_an_answer_made_of_words_that_an_excerpt_left_out() -> None:
    assert plain(outlook("", f"{QUESTION}\nthe main cache"), SENT).own_words == "the main cache"


def test_words_typed_in_place_of_the_quote() -> None:
    assert plain(outlook("yes", "but wait"), SENT).own_words == "yes\n\nbut wait"


def test_numbered_headings_add_no_words() -> None:
    sent = f"## 1. Plan\n\n**2.** Risks\n\n{SENT}"
    assert plain(outlook("yes", f"1. Plan\n2. Risks\n{SENT}"), sent).text == "yes"
