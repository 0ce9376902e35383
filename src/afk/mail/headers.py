"""A mail's headers, read raw: the standard parser raises on ids that real mail has."""

import re
from contextlib import suppress
from email import policy
from email.errors import NonASCIILocalPartDefect, ObsoleteHeaderDefect
from email.parser import HeaderParser
from functools import cached_property, lru_cache

# The standard parser takes quadratic time, and no honest subject or sender is longer.
MAX_PARSED = 4000


class Headers:
    def __init__(self, raw: bytes) -> None:
        end = re.search(rb"\n\r?\n", raw)
        head = raw[: end.end()] if end else raw
        self._values: dict[str, list[str]] = {}
        self.names: list[str] = []  # in lower case, from the top
        for name, value in HeaderParser().parsestr(head.decode("utf-8", "replace")).raw_items():
            self.names.append(name.lower())
            self._values.setdefault(name.lower(), []).append(value)

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._values

    def folded(self, name: str) -> list[str]:
        return self._values.get(name.lower(), [])

    def __getitem__(self, name: str) -> str:
        """The first such header on one line, or nothing."""
        return " ".join("".join(self.folded(name)[:1]).split())

    @cached_property
    def subject(self) -> str:
        raw = self["Subject"]
        return decode_words(raw) if len(raw) <= MAX_PARSED else raw

    @cached_property
    def sender(self) -> str:
        """The address, if there is just one From with one well-formed address; else nothing."""
        is_one = len(self.folded("From")) == 1 and len(self["From"]) <= MAX_PARSED
        return _address(self["From"]) if is_one else ""

    @cached_property
    def sender_name(self) -> str:
        return decode_words(self["From"].rpartition("<")[0].strip(' "')) if self.sender else ""


def decode_words(value: str) -> str:
    """Undo the encoded words of RFC 2047."""
    if "=?" in value:  # the parser is slow
        with suppress(ValueError):  # a word that decodes to half a character
            value = str(policy.default.header_fetch_parse("subject", value))
    return value.replace("\0", "")


@lru_cache(maxsize=16)  # the parser is slow, and the owner's From is the same each time
def _address(header: str) -> str:
    name, bracket, address = header.rpartition("<")
    # QQ and 163 quote an encoded name, or leave no space after it: defects, but only there.
    name = re.sub(r"=\?[\w*-]+\?[bqBQ]\?[\w+/=!*.-]*\?=", "name ", name)
    with suppress(Exception):  # what a malformed address raises differs by Python release
        parsed = policy.default.header_factory("from", name + bracket + address)
        # An unquoted dot in a name is obsolete, but common and not ambiguous.
        harmless = (ObsoleteHeaderDefect, NonASCIILocalPartDefect)
        [group] = parsed.groups
        if group.display_name is None and all(isinstance(d, harmless) for d in parsed.defects):
            return str(group.addresses[0].addr_spec)
    # A name that should have been quoted, as in `Lee, Sam <…>`, but with no other address in it.
    only = re.fullmatch(r"([\w.+'=-]+@[\w.-]+)>", address)
    return only[1] if bracket and only and not re.search("[@<>]", name.replace(only[1], "")) else ""
