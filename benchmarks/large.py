"""The daemon's slowest answer and its memory, while it reads large replies of many shapes."""

import base64
import binascii
import quopri
import time
from contextlib import suppress
from pathlib import Path

from afk.mail.token import sign
from afk.sandbox.imap import USER
from afk.sandbox.mail_app import new_mail
from benchmarks.rig import SESSION, show, timed

SIZE = 25_000_000
LARGEST = 29_900_000  # with its headers, just under the limit
CODE = b"    total += price * quantity  # a line of code\r\n"
PROSE = "Größer als gedacht, 比预想的大 🙂\r\n".encode()


def _fill(unit, size):
    return unit * (int(size) // len(unit))


def _part(kind, body, encoding="8bit"):
    head = f"Content-Type: {kind}\r\nContent-Transfer-Encoding: {encoding}\r\n\r\n"
    return head.encode() + body


def _base64(kind, data):
    return _part(kind, base64.encodebytes(data).replace(b"\n", b"\r\n"), "base64")


def _mixed(parts):
    body = b"".join(b"--cut\r\n%b\r\n" % part for part in [_part("text/plain", b"Here."), *parts])
    return _part("multipart/mixed; boundary=cut", body + b"--cut--\r\n")


def _inline_image(size):
    return b'Here.<img src="data:image/png;base64,%b">' % _fill(b"AAAA", size)


def _html(before, size, after):
    return _part("text/html", b"Here.%b%b%b" % (before, _fill(CODE, size), after))


def _uuencoded(size):
    lines = _fill(binascii.b2a_uu(bytes(45)).replace(b"\n", b"\r\n"), size)
    return _part("application/zip", b"begin 644 a.zip\r\n%b`\r\nend\r\n" % lines, "x-uuencode")


SHAPES = {
    "a paste": lambda n: _part("text/plain", _fill(CODE, n)),
    "one line": lambda n: _part("text/plain", _fill("word 🙂 ".encode(), n)),
    "quoted lines": lambda n: _part("text/plain", _fill(b"> a\r\nb\r\n", n)),
    "base64 text": lambda n: _base64("text/plain", _fill(PROSE, n * 0.73)),
    "quoted-printable text": lambda n: _part(
        "text/plain", _fill(quopri.encodestring(PROSE), n), "quoted-printable"
    ),
    "one file": lambda n: _mixed([_base64("application/zip", bytes(int(n * 0.73)))]),
    "900 files": lambda n: _mixed([_base64("application/zip", bytes(n // 1400))] * 900),
    "too many parts": lambda n: _mixed([_part("text/plain", b"a")] * (n // 75)),
    "huge headers": lambda n: _fill(b"X-Note: a\r\n", n) + _part("text/plain", b"Here."),
    "an image within HTML": lambda n: _part("text/html", _inline_image(n)),
    "an image's tag as text": lambda n: _part("text/html", b"<textarea>" + _inline_image(n)),
    "one HTML paragraph": lambda n: _part("text/html", _fill(PROSE, n)),
    "deep HTML": lambda n: _part(
        "text/html", _fill(b"<blockquote type=cite>a" * 1900 + b"</blockquote>" * 1900, n)
    ),
    "an HTML attribute": lambda n: _html(b'<p title="', n, b'">a</p>'),
    "an HTML link": lambda n: _html(b'<a href="https://', n, b'">a</a>'),
    "an HTML comment": lambda n: _html(b"<!--", n, b"-->"),
    "a style sheet": lambda n: _html(b"<style>", n, b"</style>"),
    "an image in a style": lambda n: _part(
        "text/html",
        b'<p style="background:url(data:image/png;base64,%b)">Here.' % _fill(b"AAAA", n),
    ),
    "a uuencoded file": lambda n: _mixed([_uuencoded(n)]),
    "UTF-16 text": lambda n: _base64(
        "text/plain; charset=utf-16le", _fill(PROSE.decode().encode("utf-16le"), n * 0.73)
    ),
    "a forwarded mail": lambda n: _mixed(
        [_part("message/rfc822", _part("text/plain", _fill(CODE, n)))]
    ),
    "flowed text": lambda n: _part("text/plain; format=flowed", _fill(b"a word \r\n", n)),
    "one-letter HTML paragraphs": lambda n: _part("text/html", _fill(b"<p>a</p>", n)),
}


def _mail(rig, content):
    mail = new_mail(f"Re: {sign(rig.home.secret, SESSION, None)}", "", USER)
    mail.clear_content()
    return mail.as_bytes().rstrip() + b"\r\n" + content


def _helpers_peak_mib(rig):
    pid, total = rig.home.process.pid, 0
    for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
        with suppress(OSError, IndexError):  # it has just ended
            total += int(Path(f"/proc/{child}/status").read_text().split("VmHWM:")[1].split()[0])
    return total / 1024


def _watch(rig, mail):
    """Until the reply has been taken."""
    home, answers, helper = rig.home, [], 0
    rig.wait_until_idle()
    before = len(home.waiting())
    uid, started = rig.mailbox.deliver(mail), time.monotonic()  # the push is still on its way
    while (home.stored("last-uid.json") or {}).get("lastUid", 0) < uid:
        assert time.monotonic() < started + 400
        answers.append(timed(lambda: home.call("GET", "/mode")))
        helper = max(helper, _helpers_peak_mib(rig))
        time.sleep(0.005)
    seconds = time.monotonic() - started
    outcome = "taken" if len(home.waiting()) > before else "refused"
    return max(answers), helper, f"{outcome} in {seconds:.1f} s"


def _answer(seconds):
    return f"slowest answer {1000 * seconds:.0f} ms"


def large(new_rig, shapes=SHAPES):
    for name in shapes:
        with new_rig() as rig:
            rig.home.start()
            # The largest that the daemon may read itself, and the largest that is passed on whole.
            sizes = (60_000, 99_000, SIZE)
            runs = [_watch(rig, _mail(rig, SHAPES[name](size))) for size in sizes]
            slowest, helper = (max(run[column] for run in runs) for column in (0, 1))
            peak = rig.home.memory_mib("VmHWM") + helper
            time.sleep(5)
            memory = f"peak {peak:.0f} MiB, then {rig.home.memory_mib('VmRSS'):.0f}"
            show(f"A 25 MB reply: {name}", f"{_answer(slowest)}, {memory}, {runs[-1][2]}")
            slowest, _, outcome = _watch(rig, _mail(rig, SHAPES[name](LARGEST)))
            show("The same at 30 MB", f"{_answer(slowest)}, {outcome}")
