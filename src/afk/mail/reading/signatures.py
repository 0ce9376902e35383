"""Where a signature starts. A mistake here could make "yes, but" an approval.

So a tagline is a whole line made of known words only: none of them can carry a condition.
"""

import re

from .page import LINK_TARGET, SIGNATURE_DELIMITER

_MAX_TAGLINE = 200

_PRODUCT = r"""(?:
    iphone|ipad|ipod(?:\ touch)?|apple\ watch|mac|android|blackberry|galaxy|samsung|pixel|xperia
  | huawei|xiaomi|oneplus|nokia|htc|lg|motorola|windows|ios|outlook|gmail|yahoo|aol|icloud
  | proton\ ?mail|zoho|gmx|web\.de|mail\.ru|yandex|fastmail|tuta(?:nota)?|spark|sparrow|airmail
  | superhuman|mailspring|typeapp|blue\ ?mail|k-9|thunderbird|edison|canary|newton|nine|aqua\ ?mail
  | foxmail|qq|mail|courrier|correo|posta|почты|mobile|smartphone|téléphone|phone|tablet
  | 华为|荣耀|小米|三星|魅族|网易|新浪|阿里|腾讯|企业微信|手机|邮箱|邮件|郵件|메일|갤럭시
)"""
_QUALIFIER = r"""(?:
    verizon|at&t|t-mobile|sprint|wireless|device|app|the|all\ new|secure|e-?mail|[345]g|lte
  | for|pour|für|para|per|voor|för|til|dla|для|on|sur|mit|pro|max|mini|plus|ultra|note|[as]?\d{1,3}
  | gerät|mobiltelefon|大师|客户端|智能|企业|版
)"""
_LEAD = r"""(?:
    sent\ (?:from|with|via|using)(?:\ my)?
  | envoyé\ (?:depuis|de|avec|à\ partir\ de)(?:\ mon)?
  | gesendet\ (?:von|mit)(?:\ meinem)?|enviado\ (?:desde|de|do|con|com)(?:\ mi|\ meu)?
  | inviato\ (?:dal\ mio|da|con)
  | (?:verstuurd|verzonden)\ (?:vanaf|vanuit|met)(?:\ mijn)?|sendt\ fra(?:\ min)?
  | skicka[td]\ från(?:\ min)?|wysłane\ z(?:\ mojego)?|odesláno\ z
  | отправлено\ (?:с|из)(?:\ моего)?|надіслано\ з|được\ gửi\ từ
  | (?:发自|來自|来自)(?:我的)?
)"""
_FORMS = (
    rf"{_LEAD}\ ?(.+)",
    r"(?:get|download|obtenir|télécharge[rz]|obtener|obter\ o|ottieni|scarica|hent|hämta|获取|取得)"
    r"\ ?((?:outlook|blue\ ?mail|typeapp)\ .+)",
    r"von\ meinem(?:/meiner)?\ (.+)\ gesendet",
    r"diese\ nachricht\ wurde\ von\ meinem\ (.+)\ gesendet",
    r"[从從]我的(.+)(?:发送|傳送|發送)",
    r"使用\ ?(zoho\ mail|proton\ ?mail)\ ?(?:安全邮件)?发送",
    r"(?:나의\ )?(.+)(?:から送信|を入手|에서\ 보냄|\ herunterladen|\ downloaden)",
    r"sent\ from\ my\ (.+)\ with\ k-9\ mail\.\ please\ excuse\ my\ brevity",
    r"lähetetty\ (iphone|ipad)i?sta",
    r"wysłane\ z\ (iphone|ipad)['’]?a",
    r"(iphone|ipad)['’][ui]md[ae]n\ gönderildi",
    r"(yahoo\ mail):\ search,\ organi[sz]e,\ conquer",
)
_TAGLINES = [re.compile(form, re.X) for form in _FORMS]
_APP_WORD = re.compile(rf"{_PRODUCT}|{_QUALIFIER}|[ ,®™-]", re.X)
_PRODUCT_NAME = re.compile(_PRODUCT, re.X)


def is_tagline(line: str) -> bool:
    words = " ".join(LINK_TARGET.sub("", line).lower().split()).rstrip(".。")
    if len(words) > _MAX_TAGLINE:
        return False
    forms = (tagline.fullmatch(words) for tagline in _TAGLINES)
    return any(form and _names_an_app(form[1]) for form in forms)


def _names_an_app(words: str) -> bool:
    return not _APP_WORD.sub("", words) and bool(_PRODUCT_NAME.search(words))


def tagline_start(lines: list[str], start: int, end: int) -> int:
    """The line of the tagline that ends these bare lines, or `end`."""
    for index in range(end - 1, start - 1, -1):
        if lines[index]:
            return index if is_tagline(lines[index]) else end
    return end


def delimiter_in(lines: list[str], start: int, end: int) -> int:
    """The line of the signature delimiter, or `end`. A bare "--" may be code."""
    try:
        return lines.index(SIGNATURE_DELIMITER, start, end)
    except ValueError:
        return end
