import pytest

from afk.mail.reading import Unreadable
from tests.mail.reading.helper import ATTRIBUTION, HEADER_BLOCK, SENT, cite, divs, html

BODY = divs(SENT)
CHINESE_BLOCK = divs("发件人： afk\n发送时间： 2026-03-03 09:15\n收件人： kim\n主题： 缓存")
QUOTES = {
    "gmail": f'<div class="gmail_quote">{divs(ATTRIBUTION)}'
    f'<blockquote class="gmail_quote">{BODY}</blockquote></div>',
    "apple": cite(divs(ATTRIBUTION)) + cite(BODY),
    "thunderbird": '<div class="moz-cite-prefix">On 3/3/26 09:15, afk wrote:<br></div>'
    + cite(BODY),
    "outlook": f'<hr><div id="divRplyFwdMsg">{divs(HEADER_BLOCK)}</div>{BODY}',
    "yahoo": f'<div class="yahoo_quoted"><div>{ATTRIBUTION}</div>{BODY}</div>',
    "qq": f"<div>--------&nbsp;原始邮件&nbsp;--------</div>{CHINESE_BLOCK}{BODY}",
    "163": '<p>在 2026-03-03 09:15:00，"afk" &lt;afk@example.com&gt; 写道：</p>'
    f'<blockquote id="isReplyContent">{BODY}</blockquote>',
    "mail master": "<div>---- 回复的原邮件 ----</div><table><tr><td>发件人</td><td>afk</td></tr>"
    f"<tr><td>日期</td><td>2026年03月03日 09:15</td></tr></table>{BODY}",
    "foxmail": f"<blockquote>{CHINESE_BLOCK}{BODY}</blockquote>",
    "no attribution": cite(BODY),
}


@pytest.mark.parametrize("sent", ["", SENT], ids=["unknown", "known"])
@pytest.mark.parametrize("app", QUOTES)
def test_top_post(app: str, sent: str) -> None:
    result = html(f"<div>好</div><br>{QUOTES[app]}", sent)
    assert (result.text, result.own_words) == ("好", "好")


@pytest.mark.parametrize("app", QUOTES)
def test_words_below_the_quote(app: str) -> None:
    result = html(f"<div>yes</div>{QUOTES[app]}<div>but wait</div>", SENT)
    assert result.own_words.split() == ["yes", "but", "wait"]


def test_inline_answers() -> None:
    page = f"{divs(ATTRIBUTION)}{cite('Which?')}Redis{cite('Purge?')}<div>&gt;&gt;&gt; no()</div>"
    assert html(page).text == "> Which?\nRedis\n\n> Purge?\n>>> no()"


def test_reply_between_attribution_and_quote() -> None:
    assert html(f"{divs(ATTRIBUTION)}<div>Redis</div>{cite(BODY)}").text == "Redis"


def test_new_text_in_a_plain_blockquote() -> None:
    assert html(f"<blockquote><div>Redis</div>{CHINESE_BLOCK}{BODY}</blockquote>").text == "Redis"


def test_a_paste_styled_as_a_quote_is_shown() -> None:
    assert html(f"I get:{cite('disk full')}{QUOTES['gmail']}").text == "I get:\n> disk full"


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("<div>if a:</div><div>&nbsp; &nbsp; b()</div>", "if a:\n    b()"),
        ("a</br>b", "a\nb"),
        ("<pre>if a:\n\tb()</pre>", "if a:\n\tb()"),
        ('a<br><span style="white-space:pre">\t</span>b', "a\n\tb"),
        ("<p>one\n  line</p><p>two</p>", "one line\n\ntwo"),
        ("<p>one<p>two<p class=MsoNormal>three<p>four", "one\n\ntwo\n\nthree\n\nfour"),
        ("<ol><li>a<li>b<li style='display:none'>x<li>d", "1. a\n2. b\n4. d"),
        ("<p class=MsoNormal>one</p>\n<p class=MsoNormal>two</p>", "one\ntwo"),
        ("<ol start=2><li>a<ul><li>b</ul><li>c</ol>", "2. a\n  - b\n3. c"),
        ("<table><tr><td>a<td>b<tr><td>c</table>", "a\tb\nc"),
        ('<a href="https://example.com/?a&amp;b">docs</a>', "docs<https://example.com/?a&b>"),
        ('<a href="http://setup.py/">setup.py</a>', "setup.py"),
        ('<title>t</title><style>p{}</style><!-- c --><b title="a>b">x</b>', "x"),
        ("1 < 2 <kim@example.com> x", "1 < 2 <kim@example.com> x"),
        ("<html><body>yes</body></html><p>but wait", "yes\n\nbut wait"),
        ('<meta charset="gb2312">好 &amp;lt;', "好 &lt;"),
    ],
)
def test_layout(page: str, text: str) -> None:
    assert html(page).text == text


def test_a_long_thread_reads_but_endless_nesting_does_not() -> None:
    level = f'<div><div>{divs(ATTRIBUTION)}<blockquote type="cite"><div>older'
    assert html("ok" + level * 200).text == "ok"
    with pytest.raises(Unreadable, match="nested"):
        html("<div>" * 5000)
