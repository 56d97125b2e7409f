"""Fits the locator's five models on labelled threads."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from summarizer.entry import Evidence
from summarizer.evaluation.fit_linear import Choice, fit, yes_or_no
from summarizer.labels.label import Label, missing_facts
from summarizer.locate.causes import cause_features
from summarizer.locate.conversation import Conversation, conversation_of
from summarizer.locate.fixes import MAX_SCORED
from summarizer.locate.locator import candidates_among, shares_of
from summarizer.locate.opening import trouble_features
from summarizer.locate.post_features import post_features
from summarizer.locate.segment_features import segment_features
from summarizer.locate.segments import Segment
from summarizer.locate.terms import stems_of
from summarizer.locate.thread_features import question_features, thread_features
from summarizer.locate.turns import Turn
from summarizer.locate.weights import Features, LocatorWeights
from summarizer.thread import Thread

# How much of a sentence a label's text must repeat for the sentence to count as its source.
SOURCE_OVERLAP = 0.45
MAX_MARKED_SHARE = 0.3
QUOTE_WEIGHT = 1.0  # A quoted sentence counts this much, where one that holds a key fact counts 1.
PEOPLE_WEIGHT = 3  # A label by people counts as this many by a model.


@dataclass(frozen=True, slots=True, kw_only=True)
class Example:
    thread: Thread
    label: Label
    turns: Conversation
    candidates: list[Turn]
    features: list[Features]
    quotes: tuple[Evidence, ...] = ()  # The sentences that a capable model cited for this thread.


def example_of(thread: Thread, label: Label) -> Example:
    turns = conversation_of(thread.without_marks())
    candidates = candidates_among(turns)
    features = post_features(candidates, turns, thread.platform)
    return Example(
        thread=thread, label=label, turns=turns, candidates=candidates, features=features
    )


def fit_locator(examples: Sequence[Example], prior: LocatorWeights) -> LocatorWeights:
    posts = _gathered(examples, _post_choices)
    weights = LocatorWeights(fix_post=fit(posts, prior.fix_post, penalty=25, word_penalty=1.5))
    judged = [example for example in examples if example.label.status is not None]
    if len({example.label.has_fix for example in judged}) < 2:
        judged = []
    threads = _gathered(judged, lambda example: _thread_choices(example, weights, 1))
    # Accepted answers show only threads that have a fix. Their weight is capped, since they
    # would otherwise teach that every thread has one.
    marked = [e for e in examples if e.label.status is None and e.label.has_fix]
    if share := min(PEOPLE_WEIGHT, MAX_MARKED_SHARE * len(judged) / max(len(marked), 1)):
        threads += _gathered(marked, lambda example: _thread_choices(example, weights, share))
    questions = _gathered([*judged, *marked] if judged else [], _question_choices)
    fixes, causes = _gathered(examples, _fix_sentences), _gathered(examples, _cause_sentences)
    return LocatorWeights(
        fix_post=weights.fix_post,
        has_fix=fit(threads, prior.has_fix, penalty=6, word_penalty=0.5),
        not_a_question=fit(questions, prior.not_a_question, penalty=1.5, word_penalty=0.3),
        fix_sentence=fit(fixes, prior.fix_sentence, penalty=4, word_penalty=1),
        cause_sentence=fit(causes, prior.cause_sentence, penalty=3, word_penalty=2),
    )


def _gathered(
    examples: Sequence[Example], choices_of: Callable[[Example], Iterator[Choice]]
) -> list[Choice]:
    return [replace(choice, forum=e.thread.forum) for e in examples for choice in choices_of(e)]


def _question_choices(example: Example) -> Iterator[Choice]:
    seen = question_features(example.thread.title, example.turns)
    yield yes_or_no(seen, example.label.status == "not_a_question")


def _post_choices(example: Example) -> Iterator[Choice]:
    """Any labelled post is right, and the first of them is the best."""
    labelled = example.label.fix_posts
    weight = PEOPLE_WEIGHT if example.label.labelled_by == "people" else 1
    for right, share in ((labelled, 0.3), (labelled[:1], 0.7)):
        chosen = [turn.number in right for turn in example.candidates]
        yield Choice(example.features, chosen, weight * share)


def _thread_choices(example: Example, weights: LocatorWeights, weight: float) -> Iterator[Choice]:
    if any(turn.offered for turn in example.candidates):
        shares = shares_of(example.features, weights)
        seen = thread_features(example.thread.title, example.turns, example.features, shares)
        yield yes_or_no(seen, bool(example.label.has_fix), weight)


def _fix_sentences(example: Example) -> Iterator[Choice]:
    label = example.label
    if label.fix and label.key_facts:
        for segment, turn in _labelled_sentences(example):
            has_fact = len(missing_facts(label, segment.text)) < len(label.key_facts)
            seen = segment_features(segment, turn, example.turns)
            yield yes_or_no(seen, has_fact)
            yield yes_or_no(seen, _is_source(segment, label.fix), 0.5)
    for segment, turn, quoted in _cited_posts(example, "fix"):
        yield yes_or_no(segment_features(segment, turn, example.turns), quoted, QUOTE_WEIGHT)


def _cause_sentences(example: Example) -> Iterator[Choice]:
    label, turns = example.label, example.turns
    if label.knows("root_cause") and (trouble := trouble_features(example.thread, turns[0])):
        for segment, turn in _labelled_sentences(example):
            if seen := cause_features(segment, turn, turns, trouble):
                yield yes_or_no(seen, _is_source(segment, label.root_cause or ""))
        for segment, turn, quoted in _cited_posts(example, "root_cause"):
            if seen := cause_features(segment, turn, turns, trouble):
                yield yes_or_no(seen, quoted, QUOTE_WEIGHT)


def _cited_posts(example: Example, field: str) -> Iterator[tuple[Segment, Turn, bool]]:
    """The sentences of the posts that were quoted for this field, and whether each was quoted."""
    for turn in example.candidates:
        quotes = [q.quote for q in example.quotes if (q.field, q.post) == (field, turn.number)]
        for segment in turn.offered[:MAX_SCORED] if quotes else ():
            yield segment, turn, any(q in segment.text or segment.text in q for q in quotes)


def _labelled_sentences(example: Example) -> Iterator[tuple[Segment, Turn]]:
    for turn in example.candidates:
        if turn.number in example.label.fix_posts:
            yield from ((segment, turn) for segment in turn.offered[:MAX_SCORED])


def _is_source(segment: Segment, text: str) -> bool:
    own, theirs = stems_of(segment.text), stems_of(text)
    return len(own & theirs) >= max(SOURCE_OVERLAP * min(len(own), len(theirs)), 2)
