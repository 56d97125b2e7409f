"""Spots a statement that has its source's words but seems to say the opposite.

This reads English only, and is wrong too often to refuse anything. It raises doubts.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from summarizer.locate.terms import tokens_of, without_links
from summarizer.words import STOP_WORDS, stem

_NEGATION = re.compile(
    r"n['’]t\b|\b(?:not|cannot|dont|doesnt|never|no|nor|without|unless|avoid\w*)\b"
    r"|\binstead of\b|\brather than\b",
    re.I,
)
# These look like negations and are none, or deny the trouble rather than a step.
_IDIOM = re.compile(
    r"(?:\bnot|n['’]t) (?:only|sure|forget|know)\b|\bno (?:longer|more)\b"
    r"|\bdid(?: not|n['’]t) (?!help|work|matter|need)",
    re.I,
)
_IN_VAIN = frozenset({"help", "work", "matter", "need", "necessari", "requir"})
_CLAUSE_END = re.compile(r"[,;:.!?](?:\s|$)|\s[-–—(]|\n|\b(?:but|and|then|so|because|since|if)\b")
_OPPOSITES = {
    stem(word): frozenset(map(stem, opposites.split()))
    for pair in (
        ("increase raise larger bigger higher more", "decrease reduce lower smaller less fewer"),
        ("upgrade newer", "downgrade older"),
        ("enable", "disable"),
        ("add keep", "remove delete"),
        ("before", "after"),
        ("inside", "outside"),
        ("true", "false"),
    )
    for words, opposites in (pair, pair[::-1])
    for word in words.split()
}
_PIVOTS = frozenset({"before", "after", "than", "to", "with", "into"})
# Two clauses are about the same thing when they share this much of their words.
_SHARE_OF_CLAIM = 0.6
_SHARE_OF_SOURCE = 0.5
_REACH = 2  # How many words a negation, or a word such as "before", bears on.


@dataclass(frozen=True, slots=True)
class _Clause:
    stems: frozenset[str]
    denied: frozenset[str]  # The words that a negation bears on.
    # Each is a word such as "before", with the words on its left and on its right.
    pivots: tuple[tuple[str, frozenset[str], frozenset[str]], ...]


def reversed_sentences(sentences: Iterable[str], source: Sequence[str]) -> Iterator[str]:
    """The sentences with a "not" dropped, added or moved, an opposite word, or a swapped order."""
    stated = (sentence for sentence in source if not sentence.endswith("?"))
    theirs = [clause for sentence in stated for clause in _clauses(sentence)]
    for sentence in sentences:
        if any(_contradicts_its_like(clause, theirs) for clause in _clauses(sentence)):
            yield sentence


def _contradicts_its_like(clause: _Clause, others: Sequence[_Clause]) -> bool:
    # An opposite counts as shared, or "enable it" would have nothing in common with "disable it".
    wanted = clause.stems.union(*(_OPPOSITES.get(word, ()) for word in clause.stems))
    shared = [len(wanted & other.stems) for other in others]
    most = max(shared, default=0)
    return most >= _SHARE_OF_CLAIM * len(clause.stems) and all(
        most >= _SHARE_OF_SOURCE * len(other.stems) and _contradicts(clause, other)
        for other, count in zip(others, shared, strict=True)
        if count == most
    )


def _contradicts(claim: _Clause, source: _Clause) -> bool:
    dropped, added = source.denied & claim.stems, claim.denied & source.stems
    if bool(claim.denied) != bool(source.denied):
        return bool(dropped or added)
    if dropped and added and not claim.denied & source.denied:
        return True
    return _has_opposite(claim, source) or _swapped(claim, source)


def _has_opposite(claim: _Clause, source: _Clause) -> bool:
    theirs = source.stems - claim.stems
    return any(not theirs.isdisjoint(_OPPOSITES.get(w, ())) for w in claim.stems - source.stems)


def _swapped(claim: _Clause, source: _Clause) -> bool:
    """A pivot that the source has with the same sides is no swap, however often it recurs."""
    return any(
        pivot == theirs and left & (after - before) and right & (before - after)
        for pivot, left, right in set(claim.pivots) - set(source.pivots)
        for theirs, before, after in source.pivots
    )


def _clauses(sentence: str) -> Iterator[_Clause]:
    text = _NEGATION.sub(" not ", _IDIOM.sub(" ", without_links(sentence)))
    for part in _CLAUSE_END.split(text):
        stems: list[str] = []
        marks: list[tuple[str, int]] = []
        for token in tokens_of(part):
            if token == "not" or token in _PIVOTS:
                marks.append((token, len(stems)))
            if token not in STOP_WORDS and token not in ("ca", "wo"):
                stems.append(stem(token))
        if stems:
            yield _clause(stems, marks)


def _clause(stems: list[str], marks: list[tuple[str, int]]) -> _Clause:
    denied: set[str] = set()
    pivots = []
    for mark, at in marks:
        left, right = stems[max(at - _REACH, 0) : at], stems[at : at + _REACH]
        if mark != "not":
            pivots.append((mark, frozenset(left), frozenset(right)))
        elif not right or right[0] in _IN_VAIN:  # "Pinning won't help" advises against pinning.
            denied.update(left, right)
        else:
            denied.update(right)
    return _Clause(frozenset(stems), frozenset(denied), tuple(pivots))
