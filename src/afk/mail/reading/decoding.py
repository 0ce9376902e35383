"""The bytes and headers of one MIME part, as text."""

import binascii
import codecs
import html
import re
from collections.abc import Iterator
from email.message import Message
from email.utils import collapse_rfc2231_value
from functools import lru_cache
from io import BytesIO

import webencodings

from afk.mail.headers import decode_words

from .parts import Part

# Stands for bytes that do not decode. The usual U+FFFD will not do: a pasted log may hold it.
UNDECODED = "\ufdd0"
codecs.register_error("afk-mark", lambda error: (UNDECODED, getattr(error, "end", 0)))

_WEB_ONLY = ("replacement", "x-user-defined")
_MAX_NAME = 1000
_PIECE_BYTES = 65_536
_UP_TO_PADDING = re.compile(rb"[^=]+")
# Padding that ends a line, and then a line that is not base64.
_BEFORE_FOOTER = re.compile(rb"= *+\r?\n\s*+(?![A-Za-z0-9+/=]++ *+\r?$)", re.MULTILINE)
_UU_BEGIN = re.compile(rb"^begin [0-7]+ .*", re.MULTILINE)
_UU_LINE = re.compile(rb"[^\r\n]+")


def charset_of(part: Message) -> str | None:
    """The Python codec for the label as browsers take it: apps write "gb2312" and mean more."""
    if not parameter(part, "charset"):
        return None
    encoding = _encoding_of(part)
    if not encoding or encoding.name in _WEB_ONLY:
        return "undefined"  # Python's codec that decodes nothing
    return str(encoding.codec_info.name)


def _encoding_of(part: Message) -> webencodings.Encoding | None:
    encoding = webencodings.lookup(parameter(part, "charset"))
    # The web decodes GBK as GB18030, which Python keeps apart.
    return webencodings.lookup("gb18030") if encoding and encoding.name == "gbk" else encoding


def from_base64(digits: str | memoryview) -> bytes | None:
    """None if they are damaged."""
    try:
        return binascii.a2b_base64(digits, padded=False)
    except ValueError:
        return None


def _from_base64_body(body: memoryview) -> bytes | None:
    """After padding may come more digits, as some apps pad each line, or a gateway's footer."""
    footer = _BEFORE_FOOTER.search(body)
    data = BytesIO()
    for run in _UP_TO_PADDING.finditer(body, 0, footer.start() if footer else len(body)):
        if (decoded := from_base64(body[run.start() : run.end()])) is None:
            return None
        if run.start() == 0:
            data = BytesIO(decoded)  # no copy, and most bodies have no more
            data.seek(len(decoded))
        else:
            data.write(decoded)
    return data.getvalue()


def _from_uuencode(body: memoryview) -> bytes | None:
    """Line by line: the standard library's decoder needs six times the part's size."""
    if not (begin := _UU_BEGIN.search(body)):
        return None
    data = BytesIO()
    for line in _UU_LINE.finditer(body, begin.end()):
        if line[0].rstrip() == b"end":
            break
        try:
            data.write(binascii.a2b_uu(line[0]))
        except ValueError:
            return None
    return data.getvalue()


def _transfer_decoded(part: Part) -> bytes | memoryview | None:
    """None if it is damaged."""
    encoding = header(part, "content-transfer-encoding").lower()
    if encoding == "quoted-printable":
        return binascii.a2b_qp(part.body)
    if encoding == "base64":
        return _from_base64_body(part.body)
    if "uue" in encoding:
        return _from_uuencode(part.body)
    return part.body


def bytes_of(part: Part) -> bytes | memoryview:
    data = _transfer_decoded(part)
    return part.body if data is None else data


def is_blank(part: Part) -> bool:
    return not re.search(rb"\S", bytes_of(part))


def pieces_of(part: Part) -> Iterator[str]:
    """Its text, bit by bit: as one string it could take four times the part's size."""
    data = _transfer_decoded(part)
    if data is None:
        yield UNDECODED
        return
    chunks = (bytes(data[at : at + _PIECE_BYTES]) for at in range(0, len(data), _PIECE_BYTES))
    held = ""  # a CR whose LF may open the next piece
    for piece in webencodings.iter_decode(chunks, _encoding_of(part) or "utf-8", "afk-mark")[0]:
        text = held + piece.replace("\0", "")
        held = "\r" if text.endswith("\r") else ""
        yield text.removesuffix("\r").replace("\r\n", "\n").replace("\r", "\n")
    if held:
        yield "\n"


def header(part: Message, name: str) -> str:
    """The first header of that lower-case name. Raw 8-bit text in it is taken as UTF-8."""
    for key, value in part.raw_items():
        if key.lower() == name:
            return str(value).encode("utf-8", "surrogateescape").decode(errors="replace").strip()
    return ""


def parameter(part: Message, name: str, of: str = "content-type") -> str:
    text = header(part, of)
    return _parameter_in(text, name) if name in text.lower() else ""


@lru_cache(maxsize=16)  # parsing is slow, and a mail app writes the same headers each time
def _parameter_in(text: str, name: str) -> str:
    # Given the header as text, get_param keeps the non-ASCII characters that it would mask.
    holder = Message()
    holder["content-type"] = text
    try:
        value = collapse_rfc2231_value(holder.get_param(name, ""))
    except TypeError, ValueError:  # RFC 2231 pieces that are numbered or labelled wrongly
        return ""
    return value.encode(errors="replace").decode().replace("\0", "")


def filename_of(part: Message) -> str:
    name = parameter(part, "filename", of="content-disposition") or parameter(part, "name")
    return name and decode_words(name[:_MAX_NAME])


def unescape(text: str) -> str:
    try:
        return html.unescape(text).replace("\r", "")
    except ValueError:  # a character number with thousands of digits
        return text
