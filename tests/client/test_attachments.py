import json
import random
import struct
import zlib

import pytest

from afk.sandbox.mail_app import reply_to
from tests.support.world import notify


def png(side):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    rows = b"".join(b"\0" + random.Random(row).randbytes(3 * side) for row in range(side))
    head = struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", head)
        + chunk(b"IDAT", zlib.compress(rows, 1))
        + chunk(b"IEND", b"")
    )


@pytest.mark.parametrize("corrupt", [False, True], ids=["sound", "corrupt"])
def test_attachments_come_with_the_text_and_never_cost_it(world, corrupt):
    session = world.session(notify()).run()
    reply = reply_to(session.mail("Progress"), "see these")
    reply.add_attachment(png(1)[: 20 if corrupt else None], "image", "png", filename="dot.png")
    reply.add_attachment(b"a,b\n1,2\n", "application", "octet-stream", filename="data.csv")
    reply.add_attachment(b"PK\x03\x04\0", "application", "zip", filename="all.zip")
    world.imap.deliver(reply.as_bytes())

    told = session.hears("see these")
    assert "a,b\n1,2" in told and "/3-all.zip" in told and "/1-dot.png" in told
    [message] = [
        m for m in session.finish(3).requests[-1].body["messages"] if "see these" in str(m)
    ]
    assert ("data:image/png;base64," in json.dumps(message)) != corrupt
    assert session.run().messages()[-1]["text"] == "ok"
