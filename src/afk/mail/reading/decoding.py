"""The bytes and headers of one MIME part, as text."""

import codecs
import html
import re
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message

# Mail apps name the narrow charset and write the wide one.
_MEANT_CODEC = {
    "ascii": "utf-8",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
    "euc_kr": "cp949",
    "shift_jis": "cp932",
    "iso8859-1": "cp1252",
}
_LABEL_ALIASES = {"x-gbk": "gbk", "windows-874": "cp874", "iso-8859-8-i": "iso-8859-8"}
_NOT_CHARSETS = {"idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined"}
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def codec_named(label: str | None) -> str | None:
    if not label:
        return None
    try:
        name = codecs.lookup(_LABEL_ALIASES.get(label, label)).name
        if name in _NOT_CHARSETS:
            return None
        b"a".decode(name, "replace")  # refuses codecs that give no text, such as zlib
    except (LookupError, ValueError):
        return None
    return _MEANT_CODEC.get(name, name)


def charset_of(part: Message) -> str | None:
    return codec_named(parameter(part, "charset").lower())


def bytes_of(part: Message) -> bytes:
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""


def text_of(part: Message) -> str:
    text = _decode(bytes_of(part), charset_of(part))
    return text.replace("\r\n", "\n").replace("\r", "\n")


def header(part: Message, name: str) -> str:
    """The first header of that lower-case name. Raw 8-bit text in it is taken as UTF-8."""
    for key, value in part.raw_items():
        if key.lower() == name:
            return _decode(str(value).encode("utf-8", "surrogateescape"), None).strip()
    return ""


def parameter(part: Message, name: str, of: str = "content-type") -> str:
    # Given the header as text, get_param keeps the non-ASCII characters that it would mask.
    holder = Message()
    holder[of] = header(part, of)
    try:
        value = holder.get_param(name, "", of)
    except (TypeError, ValueError):  # RFC 2231 pieces that are numbered wrongly
        return ""
    if isinstance(value, tuple):
        return _decode(value[2].encode("raw-unicode-escape"), codec_named(value[0]))
    return value


def filename_of(part: Message) -> str:
    name = parameter(part, "filename", of="content-disposition") or parameter(part, "name")
    return decode_words(name)


def decode_words(value: str) -> str:
    """Undo the encoded words of RFC 2047."""
    try:
        pieces = decode_header(value)
    except HeaderParseError:
        return value
    return "".join(
        piece if isinstance(piece, str) else _decode(piece, codec_named(label))
        for piece, label in pieces
    )


def unescape(text: str) -> str:
    try:
        return html.unescape(text).replace("\r", "")
    except ValueError:  # a character number with thousands of digits
        return text


def _decode(data: bytes, codec: str | None) -> str:
    return _UNSTORABLE.sub("", data.decode(codec or "utf-8", "replace"))
