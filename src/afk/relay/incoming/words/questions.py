"""Matches a reply to the question tool's questions."""

import re

from afk.protocol import Question
from afk.relay.incoming.words import picks
from afk.relay.incoming.words.slash import command

_LABELLED = re.compile(r"\s*q(\d{1,2})\s*[:：.)]\s*(.*)", re.IGNORECASE)
_NUMBERED = re.compile(r"\s*(\d{1,2})\s*[:：.)、]\s*(\D.*|(?<=\s)\d.*)")
_SEPARATORS = r"[,;，、；+&]|\band\b|和"


def _chosen(said: str, question: Question) -> list[str] | None:
    """The options that it names, if it says nothing else."""
    labels = question.labels
    if one := picks.option(said, labels):
        return [one]
    for separators in (_SEPARATORS + r"|\n", _SEPARATORS + r"|\s") if question.multiple else ():
        parts = [part for part in re.split(separators, said) if part.strip()]
        named = [label for part in parts if (label := picks.option(part, labels))]
        if parts and len(named) == len(parts):
            return list(dict.fromkeys(named))
    return None


def _answer(said: str, question: Question) -> list[str]:
    return _chosen(said, question) or ([said.strip()] if said.strip() else [])


def _by_label(lines: list[str], questions: list[Question]) -> list[list[str]] | None:
    """Lines that open with Q1:, Q2: and so on. Any other line goes with the one above."""
    found = [_LABELLED.fullmatch(line) for line in lines]
    places = [int(match[1]) for match in found if match]
    if not found[0] or len(set(places)) < len(places):
        return None
    if not all(0 < place <= len(questions) for place in places):
        return None
    answers: list[list[str]] = [[] for _ in questions]
    for line, match in zip(lines, found, strict=True):
        if match:
            current = int(match[1]) - 1
        answers[current] += _answer(match[2], questions[current]) if match else [line.strip()]
    return answers


def tapped(own_words: str, questions: list[Question]) -> tuple[int, list[str]] | None:
    """The place of the one question that a button answers, and its answer."""
    typed = command(own_words)
    found = typed and typed.name == "pick" and re.match(r"(\d{1,2})\.(\d{1,3})\b", typed.rest)
    if not (typed and found and 0 < int(found[1]) <= len(questions)):
        return None
    labels, more = questions[int(found[1]) - 1].labels, typed.rest[found.end() :].strip()
    if not 0 < int(found[2]) <= len(labels):
        return None
    return int(found[1]) - 1, [labels[int(found[2]) - 1], *([more] if more else [])]


def match_the_rest(
    own_words: str, text: str, questions: list[Question], so_far: dict[int, list[str]]
) -> list[list[str]] | None:
    """As `match`, where buttons have answered some."""
    places = [place for place in range(len(questions)) if place not in so_far]
    if _LABELLED.match(own_words):
        places = list(range(len(questions)))
    if not (matched := match(own_words, text, [questions[place] for place in places])):
        return None
    given = so_far | {place: said for place, said in zip(places, matched, strict=True) if said}
    return [given.get(place, []) for place in range(len(questions))]


def match(own_words: str, text: str, questions: list[Question]) -> list[list[str]] | None:
    """One list for each question. None if the reply cannot be matched to them."""
    if len(questions) == 1:
        button = picks.picked(own_words, questions[0].labels)
        chosen = [part for part in button if part] if button else _chosen(own_words, questions[0])
        return [chosen] if chosen else None
    if _LABELLED.match(own_words):  # some apps put a form's lines on one
        own_words = re.sub(r"(?i) (?=q\d{1,2}[:：])", "\n", own_words)
    lines = [line for line in own_words.split("\n") if line.strip()]
    if lines and (labelled := _by_label(lines, questions)):
        return labelled
    if len(lines) != len(questions) or re.search(r"(?m)^>", text):
        return None  # inline answers stand beside the lines that they answer, in any order
    numbered = [_NUMBERED.fullmatch(line) for line in lines]
    if all(found and int(found[1]) == place for place, found in enumerate(numbered, 1)):
        lines = [found[2] for found in numbered if found]
    return list(map(_answer, lines, questions, strict=True))
