"""Replies to each kind of mail that afk sends, as each app quotes it."""

import html
import re
from itertools import cycle
from urllib.parse import unquote

import pytest

from afk.mail.reading import body_of, parse
from tests.mail.reading.apps import APPS, App, Sent
from tests.mail.reading.helper import plain
from tests.support.desk import Desk
from tests.support.samples import every_kind

Mails = dict[str, Sent]
MORE = "but back up first"
each_app = pytest.mark.parametrize("app", APPS.values(), ids=list(APPS))


def bodies(mail):
    return body_of(mail, "plain"), body_of(mail, "html")


@pytest.fixture(scope="module", params=["en", "zh-CN"])
def mails(request: pytest.FixtureRequest) -> Mails:
    with Desk(language=request.param) as desk:
        return {
            kind: Sent(str(mail["subject"]), *bodies(parse(mail.as_bytes())))
            for kind, mail in every_kind(desk).items()
        }


def pieces(app: App, sent: Sent) -> list[str]:
    """The quote, cut wherever a person can start a line."""
    cuts = r"(?<=</div>)(?=\n?<(?:div|p))|(?<=</p>)|(?<=</pre>)"
    return re.split(cuts if app.subtype == "html" else r"(?<=\n)(?!<mailto)", app.content(sent))


@each_app
def test_a_reply_above_or_below_the_quote(app: App, mails: Mails) -> None:
    for (kind, sent), word in zip(mails.items(), cycle(["yes", "2", "允许"])):
        quote = app.quote(sent)
        for top, bottom in [(word, ""), ("", word), ("", "")]:
            result = app.read(sent, top, quote, bottom)
            assert result.text == result.own_words == top + bottom, kind


@each_app
def test_a_quote_without_its_header_or_marks(app: App, mails: Mails) -> None:
    for kind in ("command", "held", "pause"):
        content = app.content(sent := mails[kind])
        for quote in {content, app.mark(content)}:
            assert app.read(sent, "", quote).own_words == "", kind
            assert app.read(sent, "yes", quote).own_words == "yes", kind


@each_app
def test_the_end_of_a_quote_is_no_answer(app: App, mails: Mails) -> None:
    parts = pieces(app, sent := mails["held"])
    for start in range(1, len(parts) - 5, 4):
        rest = "".join(parts[start:])
        for quote in (rest, app.introduce(sent) + app.mark(rest)):
            assert app.read(sent, "", quote).own_words == "", rest


@each_app
def test_a_quote_cut_down_to_the_allow_button(app: App, mails: Mails) -> None:
    parts = pieces(app, sent := mails["command"])
    button = next(part for part in parts if re.search(r"(^\*?|<b>)(Allow|允许)", part))
    quote = app.introduce(sent) + app.mark(button)
    assert app.read(sent, "", quote).own_words == ""
    quote = app.introduce(sent) + app.mark(button + app.lines(MORE))
    assert MORE in app.read(sent, "yes", quote).own_words


@each_app
def test_more_words_spoil_a_yes(app: App, mails: Mails) -> None:
    parts = pieces(app, sent := mails["command"])
    assert app.read(sent, "yes", app.quote(sent), MORE).own_words.split() == ["yes", *MORE.split()]
    for at in range(1, len(parts)):
        more = (MORE, "no")[at % 2]
        quote = app.mark("".join([*parts[:at], app.lines(more), *parts[at:]]))
        result = app.read(sent, "yes", app.introduce(sent) + quote)
        assert result.own_words.split() == ["yes", *more.split()], parts[at]


@each_app
@pytest.mark.parametrize("keeps_options", [True, False])
def test_inline_answers(app: App, mails: Mails, keeps_options: bool) -> None:
    answers, quote = iter(["Red", "Blue"]), ""
    for part in pieces(app, sent := mails["questions"]):
        if re.search(r"(links|header)\?", part):
            quote += part + app.lines(next(answers))
        elif keeps_options or not re.search("Red|Blue|Stands out|Calm", part):
            quote += part
    result = app.read(sent, "", app.introduce(sent) + app.mark(quote))
    assert result.own_words.split() == ["Red", "Blue"]
    assert "for the header?\nBlue" in result.text


@pytest.mark.parametrize("name", ["gmail plain", "apple plain", "qq plain"])
@pytest.mark.parametrize("kind", ["decision", "pause"])
def test_a_word_at_the_end_of_a_quoted_line(name: str, kind: str, mails: Mails) -> None:
    app, sent = APPS[name], mails[kind]
    content = app.content(sent)
    for line in re.finditer(r"(?m)(PostgreSQL\*?|to it|production\.)$", content):
        quote = app.mark(f"{content[: line.end()]} no{content[line.end() :]}")
        assert "no" in app.read(sent, "yes", app.introduce(sent) + quote).own_words.split()


def test_what_a_button_writes_survives_whole(mails: Mails) -> None:
    for sent in mails.values():
        for link in re.findall(r'&body=([^"]*)', html.unescape(sent.html)):
            body = unquote(link).replace("\r", "")
            result = plain(body, sent.plain)
            assert result.text == result.own_words == re.sub(r"(?m) +$", "", body).strip()
