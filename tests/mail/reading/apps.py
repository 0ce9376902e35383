"""How each mail app quotes one of afk's mails."""

import html
import re
import textwrap
from collections.abc import Callable
from typing import NamedTuple

from afk.mail.reading import Reading, parse, read
from tests.mail.reading.helper import cite, divs, marked

# afk may write from the very address that it writes to.
WHO = "afk <kim@example.com>"
WROTE = f"On Tue, Mar 3, 2026 at 9:15 AM {WHO} wrote:"
FIELDS = f"From: {WHO}\nSent: Tuesday, March 3, 2026 9:15 AM\nTo: Kim\nSubject: {{}}"
CHINESE = f"发件人: {WHO}\n发送时间: 2026年3月3日 9:15\n收件人: Kim\n主题: {{}}"


class Sent(NamedTuple):
    subject: str
    plain: str
    html: str


def as_html(sent: Sent) -> str:
    return re.split("</?body[^>]*>", sent.html)[1]


def as_word(sent: Sent) -> str:
    """Word drops the styles, and makes a paragraph of each block."""
    page = re.sub(' style="[^"]*"', "", as_html(sent))
    return re.sub("<div>(?!<div)(.*?)</div>", r"<p class=MsoNormal>\1<o:p></o:p></p>\n", page)


def as_text(sent: Sent, link: str = r"\2", bold: str = "", cell: str = "\t") -> str:
    """The HTML part, converted by the app."""
    page = re.sub(r"(?<=>)\n(?=<)", "", as_html(sent))
    page = re.sub(r'<a [^>]*?href="([^"]*)"[^>]*>(.*?)</a>', link, page)
    page = re.sub("</t[dh]>", cell, re.sub(r"</?(b|strong)\b[^>]*>", bold, page))
    page = re.sub(r"(</(div|p|pre|tr|li|h\d)>)+|<br>", "\n", re.sub("<li[^>]*>", "  * ", page))
    return html.unescape(re.sub("<[^>]*>", "", page))


def wrapped(text: str) -> str:
    return "\n".join(
        textwrap.fill(line, 72, break_long_words=False, break_on_hyphens=False)
        for line in text.splitlines()
    )


class App(NamedTuple):
    subtype: str
    header: str
    content: Callable[[Sent], str]
    mark: Callable[[str], str] = str

    def lines(self, text: str) -> str:
        return divs(text) if self.subtype == "html" else f"{text}\n"

    def quote(self, sent: Sent) -> str:
        return self.introduce(sent) + self.mark(self.content(sent))

    def introduce(self, sent: Sent) -> str:
        return self.lines(self.header.format(sent.subject) + "\n")

    def read(self, sent: Sent, top: str, quote: str, bottom: str = "") -> Reading:
        head = f"To: {WHO}\nSubject: Re: {sent.subject}\nContent-Type: text/{self.subtype}\n\n"
        body = self.lines(f"{top}\n") + quote + self.lines(f"\n{bottom}")
        return read(parse(f"{head}{body}".encode()), sent.plain, lambda: sent.html)


def indent(attributes: str) -> Callable[[str], str]:
    return lambda content: f"<blockquote {attributes}>{content}</blockquote>"


APPS = {
    "gmail": App("html", WROTE, as_html, indent('class="gmail_quote"')),
    "gmail plain": App(
        "plain", WROTE, lambda m: wrapped(as_text(m, r"\2 &lt;\1&gt;", "*")), marked
    ),
    "apple": App("html", f"On Mar 3, 2026, at 09:15, {WHO} wrote:", as_html, cite),
    "apple plain": App("plain", WROTE, lambda m: m.plain, marked),
    "outlook desktop": App("html", FIELDS, as_word),
    "outlook web and mobile": App("html", FIELDS, as_html),
    "outlook plain": App("plain", f"{'_' * 32}\n{FIELDS}", lambda m: as_text(m, r"\2&lt;\1&gt;")),
    "outlook desktop plain": App(
        "plain",
        f"-----Original Message-----\n{FIELDS}",
        lambda m: wrapped(as_text(m, r"\2 &lt;\1&gt; ")),
    ),
    "thunderbird": App("html", "On 3/3/26 09:15, afk wrote:", as_html, cite),
    "thunderbird plain": App(
        "plain", "On 3/3/26 09:15, afk wrote:", lambda m: wrapped(as_text(m, bold="*")), marked
    ),
    "qq": App("html", f"------------------ 原始邮件 ------------------\n{CHINESE}", as_html),
    "qq plain": App("plain", f"---原始邮件---\n{CHINESE}", lambda m: as_text(m, cell="")),
    "163": App(
        "html", f"在 2026-03-03 09:15:00，{WHO} 写道：", as_html, indent("id=isReplyContent")
    ),
    "foxmail": App("html", CHINESE, as_html, indent('style="margin-left:0.5em"')),
}
