import pytest

from tests.mail.reading.helper import ATTRIBUTION, SENT, html, marked, plain

QUOTE = f"{ATTRIBUTION}\n{marked(SENT)}"


@pytest.mark.parametrize(
    "tagline",
    [
        "Sent from my iPhone",
        "Sent from my Samsung Galaxy S24 Ultra.",
        "Get Outlook for Android<https://example.com/app>",
        "Sent with Proton Mail secure email.",
        "Sent from Yahoo Mail for iPhone",
        "Sent from my Android device with K-9 Mail. Please excuse my brevity.",
        "Von meinem iPad gesendet",
        "Diese Nachricht wurde von meinem Android-Gerät mit K-9 Mail gesendet.",
        "Envoyé de mon iPhone",
        "Enviado desde mi iPhone",
        "Отправлено с iPhone",
        "发自我的iPhone",
        "发自网易邮箱大师",
        "获取 Outlook for iOS",
        "從我的iPhone傳送",
        "iPhoneから送信",
    ],
)
def test_a_tagline_is_left_out(tagline: str) -> None:
    for body in (f"yes\n\n{tagline}\n\n{QUOTE}", f"yes\n{QUOTE}\n{tagline}"):
        result = plain(body, SENT)
        assert (result.text, result.own_words) == ("yes", "yes")


@pytest.mark.parametrize(
    "more",
    [
        "Sent from my iPhone, but back up first",
        "Sent from my iPhone so wait",
        "Sent from my iPhone\nbut wait",
        "发自我的iPhone，先备份",
        "使用QQ邮箱发送",
        "Get the app",
        "Thanks",
        "Kim",
        "--\nKim",
        "> but wait",
    ],
)
def test_anything_else_is_words(more: str) -> None:
    assert plain(f"yes\n{more}\n\n{QUOTE}", SENT).own_words == f"yes\n{more}"


def test_a_signature_ends_at_the_quote() -> None:
    result = plain(f"yes\n-- \nKim\n\n{QUOTE}\nbut wait", SENT)
    assert result.own_words.split() == ["yes", "but", "wait"]
    assert "Kim" in result.text


@pytest.mark.parametrize(
    ("signature", "own_words"),
    [
        ('<span class="gmail_signature_prefix">-- </span><br><div>Kim</div>', "yes"),
        ('<div class="moz-signature">-- <br>\n Kim</div>', "yes"),
        ('<pre class="moz-signature">-- \nKim</pre>', "yes"),
        ('<div id="Signature">Sent from my iPad</div>', "yes"),
        ('<div class="gmail_signature">Kim</div>', "yes"),
        ('<div id="signature">---<br>Kim</div>but wait', "yes\nbut wait"),
        ('<div id="AppleMailSignature">Kim</div>', "yes"),
        ('<p><span style="mso-bookmark:_MailAutoSig">Kim</span></p>', "yes"),
        ('<div>not yet <span class="signature">Kim</span></div>', "yes\nnot yet Kim"),
        ("<div>--\n</div><div>Kim</div>", "yes\n--\nKim"),
        ("<div>\n    --\n  </div><div>Kim</div>", "yes\n--\nKim"),
    ],
)
def test_html_signatures(signature: str, own_words: str) -> None:
    assert html(f"<div>yes</div>{signature}").own_words == own_words


def test_words_typed_into_a_signature_can_be_checked() -> None:
    for result in (
        html('yes<div class="moz-signature">but wait<br>Kim</div>'),
        plain("yes\nSent from my iPhone\n-- \nbut wait\nKim"),
    ):
        assert (result.own_words, result.signature) == ("yes", "but wait\nKim")
        assert "but wait" in result.text


def test_a_reply_that_ios_put_in_its_signature_block() -> None:
    block = '<div id="AppleMailSignature">{}</div>'.format
    assert html(block("yes") + block("but wait")).own_words == "yes\nbut wait"
