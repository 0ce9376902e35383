"""Takes off what a person, their app or their server puts round every mail.

A mistake here could make "yes, but" an approval, so whatever may be a condition stays.
"""

import re

from afk.relay.incoming.words.meaning import JUDGED, is_courtesy, meaning
from afk.relay.incoming.words.vocabulary import Word, words_of
from afk.relay.letters.notices import TEST_BUTTON

MAX_LEARNT = 20  # paragraphs
SIGNATURE_LINES = 8
BANNER_WORDS = 12
_CONTACT = re.compile(
    r"\S+@\S+\.\w+|(https?://|www\.)\S+|\b[\w-]+\.(com|org|net|io|dev)\b|\+?\d[\d ().-]{6,}\d"
)
_NAME_BESIDE = re.compile(r"(.{1,200}?)(?:\s[-–—]{1,2}|——|[,，.!！。])\s*([^\n,，.!]{1,40})", re.S)
_BUTTON = re.compile(r"/(yes|always|no|pick|stop|diff|model|build go ahead)( [\d.]+)?")
_RULE = re.compile(r"[-–—_=*~ ]+")
_WARY = ("condition", "no", "negation", "steering", "question", "unsure")


def _squashed(text: str) -> str:
    return "".join(text.split())


def learn(own_words: str) -> list[str] | None:
    """The paragraphs round the test button's body. None if the reply is not that button's."""
    above, tapped, below = own_words.partition(TEST_BUTTON)
    if not tapped:
        return None
    paragraphs = [p.strip() for part in (above, below) for p in re.split(r"\n\s*\n", part)]
    # A short one that says something was typed, and is no signature.
    kept = [p for p in paragraphs if len(p) > 60 or (p and not _may_be_typed(p))]
    return [_squashed(p) for p in kept if len(p) <= JUDGED][:MAX_LEARNT]


def _may_be_typed(text: str) -> bool:
    opens_warily = words_of(text)[0].is_a(*_WARY, "verb")
    return opens_warily or text.isdecimal() or meaning(text) in ("once", "always")


def without_learnt(text: str, learnt: list[str]) -> str:
    """Only whole lines that make up a whole paragraph go, however they have been wrapped."""
    if not learnt or len(text) > 10 * JUDGED:
        return text
    lines, kept, at = text.split("\n"), [], 0
    while at < len(lines):
        end, run = at + 1, _squashed(lines[at])
        while run and run not in learnt and end < len(lines):
            if not any(paragraph.startswith(run) for paragraph in learnt):
                break
            end, run = end + 1, run + _squashed(lines[end])
        if run not in learnt:
            kept.append(lines[at])
        at = end if run in learnt else at + 1
    return text if kept == lines else "\n".join(kept).strip()


def _is_name(line: str, name: str) -> bool:
    """The name in From, or a part or the initials of it, perhaps after a sign-off."""
    parts = re.findall(r"[^\W\d_]+", name.casefold())
    initials = [part[0] for part in parts]
    known = {*parts, *initials, "".join(initials), "".join(parts)} - {"n", "y", "k", "no"}
    rest = re.sub(r"[^\W\d_]+", lambda m: "" if m[0].casefold() in known else m[0], line)
    return rest != line and is_courtesy(rest) and not is_courtesy(line)


def _is_card(line: str, name: str) -> bool:
    """A title, a firm or a way to be reached, and otherwise only proper names."""
    rest = _CONTACT.sub(" ", line)
    words = words_of(rest)
    if any(word.is_a(*_WARY) or word.text == "?" for word in words) or _opens_with_a_verb(words):
        return False
    lower_case = " ".join(re.findall(r"(?<![\w'’])[a-z][\w/-]*", rest))
    is_prose = not all(w.is_a("card", "card_filler", "break") for w in words_of(lower_case))
    has_sign = rest != line or any(word.is_a("card") for word in words)
    return not is_prose and (has_sign or bool(name and line.startswith(name) and "|" in line))


def _opens_with_a_verb(words: list[Word]) -> bool:
    return bool(words) and words[0].is_a("verb")


def _is_some_name(line: str) -> bool:
    """One to three capitalised words that afk does not know, for a From with no name."""
    is_shaped = re.fullmatch(r"([A-Z][\w'’-]*\.? ?){1,3}", line)
    return bool(is_shaped) and all(not w.kinds or w.is_a("break") for w in words_of(line))


def _without_leading_signature(own_words: str, name: str) -> str:
    """An app that signs above the quote does so too when the words are typed further down."""
    above, gap, below = own_words.partition("\n\n")
    lines = [line.strip() for line in above.split("\n") if not _RULE.fullmatch(line)]
    if not (gap and 0 < len(lines) <= SIGNATURE_LINES and len(above) < JUDGED):
        return own_words
    is_signed = any(_is_name(line, name) for line in lines[:2])
    is_all = all(_is_name(one, name) or is_courtesy(one) or _is_card(one, name) for one in lines)
    return below if is_signed and is_all else own_words


def without_signature(own_words: str, name: str) -> str:
    """From a sign-off, a rule or the sender's name, if only a signature's lines follow."""
    lines = _without_leading_signature(own_words, name).strip("\n").split("\n")
    start = len(lines)
    filled = [at for at, line in enumerate(lines) if line.strip()][1:][-SIGNATURE_LINES:]
    for at in reversed(filled):
        line = lines[at].strip()
        above = next(one for one in reversed(lines[:at]) if one.strip())
        after_sign_off = not name and is_courtesy(above) and above.rstrip().endswith(",")
        if len(line) > 120:
            break
        if _RULE.fullmatch(line) or _is_name(line, name) or is_courtesy(line):
            start = at
        elif not (_is_card(line, name) or (after_sign_off and _is_some_name(line))):
            break
    kept = "\n".join(lines[:start]).rstrip()
    beside = _NAME_BESIDE.fullmatch(kept)  # "ok, thanks - Sam"
    return beside[1] if beside and _is_name(beside[2], name) else kept


def has_afterthought(signature: str) -> bool:
    """People do type into the signature that their app has marked."""
    openings = (words_of(line[:40]) for line in signature.split("\n")[:50])
    return any(words and words[0].is_a("afterthought") for words in openings)


def from_the_button(own_words: str) -> str:
    """The reply that a button wrote, with its command first though a banner stands above it."""
    lines = own_words.split("\n")
    at = next((at for at, line in enumerate(lines[:40]) if _BUTTON.fullmatch(line.strip())), 0)
    above, rest = "\n".join(lines[:at]).strip(), "\n".join(lines[at:])
    words = words_of(above[:JUDGED])
    warns = [any(word.is_a(kind) for word in words) for kind in ("outside", "mail")]
    if all(warns) or re.fullmatch(r"\W*external\W*", above, re.IGNORECASE):
        return rest
    if len(words) >= BANNER_WORDS and not any(word.is_a(*_WARY) for word in words):
        return f"{rest}\n\n{above}"  # in a language that afk does not know, so the agent sees it
    return own_words
