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
    words = [" ".join(clause.split()).replace(" =", "=").split() for clause in clauses]
    return words, not (depth or in_quotes)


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


def _methods(stamp: Stamp) -> set[str]:
    return {result.method for result in stamp.results or ()}


def _is_outgoing(stamp: Stamp) -> bool:
    """Microsoft 365 stamps its users' mail as it leaves, unchecked. Incoming mail has SPF too."""
    said = {(result.method, result.verdict) for result in stamp.results or ()}
    is_microsofts = stamp.server in ("", "mx.microsoft.com")
    return is_microsofts and said == {("dkim", "none"), ("dmarc", "none")}


def _with_signatures_joined(own: list[Stamp]) -> list[Stamp]:
    """iCloud gives each signature a stamp. A sender could add one only at the block's edge."""
    runs: list[list[Stamp]] = []
    for stamp in own:
        if runs and _methods(stamp) == _methods(runs[-1][0]) == {"dkim"}:
            runs[-1].append(stamp)
        else:
            runs.append([stamp])
    is_one_block = len({run[0].server for run in runs}) == len(runs)
    places = {method: place for place, run in enumerate(runs) for method in _methods(run[0])}
    inside = range(places.get("dmarc", len(runs)), places.get("spf", 0))
    joined = []
    for place, run in enumerate(runs):
        if len(run) == 1:
            joined += run
        elif is_one_block and place in inside:  # any other counts neither way
            joined.append(Stamp(run[0].server, [r for stamp in run for r in stamp.results or ()]))
    return joined


def _top_block(stamps: list[Stamp], headers: Headers) -> list[Stamp]:
    """The topmost stamp, and those right below it in which one server gives its other checks."""
    names = [name for name in headers.names if name not in ("dkim-filter", "dmarc-filter")]
    first = names.index("authentication-results")
    # Below the server's own Received, a sender's stamp could stand in the same place. But not
    # in a signed mail, as the server's check of the signature then comes first.
    is_above_the_mail = "received" not in names[:first]
    block = stamps[:1]
    for name, stamp in zip(names[first + 1 :], stamps[1:], strict=False):
        checks_a_signature = _methods(stamp) == {"dkim"} and "dkim-signature" in headers
        is_adjacent = name == "authentication-results" and stamp.server == block[0].server
        is_new = not any(_methods(stamp) & _methods(above) for above in block)
        if not (is_adjacent and is_new and (is_above_the_mail or checks_a_signature)):
            break
        block.append(stamp)
    return block


def doubt(headers: Headers, provider: Provider | None) -> str | None:
    """Why the provider does not vouch for the sender. None if it does, or stamped nothing."""
    fold = r"\r?\n[ \t]" if provider and provider.folds_mid_word else r"\r?\n"
    written = [_parse(re.sub(fold, "", h)) for h in headers.folded("Authentication-Results")]
    if not written:
        return None
    stamps = written[:1] + [stamp for stamp in written[1:] if not _is_outgoing(stamp)]
    domain = headers.sender.rpartition("@")[2].lower()
    if provider and provider.stamp_id is not None:
        own = witnesses = [s for s in stamps if re.fullmatch(provider.stamp_id, s.server)]
        if provider.stamps_each_signature:
            own = _with_signatures_joined(own)
        # Providers stamp above the sender's headers or below them, so a forged stamp with their
        # id is at one end or the other. Both ends must pass.
        ends = (own[: provider.stamps_per_mail], own[-provider.stamps_per_mail :])
    else:
        own, witnesses = [s for s in stamps if s.server == stamps[0].server], stamps
        ends = (block := _top_block(written, headers), block)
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
