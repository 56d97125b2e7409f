"""Picks the sentences of the located posts that state the fix."""

import itertools
import re

from summarizer.locate.dialogue import own_fix_of
from summarizer.locate.excerpts import shortened
from summarizer.locate.features import segment_features
from summarizer.locate.locator import Located
from summarizer.locate.segments import ADVISING, Segment, continues
from summarizer.locate.terms import FUNCTION_WORDS, NAME
from summarizer.locate.turns import says_how
from summarizer.locate.weights import LocatorWeights, probability

FIX_WORDS = 40
LONG_FIX_WORDS = 130
MAX_POSTS = 3
MIN_ODDS = 0.08  # For a post other than the likeliest to add to the fix.
MIN_WORTH = 0.1
DENSITY = 0.5  # How far a short sentence is preferred to a long one of equal worth.
STRONG_WORTH = 0.21  # Such a sentence may take the fix past FIX_WORDS.
MIN_SUBSTANCE = 6  # Words that carry meaning.
MAX_SCORED = 40
MAX_PIECES = 3  # Of a split sentence, on either side of the piece that was picked.
# A sentence that opens with one of these leans on the one before it.
LEANING = re.compile(
    r"(?:this|that|these|those|they|then|otherwise|however|on the other hand|but|or|to \w+ this)\b",
    re.I,
)


def fix_segments(
    located: Located, weights: LocatorWeights, cause: tuple[Segment, ...]
) -> tuple[Segment, ...]:
    """From the likeliest posts: the best post's first, each in its order."""
    order = list(located.odds)[:MAX_POSTS]
    top = located.odds[order[0]]
    worth: dict[Segment, float] = {}
    for number in order:
        odds = located.odds[number]
        turn = located.turn(number)
        if turn and (number == order[0] or odds >= MIN_ODDS):
            for segment in turn.offered[:MAX_SCORED]:
                if number != order[0] and (segment in cause or not _stands_alone(segment)):
                    continue
                seen = segment_features(segment, turn, located.turns)
                worth[segment] = probability(weights.fix_sentence, seen) * (odds / top) ** 0.5
    if (own := own_fix_of(located.turns)) and own[1].post in order:
        worth[own[1]] = 1.0
    ranked = sorted(worth, key=lambda segment: -worth[segment])
    best = next((s for s in ranked if s.post == order[0] and says_how(s)), None)
    chosen = _grown(best, ranked, worth) if best else []
    in_order = sorted(chosen, key=lambda segment: (order.index(segment.post), segment.index))
    return tuple(map(shortened, in_order))


def _stands_alone(segment: Segment) -> bool:
    """What another post adds must make sense without the conversation round it."""
    if segment.code or segment.cues & {"imperative", "trial", "shipped"}:
        return True
    chat = segment.cues & {"thanks", "question"} or {"i", "my", "we"} & {*segment.words[:3]}
    advises = "advice" in segment.cues and ("you" in segment.words or "i" in segment.words)
    return advises or (not chat and bool("cause" in segment.cues or NAME.search(segment.text)))


def _grown(best: Segment, ranked: list[Segment], worth: dict[Segment, float]) -> list[Segment]:
    by_place = {(segment.post, segment.index): segment for segment in ranked}

    def unit(segment: Segment) -> list[Segment]:
        """A segment with what it announces, or with what it follows from."""
        before, after = (by_place.get((segment.post, segment.index + step)) for step in (-1, 1))
        parts = [segment]
        if after and _announces(segment, after):
            parts.append(after)
        elif before and (
            _announces(before, segment) or (not before.code and LEANING.match(segment.text))
        ):
            parts.insert(0, before)
        return _completed(parts, by_place)

    own = [segment for segment in ranked if segment.post == best.post]
    chosen = unit(best)
    # An explanation often outranks the step that it leads up to, but is no fix without it.
    prose = (segment for segment in own if not segment.code and says_how(segment))
    step = next((s for s in own if s.cues & ADVISING), next(prose, best))
    chosen += [part for part in unit(step) if part not in chosen]
    brief = sum(segment.length for segment in own) <= FIX_WORDS
    for segment in sorted(ranked, key=lambda s: -worth[s] / (s.length + 10) ** DENSITY):
        added = [part for part in unit(segment) if part not in chosen]
        limit = LONG_FIX_WORDS if worth[segment] >= STRONG_WORTH else FIX_WORDS
        fits = sum(part.length for part in (*chosen, *added)) <= limit
        dangling = len(added) == 1 and segment.text.endswith(":")
        wanted = worth[segment] >= (MIN_WORTH / 2 if brief and segment in own else MIN_WORTH)
        if fits and wanted and not dangling:
            chosen += added
    return chosen


def _completed(parts: list[Segment], by_place: dict[tuple[int, int], Segment]) -> list[Segment]:
    """With the rest of a sentence that a line break or an abbreviation's full stop has split."""
    post = parts[0].post
    for _ in range(MAX_PIECES):
        before, after = (by_place.get((post, n)) for n in (parts[0].index - 1, parts[-1].index + 1))
        if before and continues(before, parts[0]):
            parts = [before, *parts]
        if after and continues(parts[-1], after):
            parts = [*parts, after]
    return parts


def _announces(segment: Segment, following: Segment) -> bool:
    open_ended = segment.text.endswith(":") or (following.code and segment.text[-1] not in ".!?")
    return not segment.code and open_ended


def for_rewording(fix: tuple[Segment, ...]) -> tuple[Segment, ...]:
    """The best post's prose. A small model given more blends one post's advice with another's,
    and parts code from the sentence that explains it."""
    own = [segment for segment in fix if segment.post == fix[0].post]
    several_blocks = sum(segment.code for segment in own) > 1
    prose = []
    for segment, following in itertools.zip_longest(own, own[1:]):
        # Given a mere "you can do the following:", it makes up what follows.
        substance = len({*segment.words} - FUNCTION_WORDS - {"URL", "CODE", "NAME", ",", ":"})
        announces = following is not None and _announces(segment, following)
        if (
            not segment.code
            and substance
            and not (announces and (several_blocks or substance < MIN_SUBSTANCE))
        ):
            prose.append(segment)
    return tuple(prose)
