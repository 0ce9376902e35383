import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afk import providers
from afk.mail.headers import Headers
from afk.mail.stamps import doubt

# Each provider's shape, with {r} for a result and {d} for the domain that was checked.
SHAPES = {
    "gmail.com": [
        "mx.google.com;\r\n       dkim={r} header.i=@{d} header.s=s1 header.b=Ab+c/D;\r\n"
        "       spf={r} (google.com: domain of me@{d} designates 192.0.2.1 as permitted sender)"
        " smtp.mailfrom=me@{d}"
    ],
    "outlook.com": [
        "spf={r} (sender IP is 192.0.2.1)\r\n smtp.mailfrom={d}; dkim={r} (signature was verified)"
        "\r\n header.d={d};dmarc={r} action=none header.from={d};compauth=pass reason=100"
    ],
    "hotmail.com": [
        "mx.microsoft.com 1; spf={r} (sender IP is 192.0.2.1) smtp.mailfrom={d};\r\n dkim={r}"
        " header.d={d}; dmarc={r} action=none header.from={d}"
    ],
    "qq.com": ["mx.qq.com; spf={r}(192.0.2.1) smtp.mailfrom=<me@{d}>; dkim=none"],
    "163.com": ["mx19; spf=none smtp.mail=me@{d}; dki\r\n\tm={r} header.i=@{d}"],
    "icloud.com": [
        'bimi.icloud.com; bimi=skipped reason="insufficient dmarc"',
        "dmarc.icloud.com; dmarc={r} header.from={d}",
        "dkim-verifier.icloud.com;\r\n\tdkim={r} (2048-bit key) header.d={d} header.i=@{d}",
        "spf.icloud.com; spf={r} (spf.icloud.com: domain of me@{d}) smtp.mailfrom=me@{d}",
    ],
    "fastmail.com": [
        "mx3.messagingengine.com;\r\n    x-csa=none;\r\n    x-ptr=pass smtp.helo=a.example",
        "mx3.messagingengine.com;\r\n    bimi=skipped (DMARC Policy is not at enforcement)",
        "mx3.messagingengine.com;\r\n    arc=none (no signatures found)",
        "mx3.messagingengine.com;\r\n    dkim={r} (2048-bit rsa key sha256) header.d={d};\r\n"
        "    dmarc={r} policy.published-domain-policy=none\r\n (p=none) header.from={d}",
    ],
    "yahoo.com": [
        "atlas201.free.mail.ne1.yahoo.com;\r\n dkim={r} header.i=@{d} header.s=s1;\r\n"
        " spf={r} smtp.mailfrom={d};\r\n dmarc={r}(p=NONE,sp=QUARANTINE) header.from={d};"
    ],
    "zoho.eu": [
        "mx.zohomail.eu;\r\n\tdkim=pass;\r\n\tspf={r} (zohomail.eu: domain of {d})"
        "  smtp.mailfrom=me@{d};\r\n\tdmarc={r}(p=none dis=none)  header.from={d}"
    ],
    "proton.me": [
        'mail.protonmail.ch; dkim={r} (2048-bit key) header.d={d} header.b="a;b=c"',
        "mail.protonmail.ch; arc=none smtp.remote-ip=192.0.2.1",
        "mail.protonmail.ch; spf={r} smtp.mailfrom={d}",
        "mail.protonmail.ch; dmarc={r} (p=none dis=none) header.from={d}",
    ],
    "unknown.test": ["mail.unknown.test 1; DKIM={r} header.d=mail.{d}"],
}


def stamped(mailbox, result="pass", domain="example.org"):
    return [shape.format(r=result, d=domain) for shape in SHAPES[mailbox]]


def verdict(mailbox, stamps):
    """A stamp may also be another header, with its name."""
    named = [s if re.match(r"[\w-]+: ", s) else f"Authentication-Results: {s}" for s in stamps]
    head = "".join(f"{header}\r\n" for header in named)
    headers = Headers(f"{head}From: Me <me@Example.org>\r\n\r\n".encode())
    return doubt(headers, providers.by_address(f"me@{mailbox}"))


@pytest.mark.parametrize("mailbox", SHAPES)
def test_only_an_aligned_pass_vouches(mailbox):
    assert verdict(mailbox, stamped(mailbox)) is None
    assert verdict(mailbox, []) is None
    for result in ("none", "fail", "softfail", "passed"):
        assert "did not pass" in verdict(mailbox, stamped(mailbox, result))
    for domain in ("evil.test", "notexample.org", "example.org.evil.test"):
        assert "did not pass" in verdict(mailbox, stamped(mailbox, domain=domain))


@pytest.mark.parametrize("mailbox", sorted(SHAPES.keys() - {"unknown.test"}))
def test_a_senders_own_stamp_proves_nothing_wherever_it_stands(mailbox):
    real = stamped(mailbox, "none")
    for forged in (stamped(mailbox), stamped(mailbox)[-1:], ["other.test; dmarc=pass"]):
        assert verdict(mailbox, real + forged) and verdict(mailbox, forged + real)
    assert verdict(mailbox, [*stamped(mailbox), "relay.test; dmarc=fail"]) is None


def test_for_an_unknown_provider_the_topmost_counts_unless_contradicted():
    passing, silent = "a.test; dmarc=pass header.from=example.org", "b.test; spf=none"
    assert verdict("unknown.test", [passing, silent]) is None
    assert "did not pass" in verdict("unknown.test", [silent, passing])
    assert "disagree" in verdict("unknown.test", [passing, "b.test; dmarc=fail"])
    assert "disagree" in verdict("unknown.test", [f"{passing}; dmarc=fail"])
    assert "disagree" in verdict("unknown.test", ["a; dmarc=fail; dkim=pass header.d=example.org"])


@pytest.mark.parametrize(
    "rest",
    [
        "spf=none (domain of x; dmarc=pass header.from=example.org) smtp.mailfrom=x@evil.test",
        "spf=none (a (nested \\) ); dmarc=pass header.from=example.org)",
        'spf=pass smtp.mailfrom="x; dmarc=pass header.from=example.org "@evil.test',
        'spf=pass smtp.mailfrom="me@example.org "@evil.test',
        "spf=pass smtp.helo=example.org",
        "dkim=pass header.d=org",
        "dkim=pass header.d=evil.test header.i=@example.org",
        "dmarc=pass header.from=example.org (unclosed",
        "spf=none (x); dmarc=pass header.from=example.org (y) )",
        "dmarc=pass header.from=example.org; not a result",
        "",
    ],
)
def test_echoed_or_broken_text_is_doubt(rest):
    assert verdict("gmail.com", [f"mx.google.com; {rest}"])


@given(
    st.sampled_from(sorted(SHAPES)), st.lists(st.sampled_from('()"\\;= @'), max_size=9).map("".join)
)
def test_nothing_below_the_providers_refusal_turns_it_into_a_pass(mailbox, noise):
    forged = [f"{stamp}{noise}" for stamp in stamped(mailbox)]
    assert verdict(mailbox, stamped(mailbox, "none") + forged)


def test_icloud_stamps_each_signature_and_a_sender_cannot_add_one():
    bimi, dmarc, good, spf = stamped("icloud.com")
    _, no_dmarc, bad, no_spf = stamped("icloud.com", "none")
    other = stamped("icloud.com", domain="relay.test")[2]
    for signatures in ([good, other], [other, bad, good]):
        assert verdict("icloud.com", [bimi, no_dmarc, *signatures, no_spf]) is None
    assert verdict("icloud.com", [bimi, dmarc, spf, good, other]) is None
    for real in (
        [bimi, no_dmarc, other, no_spf],
        [bimi, no_dmarc, no_spf, other],
        [other, no_dmarc, no_spf],
    ):
        for forged in ([good], [good, good], [good, no_spf], [no_spf, good], [bimi, good, good]):
            assert verdict("icloud.com", real + forged) and verdict("icloud.com", forged + real)


def test_opendmarcs_none_leaves_the_same_servers_dkim_pass_and_no_senders():
    none, passed = "a.test; dmarc=none", "a.test; dkim=pass header.d=example.org"
    received, signed = "Received: by a.test", "DKIM-Signature: v=1; d=example.org"
    assert verdict("unknown.test", [none, passed, received]) is None
    assert (
        verdict("unknown.test", [received, none, "DKIM-Filter: OpenDKIM", passed, signed]) is None
    )
    for forged in (
        [none, received, passed, signed],
        [received, none, passed],
        [received, none, "a.test; spf=pass smtp.mailfrom=example.org", signed],
        [received, none, "a.test; dkim=fail header.d=example.org", passed, signed],
        [none, passed.replace("a.test", "b.test"), received],
        ["a.test; dmarc=fail", passed, received],
    ):
        assert verdict("unknown.test", forged), forged


@pytest.mark.parametrize("mailbox", ["outlook.com", "hotmail.com", "unknown.test"])
@pytest.mark.parametrize("server", ["", "mx.microsoft.com 1; "])
def test_a_365_senders_outgoing_stamp_counts_neither_way(mailbox, server):
    outgoing = f"{server}dkim=none (message not signed) header.d=none;dmarc=none action=none"
    passing = [f"{stamped(mailbox)[0]}; dmarc=pass header.from=example.org"]
    assert verdict(mailbox, [*passing, outgoing]) is None
    assert verdict(mailbox, [outgoing, *passing]) and verdict(mailbox, [outgoing])
    assert verdict(mailbox, [*stamped(mailbox, "none"), outgoing, *passing])
