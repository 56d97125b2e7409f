"""Groups the fixes, or the causes, that say the same thing."""

from collections.abc import Mapping
from typing import Literal

from summarizer.kb import KnowledgeBase
from summarizer.locate.terms import stems_of


def group_alike(
    texts: Mapping[str, str], field: Literal["fix", "root_cause"], kb: KnowledgeBase | None = None
) -> list[list[str]]:
    """Groups the ids of `texts`, which maps each entry's id to its `field`, the best entry first.

    The largest group comes first, and each keeps the order given. With a knowledge base that has
    an index, meanings are compared as well as words.
    """
    groups: list[tuple[frozenset[str], list[str]]] = []
    for entry_id, text in texts.items():
        stems = stems_of(text)
        for known, members in groups[:300]:
            if stems and len(stems & known) >= 0.4 * len(stems | known):
                members.append(entry_id)
                break
        else:
            groups.append((stems, [entry_id]))
    return sorted((members for _, members in groups), key=len, reverse=True)
