"""Picks the sentence that states the root cause, where the thread has one."""

import re

from summarizer.calibration import LocatorWeights, probability
from summarizer.locate.extract import LEANING, MAX_POSTS, MAX_SCORED
from summarizer.locate.features import segment_features
from summarizer.locate.locator import Located
from summarizer.locate.segments import Segment
from summarizer.locate.turns import Turn

CAUSE_THRESHOLD = 0.3
DIAGNOSIS_BONUS = 0.25  # Too few labelled causes use these phrases for a fit to trust them.
_TROUBLE = re.compile(
    r"error|crash|fail|problem|issue|bug|warn|wrong|why|slow|stuck|hang|strange|weird|unexpected"
    r"|not work|n.t work|can.?t|cannot|unable",
    re.I,
)


def cause_segments(located: Located, weights: LocatorWeights) -> tuple[Segment, ...]:
    asked = " ".join(s.text for s in located.turns[0].segments if not s.code)
    if not _TROUBLE.search(f"{located.thread.title} {asked}"):
        return ()  # A how-to question has an answer, but no cause.
    scored = [
        (probability(weights.cause_sentence, segment_features(s, turn, located.turns)), s)
        for turn in _cause_candidates(located)
        for s in turn.offered[:MAX_SCORED]
        if may_state_cause(s)
    ]
    scored = [(odds + DIAGNOSIS_BONUS * ("diagnosis" in s.cues), s) for odds, s in scored]
    odds, best = max(scored, key=lambda row: row[0], default=(0, None))
    if best is None or odds < CAUSE_THRESHOLD:
        return ()
    offered = next(turn.offered for turn in located.turns if turn.number == best.post)
    before = [s for s in offered if s.index == best.index - 1 and not s.code]
    return (*before, best) if LEANING.match(best.text) else (best,)


def _cause_candidates(located: Located) -> list[Turn]:
    turns = map(located.turn, list(located.odds)[:MAX_POSTS])
    # Until the problem is solved, the asker's own explanations are guesses.
    return [turn for turn in turns if turn and (turn.succeeded or not turn.by_asker)]


def may_state_cause(segment: Segment) -> bool:
    return (
        bool(segment.cues & {"cause", "diagnosis", "found"})
        and not segment.cues & {"question", "imperative", "trial", "pointer", "unknown"}
        and not {"if", "yes", "("} & {*segment.words[:1]}
        and not segment.text.startswith("- ")
        and len(segment.words) >= 6
        and not segment.text.endswith(":")
    )
