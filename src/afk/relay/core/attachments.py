"""Saves what came with a reply, and judges what opencode can safely be given."""

import re
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path

from afk import paths
from afk.mail.reading import Attachment
from afk.protocol import File
from afk.store import files

MAX_TEXT = 100_000
PREVIEW = 4000
MAX_IMAGES = 20  # providers refuse many more in one request
# Judged by content: one part that a provider refuses fails every later turn of the session.
_IMAGES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
}
_BINARY = re.compile(r"[\x00-\x08\x0e-\x1a]|^%PDF-")


def _save(key: str, name: str, data: bytes) -> str:
    folder = paths.attachments_dir() / key
    for private in (folder.parent, folder):
        files.make_private_dir(private)
    files.write(folder / name, data)
    return str(folder / name)


def _safe_name(number: int, attachment: Attachment) -> str:
    given = re.split(r"[/\\]", attachment.name)[-1] or attachment.mime.replace("/", ".")
    name = re.sub(r"[^\w.-]+", "_", given).strip("._")[-50:]
    return f"{number}-{name}"


def _decoded(data: bytes, charset: str | None) -> str | None:
    try:
        text = data.decode(charset or "utf-8").removeprefix("\ufeff")
        text.encode()  # UTF-7 can yield half a surrogate pair
    except UnicodeError:
        return None
    return None if _BINARY.search(text) else text


def image_type(data: bytes) -> str | None:
    return next((mime for mime, magic in _IMAGES.items() if re.match(magic, data, re.S)), None)


def save(key: str, attachments: tuple[Attachment, ...]) -> list[File]:
    saved, images, room = [], 0, MAX_TEXT
    for number, one in enumerate(attachments, 1):
        image = image_type(one.data)
        path = _save(key, _safe_name(number, one), one.data)
        text = _decoded(one.data, one.charset) if len(one.data) <= 4 * room else None
        if image and (images := images + 1) <= MAX_IMAGES:
            saved.append(File(path=path, kind="image", mime=image))
        elif text and len(text) <= room:
            room -= len(text)
            saved.append(File(path=path, kind="text", mime="text/plain", charset=one.charset))
        else:
            saved.append(File(path=path, kind="other", mime="application/octet-stream"))
    return saved


def text_of(file: File) -> str | None:
    try:
        return _decoded(Path(file.path).read_bytes(), file.charset) if file.kind == "text" else None
    except OSError:
        return None


def within_limit(key: str, text: str) -> str:
    return text if len(text) <= MAX_TEXT else too_long(key, [text])


def too_long(key: str, pieces: Iterable[str]) -> str:
    """Saves the text, and gives its start and where the whole is."""
    start, length, data = "", 0, BytesIO()
    for piece in pieces:
        start += piece[: PREVIEW - len(start)]
        length += len(piece)
        data.write(piece.encode())
    path = _save(key, "reply.txt", data.getvalue())
    return f"{start}\n\n[This is only the start. Read all {length:,} characters in {path}]"
