"""Files that the agent sends along: only from its own directory, and none with secrets."""

import secrets
from pathlib import Path
lazy import mimetypes

from afk import paths
from afk.errors import AfkError
from afk.letter import Enclosure
from afk.relay.core import attachments
from afk.relay.letters.privacy import Privacy
from afk.store import files
from afk.text import one_line

MAX_BYTES = 10_000_000


class BadFile(AfkError):
    """Its text tells the model what to do instead."""


def _read(name: str, directory: Path, privacy: Privacy, room: int) -> bytes:
    real = (directory / name).resolve()
    if not real.is_relative_to(directory.resolve()):
        raise BadFile(
            f"is outside {directory}, or links to outside it. Copy it in, or leave it out"
        )
    if not real.is_file():
        raise BadFile("is not a file. Give paths of files, relative to the session's directory")
    with real.open("rb") as file:
        data = file.read(room + 1)
    if len(data) > room:
        raise BadFile(f"takes the files over {MAX_BYTES // 10**6} MB in all. Send fewer or smaller")
    if privacy.hides_file(name) or privacy.hides_text(data.decode("latin-1")):
        raise BadFile("may hold secrets, so it is never mailed. Leave it out")
    return data


def enclose(names: list[str], directory: str, privacy: Privacy) -> list[Enclosure]:
    """Copies them, as they may change before the mail goes."""
    contents, room = {}, MAX_BYTES
    for name in dict.fromkeys(names):
        try:
            contents[name] = _read(name, Path(directory), privacy, room)
        except (BadFile, OSError, ValueError) as error:
            reason = error if isinstance(error, BadFile) else f"cannot be read: {error}"
            raise BadFile(f"{one_line(name)!r} {reason}.") from None
        room -= len(contents[name])
    return [_keep(name, data) for name, data in contents.items()]


def _keep(name: str, data: bytes) -> Enclosure:
    files.make_private_dir(paths.enclosures_dir())
    files.write(copy := paths.enclosures_dir() / secrets.token_hex(12), data)
    guessed, compression = mimetypes.guess_type(name)
    if not guessed or compression or guessed.startswith(("image/", "message/", "multipart/")):
        guessed = "application/octet-stream"
    mime = attachments.image_type(data) or guessed
    return Enclosure(name=one_line(Path(name).name, 100), path=str(copy), mime=mime)
