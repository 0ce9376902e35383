"""The provider's verdict on who sent a mail: its Authentication-Results headers (RFC 8601).

A sender can write such headers too, and text of theirs is echoed in the real ones. So they are
parsed, never searched, and whatever is unclear counts as doubt.
"""

import re
from typing import NamedTuple

from afk.mail.headers import Headers
from afk.providers import Provider

MAX_LENGTH = 20_000
# For each method, the properties that may name the domain that it vouches for.
IDENTITIES = {
    "dmarc": ("header.from",),
    "dkim": ("header.d", "header.i"),
    "spf": ("smtp.mailfrom", "smtp.mail"),
}
NO_VERDICT = ("none", "bestguesspass", "temperror", "permerror", "unknown")


class Result(NamedTuple):
    method: str
    verdict: str
    domain: str | None


class Stamp(NamedTuple):
    server: str  # empty in Microsoft's
    results: list[Result] | None  # None if it does not parse


def _clauses(header: str) -> tuple[list[list[str]], bool]:
    """The words between semicolons, less comments; and whether all brackets and quotes close."""
    kept, depth, in_quotes = [], 0, False
    for piece in re.findall(r"\\.|.", header, re.DOTALL):
        if depth:
            depth += (piece == "(") - (piece == ")")
        elif piece == '"':
            in_quotes = not in_quotes
        elif in_quotes:
            kept.append("_" if piece.isspace() or piece in ";=" or len(piece) > 1 else piece)
        elif piece == ")":
            return ["".join(kept).split()], False
        else:
            depth = piece == "("
            kept.append(" " if depth else piece)
    clauses = "".join(kept).lower().split(";")
    return [" ".join(c.split()).replace(" =", "=").split() for c in clauses], not (
        depth or in_quotes
    )


def _parse(header: str) -> Stamp:
    clauses, closed = _clauses(header[:MAX_LENGTH])
    has_id = clauses[0] and "=" not in clauses[0][0]
    server = clauses.pop(0)[0].rstrip(";") if has_id else ""
    if not closed or len(header) > MAX_LENGTH:
        return Stamp(server.partition(";")[0], None)
    results = []
    for words in filter(None, clauses):
        if opening := re.fullmatch(r"([\w.-]+)(?:/\d+)?=([\w.-]*)", words[0]):
            method = opening[1]
            pairs = [word.partition("=") for word in words[1:]]
            named = [v for name in IDENTITIES.get(method, ()) for k, _, v in pairs if k == name]
            domain = named[0].strip("<>").rpartition("@")[2].rstrip(".") if named else None
            results.append(Result(method, opening[2], domain))
        elif words != ["none"] and not _is_domain(words):
            return Stamp(server, None)
    return Stamp(server, results)


def _is_domain(words: list[str]) -> bool:
    """Microsoft 365 puts the recipient's domain between its results."""
    return bool(re.fullmatch(r"[\w-]+(\.[\w-]+)+", words[0]))


def _vouches(result: Result, domain: str) -> bool:
    if result.verdict != "pass" or result.method not in IDENTITIES:
        return False
    if result.domain is None:
        return result.method == "dmarc"  # which is about the From domain by definition
    shorter, longer = sorted((result.domain, domain), key=len)
    return "." in shorter and f".{longer}".endswith(f".{shorter}")


def _passes(stamps: list[Stamp], domain: str) -> bool:
    return any(_vouches(result, domain) for stamp in stamps for result in stamp.results or ())


def _disagree(stamps: list[Stamp], method: str, domain: str) -> bool:
    said = ([r for r in stamp.results or () if r.method == method] for stamp in stamps)
    return len({any(_vouches(r, domain) for r in results) for results in said if results}) > 1


def doubt(headers: Headers, provider: Provider | None) -> str | None:
    """Why the provider does not vouch for the sender. None if it does, or stamped nothing."""
    fold = r"\r?\n[ \t]" if provider and provider.folds_mid_word else r"\r?\n"
    stamps = [_parse(re.sub(fold, "", h)) for h in headers.folded("Authentication-Results")]
    if not stamps:
        return None
    domain = headers.sender.rpartition("@")[2].lower()
    if provider and provider.stamp_id is not None:
        own = witnesses = [s for s in stamps if re.fullmatch(provider.stamp_id, s.server)]
        # Providers stamp above the sender's headers or below them, so a forged stamp with their
        # id is at one end or the other. Both ends must pass.
        ends = (own[: provider.stamps_per_mail], own[-provider.stamps_per_mail :])
    else:
        own, witnesses = [s for s in stamps if s.server == stamps[0].server], stamps
        ends = (stamps[:1], stamps[:1])
    if any(stamp.results is None for stamp in own):
        return "the provider's sender check cannot be read"
    if not any(_passes(end, domain) for end in ends):
        return "the provider's sender check (DMARC, DKIM or SPF) did not pass"
    dmarc = {r.verdict for stamp in witnesses for r in stamp.results or () if r.method == "dmarc"}
    conflict = len(dmarc) > 1 or not dmarc <= {"pass", *NO_VERDICT}
    conflict = conflict or any(_disagree(own, method, domain) for method in IDENTITIES)
    if conflict or not all(_passes(end, domain) for end in ends):
        return "the sender checks in it disagree"
    return None
