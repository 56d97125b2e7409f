"""Picks the sentence that states the root cause, where the thread has one."""

import re

from summarizer.locate.conversation import Conversation
from summarizer.locate.cues import ADVISING
from summarizer.locate.fixes import MAX_POSTS, MAX_SCORED
from summarizer.locate.locator import Located
from summarizer.locate.opening import trouble_features
from summarizer.locate.passages import leans_back
from summarizer.locate.segment_features import segment_features
from summarizer.locate.segments import Segment
from summarizer.locate.turns import Turn, gives_a_step, says_how
from summarizer.locate.weights import Features, probability

CAUSE_THRESHOLD = 0.35
MIN_WORDS = 5
_STEPS = ADVISING | {"remedy", "did", "success"}
# The ways in which a sentence blames something, over the words that `cues.words_of` gives.
_BLAME = {
    name: re.compile(rf"\b(?:{pattern})\b")
    for name, pattern in {
        "you_do": r"you (?:are|were) (?:\w+ )?\w+ing|you (?:\w+ )?(?:have|had) (?:\w+ )?\w+ed"
        r"|you (?:are|did|do|have) not|you (?:forgot|miss|missed|changed)",
        "i_did": r"i (?:was|were) (?:\w+ )?\w+ing|i (?:had|forgot|did not)|my (?:own|mistake|bad)",
        "infers": r"seems|looks like|sounds like|based on|i (?:guess|suspect|suppose)|most likely"
        r"|(?:error|message) (?:explains|says|shows|points|suggests|means|indicates)",
        "defect": r"missing|mismatch|wrong|wrongly|invalid|incorrect|incompatible|conflict|typo"
        r"|bug|deprecated|mistake|inconsistent|uninitialized|running out|too (?:big|large|small)",
        "lacks": r"(?:does|did|is|are|was|were|has|have|can|will) not|never|no longer",
        "limit": r"not (?:\w+ )?(?:support|supported|implemented|available|exist|found)"
        r"|expects|requires|only (?:works?|supports?)|by default",
        "so": r", (?:so|thus|hence|which)|and thus|therefore",
        "instead": r"instead of|not a|rather than|while",
        "past": r"was|were|had",
    }.items()
}


def cause_segments(located: Located) -> tuple[Segment, ...]:
    if not (trouble := trouble_features(located.thread, located.turns[0])):
        return ()
    top, weights = max(located.odds.values()), located.weights
    scored = [
        (probability(weights.cause_sentence, seen) * (located.odds[s.post] / top) ** 0.25, s)
        for turn in _cause_candidates(located)
        for s in turn.offered[:MAX_SCORED]
        if (seen := cause_features(s, turn, located.turns, trouble))
    ]
    odds, best = max(scored, key=lambda row: row[0], default=(0, None))
    if best is None or odds < CAUSE_THRESHOLD:
        return ()
    offered = located.turns.by_number[best.post].offered
    before = [s for s in offered if s.index == best.index - 1 and not s.code]
    return (*before, best) if leans_back(best) else (best,)


def told_apart(
    fix: tuple[Segment, ...], cause: tuple[Segment, ...]
) -> tuple[tuple[Segment, ...], tuple[Segment, ...]]:
    """Leaves no sentence in both. One that the fix cannot do without is given there alone."""
    shared = [segment for segment in fix if segment in cause]
    if not shared:
        return fix, cause
    rest = tuple(segment for segment in fix if segment not in cause)
    own = [segment for segment in rest if segment.post == fix[0].post]
    stands = any(says_how(s) and (s.code or s.cues & _STEPS) for s in own)
    place_after = (shared[-1].post, shared[-1].index + 1)
    leaned_on = any((s.post, s.index) == place_after and leans_back(s) for s in rest)
    if stands and not leaned_on and not any(map(gives_a_step, shared)):
        return rest, cause
    return fix, ()


def _cause_candidates(located: Located) -> list[Turn]:
    turns = map(located.turn, list(located.odds)[:MAX_POSTS])
    # Until the problem is solved, the asker's own explanations are guesses.
    return [turn for turn in turns if turn and (turn.succeeded or not turn.by_asker)]


def cause_features(
    segment: Segment, turn: Turn, turns: Conversation, trouble: Features
) -> Features:
    """Empty for a sentence that cannot state a cause."""
    if (
        len(segment.words) < MIN_WORDS
        or segment.cues & {"question", "trial", "unknown"}
        or segment.words[0] in ("if", "yes", "(")
        or segment.text.startswith("- ")
        or segment.text.endswith(":")
    ):
        return {}
    said = " ".join(segment.words)
    blame = {f"blame.{name}": 1.0 for name, pattern in _BLAME.items() if pattern.search(said)}
    if _leads_to_advice(segment, turn):
        blame["leads_to_advice"] = 1.0
    if not blame and not segment.cues & {"cause", "diagnosis", "found"}:
        return {}
    return {
        **segment_features(segment, turn, turns),
        **blame,
        **trouble,
        "error_explained": trouble["error_shown"] and "leads_to_advice" in blame,
    }


def _leads_to_advice(segment: Segment, turn: Turn) -> bool:
    """An answer often states what is wrong, with no "because", and then what to do about it."""
    advice = next((s for s in turn.offered if s.code or s.cues & {*ADVISING, "did"}), None)
    return advice is not None and 0 < advice.index - segment.index <= 2
