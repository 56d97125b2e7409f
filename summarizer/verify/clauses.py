"""Reads a sentence as clauses, noting which words are negated and what stands on each side of a
word such as "before". It is how a reworded claim is compared with its source."""

import functools
import re
from dataclasses import dataclass

from summarizer.locate.terms import FUNCTION_WORDS, stem, stems_of, tokens_of

# Words that frame a claim without adding to it.
NEUTRAL = stems_of(
    """fix fixes solve solution resolve issue problem error warning cause reason due happen occur
    make ensure instead work worked correct correctly properly set call add apply follow following
    example option alternatively alternative workaround suggest recommend consider answer asker
    user helper staff post link code see look check function method class parameter argument value
    variable file flag setting command approach possible able allow require help first achieve
    provide specify create result means note explain describe manually"""
)
_NEGATORS = frozenset(
    """not never no without avoid avoiding avoids remove removing removed disable disabling
    disabled delete deleting deleted drop dropping replace replacing replaced stop skip prevent
    prevents nor neither unsupported impossible nicht kein keine ohne pas sans sin não не нет без
    不 没 别""".split()  # noqa: SIM905
)
_FUTILE = frozenset(
    "help helps work fix solve matter needed necessary required recommended enough effect".split()  # noqa: SIM905
)
_NEGATION_REACH = 4
_PIVOTS = frozenset({"before", "after", "than", "to", "with", "into", "instead"})
_PIVOT_REACH = 3
_CONTRACTION = re.compile(r"n['’]t\b|(?<=\bcan)not\b|(?<=\bdo)nt\b|(?<=\bdoes)nt\b", re.I)
_CONTRAST = re.compile(r"\binstead of\b|\brather than\b", re.I)
_CLAUSE_END = re.compile(
    r"[,;:.!?](?:\s|$)|\s[-–—(]|\n|[，。]|\b(?:but|and|or|then|so|because|since|which|if)\b", re.I
)


@dataclass(frozen=True, slots=True)
class Clause:
    stems: frozenset[str]
    negated: frozenset[str]
    heads: frozenset[str]  # The words that each negation bears on most directly.
    pivots: tuple[tuple[str, frozenset[str], frozenset[str]], ...]


@functools.lru_cache(maxsize=2048)
def clauses_of(sentence: str) -> tuple[Clause, ...]:
    sentence = _CONTRAST.sub(" instead not ", _CONTRACTION.sub(" not", sentence))
    clauses = (_clause(tokens_of(part)) for part in _CLAUSE_END.split(sentence))
    return tuple(clause for clause in clauses if clause.stems)


def _clause(tokens: list[str]) -> Clause:
    stems: list[str] = []
    negated: set[str] = set()
    affirmed: set[str] = set()
    heads: set[str] = set()
    pivots: list[tuple[str, int]] = []
    reach = 0
    for previous, token, following in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        if token in _PIVOTS:
            pivots.append((token, len(stems)))
        if previous == "to" and token in ("avoid", "prevent"):
            reach = 0  # What follows is the problem, which the source states without a "not".
        elif token in ("not", "never", "no") and following in _FUTILE and stems:
            negated.update(stems)  # "Reinstalling does not help" advises against reinstalling.
            heads.update(stems)
            affirmed.clear()
        elif token in _NEGATORS and following not in ("only", "sure", "forget", "forgot"):
            reach = _NEGATION_REACH
        elif token in ("with", "by", "when", "unless") and reach < _NEGATION_REACH:
            reach = 0
        elif token not in FUNCTION_WORDS and token not in ("ca", "wo"):
            word = stem(token)
            if word in NEUTRAL:
                continue
            stems.append(word)
            if not reach:
                affirmed.add(word)
            else:
                negated.add(word)
                heads.update([word] if reach > _NEGATION_REACH - 2 else [])
                reach -= 1
    sides = tuple(
        (
            pivot,
            frozenset(stems[max(at - _PIVOT_REACH, 0) : at]),
            frozenset(stems[at : at + _PIVOT_REACH]),
        )
        for pivot, at in pivots
    )
    return Clause(frozenset(stems), frozenset(negated), frozenset(heads - affirmed), sides)


def contradicts(claim: Clause, source: Clause) -> bool:
    """A "not" dropped, added or moved, or two things swapped."""
    if claim == source:  # With "to" twice in it, a clause would look like its own reverse.
        return False
    if not claim.negated & source.negated:
        dropped = (source.heads & claim.stems) - claim.negated
        added = (claim.heads & source.stems) - source.negated
        if dropped or added:
            return True
    return any(
        pivot == theirs and left & (after - before) and right & (before - after)
        for pivot, left, right in claim.pivots
        for theirs, before, after in source.pivots
    )
