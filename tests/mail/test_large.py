"""Replies that a helper process reads."""

import asyncio
import base64
import codecs
import io
import re
import resource
import tempfile
from email.message import EmailMessage
from pathlib import Path

import pytest

from afk.mail.reading import Unreadable, parse, read
from afk.relay.incoming import helper
from afk.sandbox.mail_app import reply_to
from afk.sandbox.processes import wait_for

LINES = [f"{'> ' * (number % 2)}línea {number} 字" for number in range(60_000)]


def overflowed(text, subtype, **options):
    mail, overflow = EmailMessage(), io.StringIO()
    mail.set_content(text, subtype, **options)
    found = read(parse(mail.as_bytes().replace(b"\n", b"\r\n")), overflow=overflow)
    return found, overflow.getvalue()


@pytest.mark.parametrize("cte", ["8bit", "base64", "quoted-printable"])
def test_a_very_long_text_overflows_whole(cte):
    found, text = overflowed("\n".join(LINES), "plain", cte=cte, charset="gbk")
    assert found.has_overflowed and text.rstrip().split("\n") == LINES


def test_very_long_html_overflows_whole_and_keeps_its_image():
    image, long_line = bytes(range(256)) * 1000, "word " * 500_000 + "end"
    tag = f'<img src="data:image/png;base64,{base64.b64encode(image).decode()}">'
    html = "".join(f"<div>{line}</div>" for line in [*LINES, long_line + tag])
    found, text = overflowed(html, "html", cte="base64")
    assert text.rstrip().split("\n") == [*LINES, long_line]
    assert [one.data for one in found.attachments] == [image]


@pytest.mark.parametrize("end", ['">', ""])
def test_text_that_only_looks_like_a_long_image_stays_whole(end):
    typed = f'<img src="data:image/png;base64,{"QUJD" * 600_000}{end}'
    found, text = overflowed(f"<textarea>{typed}", "html", cte="base64")
    assert text.rstrip() == typed and not found.attachments


def test_large_and_small_replies_arrive_whole_and_in_order(daemon):
    client = daemon.client()
    asked = daemon.ask(client)
    with_file, file = reply_to(asked, "See the file."), bytes(range(256)) * 2000
    with_file.add_attachment(file, "application", "zip", filename="all.zip")
    daemon.imap.deliver(with_file.as_bytes())
    daemon.write("\n".join(LINES))
    daemon.write("small")

    first, long, small = (client.take(timeout=30) for _ in range(3))
    assert (first["body"], small["body"]) == ("See the file.", "small")
    [saved] = daemon.state_dir.glob("attachments/*/1-all.zip")
    assert saved.read_bytes() == file
    path = re.search(r"characters in (.*)\]$", long["body"])[1]
    assert (
        long["body"].startswith(LINES[0]) and Path(path).read_text().rstrip().split("\n") == LINES
    )


def test_a_helper_that_fails_or_overruns_gives_a_reason(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    with tempfile.TemporaryFile() as empty:  # which cannot be mapped
        assert "afk failed on it" in asyncio.run(helper.find_apart(empty, "key", None)).unreadable
        monkeypatch.setattr(helper, "DEADLINE_S", 0)
        assert "too long" in asyncio.run(helper.find_apart(empty, "key", None)).unreadable


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="Linux only")
def test_a_large_reply_waits_in_the_mailbox_while_the_helper_cannot_write(daemon):
    stream = daemon.listen()
    daemon.wait_until_watching()
    mail = EmailMessage()
    mail.set_content("é" * 2_000_000, charset="latin-1", cte="base64")  # larger once saved as UTF-8
    head = daemon.mail("").partition(b"Content-Type")[0]
    daemon.limit_files(3_500_000)
    daemon.imap.deliver(head + mail.as_bytes().replace(b"\n", b"\r\n"))
    wait_for(lambda: "cannot write" in daemon.status()["mailbox"]["problem"])
    assert not stream.deliveries
    daemon.limit_files(resource.RLIM_INFINITY)
    assert "Read all 2,000,00" in stream.take(timeout=30)["body"]


@pytest.mark.parametrize("form", ['<a href="{}">a</a>', "<!--{}-->"])
def test_a_huge_html_tag_is_refused_but_as_much_text_is_read(form):
    filler = "a word\n" * 800_000
    with pytest.raises(Unreadable, match="tags is too long"):
        overflowed(form.format(filler), "html", cte="7bit")
    assert overflowed(filler, "html", cte="7bit")[1].split() == filler.split()


def test_a_uuencoded_file_is_decoded_and_a_damaged_one_kept_as_it_came():
    def file_in(body):
        head = b"Content-Type: application/zip\r\nContent-Transfer-Encoding: x-uuencode\r\n\r\n"
        return bytes(read(parse(head + body)).attachments[0].data)

    data = bytes(range(256)) * 3
    whole = codecs.encode(data, "uu").replace(b"\n", b"\r\n")
    assert file_in(whole) == data
    assert file_in(damaged := whole.replace(b"\r\nM", b"\r\nM~", 1)) == damaged
