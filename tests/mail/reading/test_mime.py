from email.message import EmailMessage

import pytest

from afk.mail.reading import Attachment, Unreadable, body_of, parse, read
from tests.mail.reading.helper import ATTRIBUTION, HEADER_BLOCK, SENT, cite, divs, mail, reading


def names(message: EmailMessage, sent: str = "") -> list[str]:
    return [attachment.name for attachment in reading(message, sent).attachments]


def with_images(page: str, *ids: str) -> EmailMessage:
    message = mail(page, "html")
    for name in ids:
        message.add_related(b"x", "image", "png", cid=f"<{name}>", filename=name)
    return message


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("gb2312", "gb18030", "喆𠀀"),
        ("iso-8859-1", "cp1252", "€5"),
        ("no-such", "utf-8", "é"),
        ("zlib", "utf-8", "é"),
    ],
)
def test_charsets(label: str, codec: str, text: str) -> None:
    raw = f"Content-Type: text/plain; charset={label}\n\n".encode() + text.encode(codec)
    assert read(parse(raw)).text == text


@pytest.mark.parametrize(
    "rest",
    [
        b"charset=utf-8\n\nyes " + "先备份".encode("gbk"),
        b"charset=no-such\n\nyes\n-- \n\xff",
        b"charset=iso-2022-kr\n\nyes",
        b"charset=utf-8\nContent-Transfer-Encoding: base64\n\neWVzI",
    ],
)
@pytest.mark.parametrize("subtype", [b"plain", b"html"])
def test_words_that_do_not_decode_are_refused(rest: bytes, subtype: bytes) -> None:
    with pytest.raises(Unreadable, match="does not decode as"):
        read(parse(b"Content-Type: text/" + subtype + b"; " + rest))


@pytest.mark.parametrize(
    "body",
    [
        b"eWVzLCBidXQgbm90IHRvZGF5Lg==\n",
        b"eWVzLCBidXQgbm90IHRvZGF5Lg",
        b"eWVzLCBidXQgbm90IHRvZGF5Lg==\r\n\r\n-- \r\nScanned by the gateway\r\n",
        b"eWVzLA==\r\nIGJ1dCBub3Q=\r\nIHRvZGF5Lg==\r\n",
        b"eWVzLA==\nIGJ1dCBub3QgdG9kYXku\n",
        b"eWVzLA==\nIGJ1dCBub3Q=\nIHRvZGF5Lg==\nScanned by the gateway",
        b"eWVz=LCBidXQg bm90IHRvZGF5Lg==",
    ],
)
def test_base64_is_read_whole_and_without_a_footer_however_it_is_padded(body: bytes) -> None:
    raw = b"Content-Transfer-Encoding: base64\n\n" + body
    assert read(parse(raw)).text == "yes, but not today."


def test_bad_bytes_in_the_quote_and_a_pasted_replacement_character_pass() -> None:
    raw = f"\nwhy \ufffd?\n\n{ATTRIBUTION}\n> old ".encode() + b"\xff"
    assert read(parse(raw)).text == "why \ufffd?"


def test_html_is_preferred_unless_it_is_empty() -> None:
    for page, text in (("<p>rich</p>", "rich"), ("", "poor"), ("<body><br></body>", "poor")):
        message = mail("poor")
        message.add_alternative(page, subtype="html")
        assert reading(message).text == text
        assert body_of(parse(message.as_bytes()), "plain") == "poor\n"
    assert body_of(parse(mail("poor").as_bytes()), "html") == ""


def test_a_text_file() -> None:
    message = mail("see")
    message.add_attachment("日志", charset="gbk", filename="日志.txt")
    expected = Attachment("日志.txt", "text/plain", "gb18030", "日志\n".encode("gbk"))
    assert reading(message).attachments == (expected,)


@pytest.mark.parametrize("name", ["=?gb2312?B?yNXWvg==?=", "日志"])
def test_file_names(name: str) -> None:
    raw = f'Content-Type: Application/PDF; name="{name}"\n\nx'.encode()
    assert read(parse(raw)).attachments == (Attachment("日志", "application/pdf", None, b"x"),)


def test_a_photo_between_text_parts() -> None:
    message = mail("before")
    message.add_attachment(b"x", "image", "jpeg", filename="a.jpg", disposition="inline")
    message.add_attachment(f"after\n\n{ATTRIBUTION}\n> old", disposition="inline")
    assert reading(message).text.split() == ["before", "after"]
    assert names(message) == ["a.jpg"]


def test_images_in_a_signature_or_a_quote_are_left_out() -> None:
    page = (
        '<img src="cid:new"><div class="gmail_signature"><img src="cid:logo"></div>'
        f'-- <br><img src="cid:card">{divs(ATTRIBUTION)}' + cite('<img src="cid:old">')
    )
    assert names(with_images(page, "new", "logo", "card", "old", "loose")) == ["new", "loose"]


def test_an_image_pasted_into_the_quote_of_the_sent_mail() -> None:
    page = f'{divs(HEADER_BLOCK)}{divs(SENT)}<img src="cid:shot">'
    assert names(with_images(page, "shot"), SENT) == ["shot"]


def test_an_image_in_a_data_url() -> None:
    result = reading(mail('<img src="data:image/png;base64,eA==">', "html"))
    assert (result.text, result.attachments) == ("", (Attachment("", "image/png", None, b"x"),))


def test_an_attached_mail_is_a_file_and_a_seal_is_not() -> None:
    message = mail("see")
    message.add_attachment(mail("inner"))
    message.add_attachment(b"x", "application", "pgp-signature", filename="signature.asc")
    result = reading(message)
    (attached,) = result.attachments
    assert (result.text, attached.mime) == ("see", "message/rfc822")
    assert read(parse(attached.data)).text == "inner"


@pytest.mark.parametrize(
    "raw",
    [
        "".join(f"Content-Type: multipart/mixed; boundary={n}\n\n--{n}\n" for n in range(2000)),
        "X-Note: a\n" * 10_000 + "From: other@example.org\n\nyes",
        "Content-Type: multipart/mixed; boundary=b\n\n" + "--b\n\nx\n" * 2000,
        'Content-Type: text/plain; a="' + ";" * 20000,
    ],
    ids=["deep parts", "many headers", "many parts", "long header"],
)
def test_refusals(raw: str) -> None:
    with pytest.raises(Unreadable):
        parse(raw.encode())
