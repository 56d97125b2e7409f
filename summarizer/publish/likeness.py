"""Groups causes or fixes that say much the same, by the words that they share."""

import re
from collections.abc import Sequence

MIN_OVERLAP = 0.4  # Shared words over all words (Jaccard).

_WORD = re.compile(r"\w{2,}")
_NEGATION = re.compile(r"\b(?:not|never|without|cannot|disable|remove|false)\b|n['’]t\b")
_COMMON = re.compile(
    r"\b(?:an|and|are|as|at|be|by|can|could|do|does|for|from|has|have|if|in|is|it|its|just|may"
    r"|might|need|of|on|or|should|so|that|the|then|there|this|to|try|use|using|was|were|when"
    r"|which|will|with|would|you|your)\b"
)


def alike(texts: Sequence[str]) -> list[list[int]]:
    """Positions in `texts`, the largest group first. Each member resembles its group's first."""
    groups: list[tuple[frozenset[str], bool, list[int]]] = []
    for position, text in enumerate(texts):
        lower = text.lower()
        words = frozenset(_WORD.findall(_COMMON.sub("", lower)))
        negated = bool(_NEGATION.search(lower))
        for known, known_negated, members in groups:
            shared = len(words & known)
            needed = MIN_OVERLAP * (len(words) + len(known) - shared)
            if negated == known_negated and shared and shared >= needed:
                members.append(position)
                break
        else:
            groups.append((words, negated, [position]))
    return sorted((members for _, _, members in groups), key=len, reverse=True)
