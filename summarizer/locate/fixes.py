"""Picks the sentences of the located posts that state the fix."""

import itertools

from summarizer.locate.cues import ADVISING
from summarizer.locate.excerpts import shortened
from summarizer.locate.locator import Located
from summarizer.locate.passages import Passages, announces, leans_back
from summarizer.locate.segment_features import segment_features
from summarizer.locate.segments import Segment
from summarizer.locate.terms import NAME
from summarizer.locate.turns import says_how
from summarizer.locate.verdicts import own_fix_of
from summarizer.locate.weights import probability
from summarizer.words import STOP_WORDS

FIX_WORDS = 40
LONG_FIX_WORDS = 130
MAX_POSTS = 3
MIN_ODDS = 0.15  # A post other than the likeliest needs these odds to add to the fix.
MIN_WORTH = 0.1
DENSITY = 0.5  # How far a short sentence is preferred to a long one of equal worth.
STRONG_WORTH = 0.18  # A sentence of this worth may take the fix past FIX_WORDS.
# A sentence that leads up to code is reworded only if it has this many meaningful words.
MIN_SUBSTANCE = 6
MAX_SCORED = 40


def fix_segments(located: Located, cause: tuple[Segment, ...]) -> tuple[Segment, ...]:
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
                states_fix = probability(located.weights.fix_sentence, seen)
                worth[segment] = states_fix * (odds / top) ** 0.5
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
    passage = Passages(ranked).around
    own = [segment for segment in ranked if segment.post == best.post]
    chosen = passage(best)
    # An explanation often outranks the step that it leads up to, but is no fix without it.
    prose = (segment for segment in own if not segment.code and says_how(segment))
    step = next((s for s in own if s.cues & {*ADVISING, "remedy"}), next(prose, best))
    chosen += [part for part in passage(step) if part not in chosen]
    brief = sum(segment.length for segment in own) <= FIX_WORDS
    for segment in sorted(ranked, key=lambda s: -worth[s] / (s.length + 10) ** DENSITY):
        whole = passage(segment)
        added = [part for part in whole if part not in chosen]
        limit = LONG_FIX_WORDS if worth[segment] >= STRONG_WORTH else FIX_WORDS
        fits = sum(part.length for part in (*chosen, *added)) <= limit
        leans = segment.post != best.post and leans_back(segment)
        dangling = len(whole) == 1 and (segment.text.endswith(":") or leans)
        wanted = worth[segment] >= (MIN_WORTH / 2 if brief and segment in own else MIN_WORTH)
        if fits and wanted and not dangling and any(map(says_how, whole)):
            chosen += added
    return chosen


def for_rewording(fix: tuple[Segment, ...]) -> tuple[Segment, ...]:
    """The best post's prose. A small model given more blends one post's advice with another's,
    and parts code from the sentence that explains it."""
    own = [segment for segment in fix if segment.post == fix[0].post]
    several_blocks = sum(segment.code for segment in own) > 1
    prose = []
    for segment, following in itertools.zip_longest(own, own[1:]):
        # Given a mere "you can do the following:", a small model makes up what follows.
        substance = len({*segment.words} - STOP_WORDS - {"URL", "CODE", "NAME", ",", ":"})
        leads_in = following is not None and announces(segment, following)
        if (
            not segment.code
            and substance
            and not (leads_in and (several_blocks or substance < MIN_SUBSTANCE))
        ):
            prose.append(segment)
    return tuple(prose)
