import os
import re
from email import message_from_bytes, policy
from html import unescape
from html.parser import HTMLParser
from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afk import messages
from afk.letter import Letter
from afk.mail.compose import Envelope, compose
from afk.mail.token import sign
from afk.sandbox.imap import USER
from afk.sandbox.mail_app import new_mail
from afk.sandbox.smtp import text_of
from afk.text import one_line
from tests.support.buttons import links
from tests.support.desk import Desk
from tests.support.samples import every_kind


class Page(HTMLParser):
    def __init__(self, mail):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.source = text_of(mail, "html")
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data

    def tap(self, label, below=""):
        """The mail that a button writes."""
        [href] = [
            h
            for h, text in re.findall(r'<a href="(mailto:.*?)"(.*?)</a>', self.source)
            if label in text
        ]
        url = urlsplit(unescape(href))
        fields = {name: value for name, [value] in parse_qs(url.query).items()}
        assert url.path == USER
        return new_mail(fields["subject"], fields["body"] + below, USER)


@given(st.text("ab 中文é😀=?_\r\n\u2028:", min_size=1, max_size=150).map(one_line).filter(bool))
def test_any_subject_survives_with_its_token_and_adds_no_header(subject):
    token = sign("key", "ses_" + "x" * 26, "myeg1394")
    raw = compose(
        Letter(want="", topic="", blocks=[]), Envelope(USER, USER, subject, token, token, "<t@x>")
    )
    mail = message_from_bytes(raw, policy=policy.default)
    assert mail["Subject"] == f"{subject} {token}" and len(mail) == 13
    assert raw.isascii() and str(token).encode() in raw


def test_every_mail_says_what_and_where_and_threads(desk):
    mails = every_kind(desk)
    assert mails["decision"]["Subject"].startswith("Decide [shop] Which database? [omo:")
    assert "\nDecision: Where should orders be stored?\n" in text_of(mails["decision"])
    assert "[x] Write the migration\n[ ] Run it" in text_of(mails["pause"])
    first, second = mails["decision"], mails["command"]
    assert (
        second["In-Reply-To"] == first["Message-ID"] and first["Message-ID"] in second["References"]
    )
    for mail in mails.values():
        assert (
            mail["Auto-Submitted"] == "auto-generated" and "OOF" in mail["X-Auto-Response-Suppress"]
        )
        assert mail["References"].split()[0] == first["References"].split()[0]
        for text in (text_of(mail), Page(mail).text):
            assert re.search(rf"shop · (build · )?{os.uname().nodename}\s*Reply /help", text)


def test_markdown_is_rendered_and_anything_else_stays_text(desk):
    hostile = (
        '<script>alert(1)</script> <img src="https://x.test/a.png"> ![b](https://x.test/b.png) '
        "[Allow](mailto:a@x.test?body=yes) [c](javascript:alert(1))"
    )
    context = f"{hostile}\n\n| a |\n|---|\n| b |\n\n- item\n\n```diff\n+<b>\n-old\n```"
    page = Page(desk.decision(hostile, ">" * 50 + " deep", context, [hostile]))
    assert page.tags >= {"table", "li", "pre"} and not page.tags & {
        "script",
        "img",
        "style",
        "link",
    }
    assert page.attributes <= {"style", "href", "charset", "name", "content"}
    assert "<script>alert(1)</script>" in page.text and "deep" in page.text
    assert page.source.count('href="mailto:') == 1 and 'href="javascript' not in page.source
    assert re.search(r"46,160,67[^>]*>\+&lt;b&gt;</div><div[^>]*248,81,73[^>]*>-old", page.source)


@pytest.mark.parametrize("below", ["", "\n\nAnna\nACME Ltd"])
def test_a_tap_answers_whatever_signature_follows(desk, below):
    page = Page(desk.decision(options=["A & B", "好 50%"], advice="好 50% is safer"))
    assert "好 50% (recommended)" in page.text and page.text.count("recommended") == 1
    desk.receive(page.tap("好 50%", below))
    for name, label in (("1", "Allow"), ("2", "Deny")):
        desk.report(prompts=[{"kind": "permission", "id": name, "action": "bash"}])
        desk.receive(Page(desk.mails()[-1]).tap(label, below))
    picked, answers = desk.deliveries[0], [one for one in desk.deliveries if one.answer]
    assert picked.body == "好 50%" + below
    assert [delivery.answer.decision for delivery in answers] == ["once", "reject"]


def test_a_bare_number_gives_the_agent_the_options_text(desk):
    desk.reply(desk.decision(options=["SQLite", "Postgres"]), "2\n\nSent from my iPhone")
    assert desk.bodies == ["Postgres"]


@pytest.mark.parametrize(
    "lost", [("Subject", "References"), ("Subject", "In_Reply_To"), ("In_Reply_To", "References")]
)
def test_any_one_carrier_of_the_token_is_enough(desk, lost):
    desk.decision("An earlier one")
    mail = desk.decision()
    headers = {"References": f"{mail['References']} <replaced@provider.test>"} | dict.fromkeys(lost)
    desk.reply(mail, "hello", **headers)
    assert [(d.body, d.subject) for d in desk.deliveries] == [("hello", "Which one?")]


def permissions(count, **more):
    return [{"kind": "permission", "id": str(n), "action": "edit"} | more for n in range(count)]


@pytest.mark.parametrize(
    "report",
    [
        {"prompts": permissions(1, changes=[{"path": "big", "diff": "+line\n" * 100_000}])},
        {"prompts": permissions(1, changes=[{"path": "big", "diff": "+<\n-行\n" * 3000}])},
        {"prompts": permissions(200, changes=[{"path": "f", "diff": "+a\n" * 50}], always=["*"])},
        {"activity": "idle", "lastText": "|a|b|\n|-|-|\n" + "|1|2|\n" * 2000},
    ],
    ids=["long", "dense", "many", "table"],
)
def test_the_html_stays_under_gmails_limit_with_its_buttons_and_the_rest_attached(desk, report):
    desk.report(**report)
    [mail] = desk.mails(after=60_000)
    assert len(mail.get_body(("html",)).as_bytes()) < 90_000 and len(links(mail)) >= 2
    whole = report.get("lastText") or report["prompts"][0]["changes"][0]["diff"]
    [attached] = mail.iter_attachments()
    assert whole.strip() in attached.get_content() and attached.get_filename() in Page(mail).text
    desk.reply(mail, "yes")
    assert desk.bodies[0] == "yes"


@pytest.mark.parametrize("language", ["en", "zh-CN"])
def test_each_row_of_an_inbox_names_its_session_and_repeats_nothing(language):
    with Desk(language=language) as desk:
        mails = every_kind(desk)
    for name, mail in mails.items():
        topic = re.search(r"\] (.*) \[omo", mail["Subject"])[1]
        preview = unescape(re.search(r"display:none[^>]*>([^&<]*)", Page(mail).source)[1]).strip()
        assert "Storage for the shop" in topic + preview and topic not in preview, name
        assert not re.search(r"\*\*|##|`|\]\(", topic + preview), name
        assert preview in text_of(mail).partition("\n")[0]
    assert mails["pause"]["Subject"].partition("] ")[2].startswith("Storage for the shop [")
    assert mails["error"]["Subject"].partition("] ")[2].startswith("Your credit balance")


@pytest.mark.parametrize(("title", "own"), [("", None), ("A title", "my words")])
def test_the_fixed_pause_subject_serves_with_no_title_or_if_the_user_has_set_it(title, own):
    with Desk(messages={"pauseNotifyBody": {"pauseSubject": own}}) as desk:
        desk.report("idle", title=title)
        assert (own or "paused after a working burst") in desk.mails(after=60_000)[0]["Subject"]


def test_a_permission_says_what_and_why_in_plain_words(desk):
    texts = {name: text_of(mail) for name, mail in every_kind(desk).items()}
    claim = texts["command"].partition("afk has not checked:")[2]
    assert "Rebuild and run" in claim and "previous" in claim and "rm -rf" not in claim
    assert "any command that starts with “npm run”" in claim
    assert "\ncart.py  +1 -1\n@@ " in texts["edit"] and "every edit" in texts["edit"]
    assert (
        "outside the project" in texts["outside"] and "anything in /etc/nginx/" in texts["outside"]
    )
    for name in ("edit", "outside", "several"):
        assert not re.search(r"Index:|=====|--- a|external_directory|[{*]|/nowhere", texts[name])


def test_chinese_covers_every_string_for_people_and_overrides_still_apply():
    english, chinese = messages.table("en"), messages.table("zh-CN")
    assert chinese.keys() == english.keys() - {"tool"}
    for group, strings in chinese.items():
        blanks = [
            {k: set(re.findall(r"\{\w+\}", v)) for k, v in s.items()}
            for s in (strings, english[group])
        ]
        assert blanks[0] == blanks[1]
    with Desk(language="zh-CN", messages={"decisionBody": {"options": "Pick:"}}) as desk:
        mails = every_kind(desk)
    assert not any(mail["Subject"][0].isascii() for mail in mails.values())
    assert "Pick:" in text_of(mails["decision"]) and "背景" in text_of(mails["decision"])
