import pytest

from tests.mail.reading.helper import ATTRIBUTION, HEADER_BLOCK, SENT, mail, marked, plain, reading

INTRODUCTIONS = [
    ATTRIBUTION,
    "On Tue, Mar 3, 2026 at 9:15 AM afk (shop) <\nafk@example.com> wrote:",
    "On Tue, Mar 3, 2026 at 9:15 AM afk <afk@example.com>\nwrote:",
    "On 3/3/26 09:15, afk wrote:",
    "Le mar. 3 mars 2026 à 09:15, afk <afk@example.com> a écrit :",
    "Am 03.03.26 um 09:15 schrieb afk:",
    "El mar, 3 mar 2026 a las 9:15, afk (<afk@example.com>) escribió:",
    "Op di 3 mrt 2026 om 09:15 schreef afk <afk@example.com>:",
    "вт, 3 мар. 2026 г. в 09:15, afk <afk@example.com>:",
    "2026年3月3日(火) 9:15 afk <afk@example.com>:",
    "2026년 3월 3일 (화) 오전 9:15, afk <afk@example.com>님이 작성:",
    "afk <afk@example.com> 于2026年3月3日周二 09:15写道：",
    "afk (shop) <afk@example.com>\n于2026年3月3日周二 09:15写道：",
    '在 2026-03-03 09:15:00，"afk" <afk@example.com> 写道：',
    "---- afk wrote ----",
    '----- "afk" <afk@example.com> wrote:',
    HEADER_BLOCK,
    f"________________________________\n{HEADER_BLOCK}",
    f"-----Original Message-----\n{HEADER_BLOCK}",
    HEADER_BLOCK.replace("\n", "\n\n"),
    "Von: afk\nGesendet: Dienstag, 3. März 2026 09:15\nAn: Kim\nBetreff: Cache",
    "------ 原始邮件 ------\n发件人: afk\n发送时间: 2026年3月3日 9:15\n主题: 缓存",
]


@pytest.mark.parametrize("sent", ["", SENT], ids=["unknown", "known"])
@pytest.mark.parametrize("quote", [SENT, marked(SENT)], ids=["unmarked", "marked"])
@pytest.mark.parametrize("introduction", INTRODUCTIONS)
def test_top_post(introduction: str, quote: str, sent: str) -> None:
    result = plain(f"yes\n\n{introduction}\n\n{quote}", sent)
    assert (result.text, result.own_words) == ("yes", "yes")


@pytest.mark.parametrize("sent", ["", SENT])
def test_bottom_post(sent: str) -> None:
    assert plain(f"{ATTRIBUTION}\n{marked(SENT)}\nRedis.\n", sent).text == "Redis."


def test_inline_answers_keep_the_line_they_answer() -> None:
    result = plain(f"{ATTRIBUTION}\n> Hello.\n> Which one?\n\nRedis\n\n> Purge?\nNo\n")
    assert result.text == "> Which one?\nRedis\n\n> Purge?\nNo"
    assert result.own_words.split() == ["Redis", "No"]


def test_attribution_without_a_verb() -> None:
    assert plain(f"ok\n\n2026/3/3 afk <afk@example.com>\n\n{marked(SENT)}").text == "ok"


def test_the_sent_mail_below_an_unknown_title_is_history() -> None:
    text = "No.\n\n--- not on prod ---"
    assert plain(f"No.\n----- Neges wreiddiol -----\n{HEADER_BLOCK}\n\n{SENT}", SENT).text == "No."
    assert plain(f"{text}\n{HEADER_BLOCK}\n\n{SENT}", SENT).text == text


def test_only_a_huge_gap_is_shortened() -> None:
    assert plain("a" + "\n" * 9 + "b" + "\n" * 999 + "c").text.count("\n") == 9 + 50


def test_attribution_inside_the_quote() -> None:
    assert plain(f"ok\n\n> {ATTRIBUTION}\n>\n{marked(SENT)}").text == "ok"


def test_words_on_the_line_of_the_attribution() -> None:
    assert plain(f"yes\nbut not today {ATTRIBUTION}\n> Go?").own_words == "yes\nbut not today"


@pytest.mark.parametrize(
    "text",
    [
        "Try:\n>>> 1 + 1\n2\n> npm test",
        "--- a/x.py\n+++ b/x.py\n-old\n+new",
        "    indented first\n    and second",
        "--\nSELECT 1;",
        "On Monday the vendor wrote:\nit is fixed",
        "Date: 3 March 2026\nPlace: the office",
        "作者写道：\n先备份",
        f"Look:\n\n---------- Forwarded message ---------\n{HEADER_BLOCK}\n\nThe disk is full.",
        f"Look:\n\n-------- Neges wedi'i hanfon ymlaen --------\n{HEADER_BLOCK}\n\nIt is full.",
        "看：\n\n---- 转来的信 ----\n主题: 磁盘\n日期: 2026-03-03\n发件人: ops\n\n满了。",
        "2026/3/3 Kim <kim@example.com>\nsigned it off",
    ],
)
def test_text_that_only_resembles_a_quote(text: str) -> None:
    assert plain(text).text == text


@pytest.mark.parametrize("line", ["To: be safe, wait", "A: not on prod", "Date: tomorrow"])
def test_a_labelled_line_is_not_taken_into_the_header_block(line: str) -> None:
    assert plain(f"yes\n{line}\n{HEADER_BLOCK}\n\n{SENT}").own_words == f"yes\n{line}"


def test_flowed_text_is_unwrapped() -> None:
    assert plain("one \ntwo\n  code\n", format="flowed").text == "one two\n code"
    assert plain("先备 \n份\n", format="flowed", delsp="yes").text == "先备份"
    assert plain("yes\n-- \nKim\n", format="flowed").own_words == "yes"


def test_entities_are_undone_only_for_qq() -> None:
    message = mail("a&nbsp;&gt; b")
    assert reading(message).text == "a&nbsp;&gt; b"
    message["X-Mailer"] = "QQMail 2.x"
    assert reading(message).text == "a > b"
