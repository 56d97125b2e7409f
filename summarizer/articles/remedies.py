"""Groups the fixes, or the causes, that say the same thing."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from summarizer.articles.grouping import group
from summarizer.kb import KnowledgeBase
from summarizer.kb.article_store import ArticleStore
from summarizer.kb.meanings import Meanings
from summarizer.locate.directions import Advice, read_advice
from summarizer.locate.links import URL

if TYPE_CHECKING:
    from summarizer.embedding import Vectors

MOST_CHARACTERS = 600
# A word outside the main clause counts for less, since reasons and examples stand there.
REST_WEIGHT = 0.3
DIRECTION_WEIGHT = 0.6
# Two texts are alike if they reach any one of these. They were set on benchmarks/articles.py.
SAME_WORDS = 0.58
SAME_BLEND = 0.6
SAME_MEANING = 0.8
MEANING_SHARE = 0.6  # Meaning has this share in the blend, and words have the rest.
# "Restart the server" and "restart the client" share half of their words, and are two remedies.
ONE_WORD_SHARED = 0.8


def group_alike(
    texts: Mapping[str, str], field: Literal["fix", "root_cause"], kb: KnowledgeBase
) -> list[list[str]]:
    """Groups the ids of `texts`, which maps each entry's id to its `field`, the best entry first.

    The largest group comes first, and each keeps the order given. With a knowledge base that has
    an index, meanings are compared as well as words.
    """
    ids, said, vectors = list(texts), list(texts.values()), None
    if len(ids) > 1 and (meanings := Meanings(kb.database)).exists():
        vectors = meanings.vectors(field, ArticleStore(kb.database).keys_of(ids), said)
    return [[ids[place] for place in places] for places in group_texts(said, vectors)]


def group_texts(texts: Sequence[str], vectors: "Vectors | None" = None) -> list[list[int]]:
    """Positions in `texts`, the largest group first."""
    if len(texts) < 2:
        return [[0]] if texts else []
    advice = [read_advice(_plain(text[:MOST_CHARACTERS])) for text in texts]
    weights = [_weights(each) for each in advice]
    squares = [math.fsum(weight * weight for weight in each.values()) for each in weights]

    def likeness(one: int, other: int) -> float | None:
        if texts[one] == texts[other]:
            return 1 / SAME_WORDS
        if advice[one].opposes(advice[other]):
            return None
        mine, theirs = weights[one], weights[other]
        words = 0.0
        if common := advice[one].main & advice[other].main:
            both = mine.keys() & theirs.keys()
            shared = math.fsum(mine[word] * theirs[word] for word in both)
            sizes = squares[one], squares[other]
            words = shared / math.sqrt(math.prod(sizes))
            if len(both) > 1:
                # Halfway between that cosine and the share of the shorter text, so that a remedy
                # matches itself with details added, but not a long text that merely mentions it.
                words = (words + min(shared / min(sizes), 1)) / 2
        meaning = 0.0 if vectors is None else float(vectors[one] @ vectors[other])
        blend = MEANING_SHARE * meaning + (1 - MEANING_SHARE) * words
        trust = 1.0 if len(common) > 1 else ONE_WORD_SHARED
        return max(trust * words / SAME_WORDS, trust * blend / SAME_BLEND, meaning / SAME_MEANING)

    words = [each.main or [text] for each, text in zip(advice, texts, strict=True)]
    return sorted(group(words, likeness, vectors), key=len, reverse=True)


def _plain(text: str) -> str:
    """Each link becomes one word, since links to different pages of a site share most of theirs."""
    text = URL.sub(lambda link: re.sub(r"[\W_]", "", link[0]), text)
    return " ".join(re.sub(r"```\w*", " ", text).split())


def _weights(advice: Advice) -> dict[str, float]:
    return (
        dict.fromkeys(advice.rest, REST_WEIGHT)
        | dict.fromkeys(advice.main, 1.0)
        | {f"{scale} {end}": DIRECTION_WEIGHT for scale, end in advice.directions.items()}
    )
