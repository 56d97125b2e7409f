"""Compares a small model's rewording with the sentences that it was given, one by one.

Such a model seldom adds new words. It drops a sentence, or moves words from one into another.
"""

from collections.abc import Iterator, Sequence

from summarizer.locate.roles import is_chat
from summarizer.locate.segments import Segment
from summarizer.locate.sentences import pieces_of
from summarizer.locate.terms import NAME, stems_of, tokens_of, without_links
from summarizer.verify.doubts import doubts_on_wording
from summarizer.verify.refusals import brief, refusals_of
from summarizer.verify.source_text import SourceText
from summarizer.words import STOP_WORDS, stem

MIN_KNOWN_WORDS = 0.75  # The model is told to copy, so it has little need of new ones.
# A rewording stands in for a sentence if it has this share of the sentence's words.
MIN_COVERAGE = 0.4


def refusals_of_rewording(
    rewording: str, source: Sequence[Segment], beside: Sequence[Segment]
) -> tuple[str, ...]:
    """A doubt refuses here, because the post's own sentences are at hand and lose nothing.

    `beside` is what else the model was shown, from which it may take a word.
    """
    sentences = [segment.text for segment in source]
    shown = SourceText("\n".join([*sentences, *(segment.text for segment in beside)]))
    reasons = [refusal.reason for refusal in refusals_of(rewording, shown)]
    if shown.share_of(rewording) < MIN_KNOWN_WORDS:
        reasons.append(f'"{brief(rewording)}" says more than the answer')
    doubts = (d.text.rstrip(".") for d in doubts_on_wording("fix", rewording, sentences, shown))
    in_order = sorted([*source, *beside], key=lambda segment: (segment.post, segment.index))
    return tuple(reasons or doubts) or tuple(_splices(rewording, in_order))


def _splices(rewording: str, source: Sequence[Segment]) -> Iterator[str]:
    """A fault for each sentence that joins the source's sentences other than in their order.

    "It is in a list, so `find()` misses it. Wrap it." must not become "Wrap `find()`."
    """
    told = [stems_of(segment.text) for segment in source]
    said = frozenset().union(*told)
    for sentence, _ in pieces_of(without_links(rewording)):
        rest = told
        for word in (stem(token) for token in tokens_of(sentence) if token not in STOP_WORDS):
            while word in said and rest and word not in rest[0]:
                rest = rest[1:]
        if not rest:
            yield f'"{sentence[:70]}" mixes the words of different sentences'


def dropped_from(rewording: str, source: Sequence[Segment]) -> list[Segment]:
    """The sentences that lost a step or a name, and that only the post's own words restore."""
    told = {segment: stems_of(without_links(segment.text)) for segment in source}
    kept, lowered = stems_of(rewording), rewording.lower()

    def lost(segment: Segment) -> bool:
        names = NAME.findall(without_links(segment.text))
        if any(name.strip("`()").lower() not in lowered for name in names):
            return True
        if is_chat(segment):
            return False
        # Words that another sentence has too do not show that this one was kept.
        own = told[segment].difference(*(told[other] for other in source if other is not segment))
        return any(len(words & kept) < MIN_COVERAGE * len(words) for words in (told[segment], own))

    return list(filter(lost, source))
