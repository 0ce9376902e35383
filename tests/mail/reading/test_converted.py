"""Quotes that an app made from the HTML part, under an introduction in any language."""

from email.message import EmailMessage

import pytest

from afk.mail.reading import parse, read
from tests.mail.reading.helper import ATTRIBUTION, SUBJECT, cite, divs, mail, marked

URL = "https://example.com/notes/a-long-path_(2)"
BUTTON = "mailto:afk@example.com?subject=Re%3A%20Drop&body=1"
PLAIN = (
    f"The table has been unused since 2019. See [the notes]({URL}).\n\n1. Drop it\n\nReply soon."
)
HTML = (
    f'<h1>Shop needs you</h1><p>The table has been unused since 2019. See <a href="{URL}">the '
    f'notes</a>.</p><p><a href="{BUTTON}">1. Drop it</a></p><p>Reply soon.</p>'
)
START = "SHOP NEEDS YOU\n\nThe table has been unused since\n2019. See"
QUOTES = {
    "footnotes after": f"{START} the notes\n[1].\n\n * Drop it\nReply soon.\n\n"
    f"Links:\n------\n[1] {URL}",
    "footnotes before": f"{START} [1]the notes.\n\n[2]1. Drop it\n\nReply soon.\n\n"
    f"References\n\n 1. {URL}\n 2. mailto:afk@example.com?subject=Re: Drop&body=1",
    "markdown": f"{START} [the notes](https://example.com/notes/a-\nlong-path_\\(2\\)).\n\n"
    f"[1\\. Drop it]({BUTTON})\n\nReply soon.",
    "lettered": f"{START} the notes.\n\na. Drop it\n\nReply soon.",
}
INTRODUCTIONS = [
    "Ar 3 Mawrth 2026 am 09:15, ysgrifennodd afk:",
    "Ysgrifennodd afk:",
    "Ar ddydd Mawrth, 3 Mawrth 2026 am 09:15 yn y bore, ysgrifennodd\nafk <afk@example.com>:",
    "* afk <afk@example.com> [2026-03-03 09:15]",
    f"----- Neges -----\nOddi wrth: afk\nAnfonwyd: 3 Mawrth 2026 09:15\nPwnc: {SUBJECT}\n",
]


def own_words(message: EmailMessage) -> list[str]:
    return read(parse(message.as_bytes()), PLAIN, lambda: HTML).own_words.split()


@pytest.mark.parametrize("introduction", INTRODUCTIONS)
@pytest.mark.parametrize("name", QUOTES)
def test_only_typed_words_are_left(name: str, introduction: str) -> None:
    for quote in (QUOTES[name], marked(QUOTES[name])):
        assert own_words(mail(f"yes\n{introduction}\n{quote}")) == ["yes"]
        quote = quote.replace("Reply soon.", "Reply soon.\nnot today")
        assert own_words(mail(f"yes\n{introduction}\n{quote}")) == ["yes", "not", "today"]


@pytest.mark.parametrize("line", ["but after 10:30:", "only if afk has made a backup of this:"])
def test_a_condition_above_the_quote_is_no_introduction(line: str) -> None:
    quote = marked(PLAIN)
    for rest in (quote, f"{INTRODUCTIONS[0]}\n{quote}", f"{INTRODUCTIONS[1]}\n{quote}"):
        assert own_words(mail(f"yes\n{line}\n{rest}")) == ["yes", *line.split()]


def test_the_html_part_is_not_rendered_where_the_plain_one_explains_all() -> None:
    reply = mail(f"yes{divs(ATTRIBUTION)}{cite(divs(PLAIN))}", "html")
    assert read(parse(reply.as_bytes()), PLAIN, lambda: pytest.fail("rendered")).text == "yes"
