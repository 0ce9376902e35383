"""What an answer to a permission or a hold means.

It allows only if every word of it is known to agree, or to be polite. The rest of this file
decides only between denying and asking again, and leans to asking again.
"""

import re
from functools import lru_cache
from itertools import groupby, pairwise
from typing import Literal

from afk.relay.incoming.words.slash import command
from afk.relay.incoming.words.vocabulary import Word, normal, words_of

Meaning = Literal["once", "always", "unclear", "reject", "question"]

JUDGED = 2000  # characters; no plain yes is longer
SENTENCE = 8  # words, from which unknown text is taken for an instruction
COURTESY = ("polite", "sign_off", "break")
REFUSAL = ("no", "negation")


def _substance(words: list[Word]) -> list[Word]:
    return [word for word in words if not word.is_a(*COURTESY)]


def _clauses(words: list[Word]) -> list[list[Word]]:
    parts = (_substance(list(part)) for _, part in groupby(words, lambda w: w.is_a("break")))
    return [part for part in parts if part]


def _is_agreement(said: list[Word]) -> bool:
    is_known = all(word.is_a("yes", "always", "joiner") for word in said)
    return bool(said) and is_known and not said[-1].is_a("joiner")


def _holds_a_yes(clause: list[Word]) -> bool:
    if clause[0].is_a("yes", "always"):
        return True
    return any(
        word.is_a("yes") and not before.is_a("negation") for before, word in pairwise(clause)
    )


def _is_instruction(clause: list[Word]) -> bool:
    """Not a mere "delete it", which may be just what the agent has asked."""
    first, *rest = clause[1:] if clause[1:] and clause[0].is_a("condition") else clause
    return first.is_a("verb") and not all(word.is_a("pronoun") for word in rest)


def _other_than_agreement(words: list[Word]) -> Meaning:
    said, clauses = _substance(words), _clauses(words)

    def has(*kinds: str) -> bool:
        return any(word.is_a(*kinds) for word in said)

    if said[0].is_a(*REFUSAL):
        takes_it_back = len(clauses) > 1 and _is_agreement([w for c in clauses[1:] for w in c])
        return "unclear" if takes_it_back else "reject"
    if said[0].is_a("yes", "always"):
        return "unclear"
    if said[0].is_a("question") or (has("question") and not has("unsure")):
        return "question"
    steers = has("steering") or _is_instruction(clauses[0])
    if steers and not any(clause[0].is_a("yes") for clause in clauses):
        return "reject"
    if any(map(_holds_a_yes, clauses)):
        return "unclear"
    if has(*REFUSAL) or any(map(_is_instruction, clauses)):
        return "reject"
    if has("unsure", "approving") or said[0].is_a("condition"):
        return "unclear"
    if said[-1].text == "?" and len(said) > 3:
        return "question"
    return "reject" if len(said) >= SENTENCE else "unclear"


def numbers(own_words: str) -> list[int]:
    """Those of "/yes 1, 3"."""
    typed = command(own_words)
    beside = normal(typed.beside) if typed and typed.is_answer and len(typed.beside) < 200 else ""
    if not re.fullmatch(r"#?\d+(?:(?:[ ,、&]|and|和)+#?\d+)*[.。!]?", beside):
        return []
    return list(dict.fromkeys(map(int, re.findall(r"\d+", beside))))


@lru_cache(maxsize=1)  # several rules ask about each reply
def meaning(own_words: str) -> Meaning:
    if typed := command(own_words):
        if typed.name == "no":
            return "reject"
        # Words on the same line may be a condition. Those below are for the agent.
        beside = _substance(words_of(typed.beside[:JUDGED]))
        is_plain = numbers(own_words) or all(word.is_a("yes") for word in beside)
        if typed.name in ("yes", "always") and is_plain:
            return "once" if typed.name == "yes" else "always"
        return "unclear"
    words = words_of(own_words[:JUDGED])
    if not (said := _substance(words)):
        return "unclear"
    if _is_agreement(said):
        if len(own_words) > JUDGED:
            return "unclear"
        return "always" if any(word.is_a("always") for word in said) else "once"
    return _other_than_agreement(words)


def is_no(own_words: str) -> bool:
    """A refusal with nothing in it for the agent to read."""
    if typed := command(own_words):
        has_words = typed.below or (typed.beside and not numbers(own_words))
        return typed.name == "no" and not has_words
    said = _substance(words_of(own_words[:JUDGED]))
    return bool(said) and all(word.is_a(*REFUSAL) for word in said)


def is_courtesy(text: str) -> bool:
    return len(text) <= JUDGED and not _substance(words_of(text))


def below_the_yes(own_words: str) -> str:
    typed = command(own_words)
    return typed.below.strip() if typed and not is_courtesy(typed.below) else ""
