"""Matches a reply to the question tool's questions."""

import re

from afk.protocol import Question
from afk.relay.incoming import words

_LABELLED = re.compile(r"\s*q(\d{1,2})\s*[:：.)]\s*(.*)", re.IGNORECASE)
_NUMBERED = re.compile(r"\s*(\d{1,2})\s*[:：.)、]\s*(\D.*|(?<=\s)\d.*)")
_SEPARATORS = r"[,;，、；+&]|\band\b|和"


def _chosen(said: str, question: Question) -> list[str] | None:
    """The options that it names, if it says nothing else."""
    labels = question.labels
    if one := words.option(said, labels):
        return [one]
    for separators in (_SEPARATORS + r"|\n", _SEPARATORS + r"|\s") if question.multiple else ():
        parts = [part for part in re.split(separators, said) if part.strip()]
        named = [label for part in parts if (label := words.option(part, labels))]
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


def match(own_words: str, text: str, questions: list[Question]) -> list[list[str]] | None:
    """One list for each question. None if the reply cannot be matched to them."""
    if len(questions) == 1:
        tapped = words.picked(own_words, questions[0].labels)
        chosen = [part for part in tapped if part] if tapped else _chosen(own_words, questions[0])
        return [chosen] if chosen else None
    lines = [line for line in own_words.split("\n") if line.strip()]
    if lines and (labelled := _by_label(lines, questions)):
        return labelled
    if len(lines) != len(questions) or re.search(r"(?m)^>", text):
        return None  # inline answers stand beside the lines that they answer, in any order
    numbered = [_NUMBERED.fullmatch(line) for line in lines]
    if all(found and int(found[1]) == place for place, found in enumerate(numbered, 1)):
        lines = [found[2] for found in numbered if found]
    return list(map(_answer, lines, questions))
