"""Picks the sentences of the located posts that state the fix, the cause and the problem."""

import itertools
import re
from collections.abc import Iterable

from summarizer.calibration import LocatorWeights, probability
from summarizer.locate.dialogue import Turn, own_fix_of, refutation_of, says_how
from summarizer.locate.features import segment_features
from summarizer.locate.locator import Located
from summarizer.locate.segments import ADVISING, Segment
from summarizer.locate.terms import FUNCTION_WORDS, NAME

FIX_WORDS = 40
LONG_FIX_WORDS = 130
MAX_CODE_WORDS = 120
MAX_POSTS = 3
MIN_ODDS = 0.08  # For a post other than the likeliest to add to the fix.
MIN_WORTH = 0.1
DENSITY = 0.5  # How far a short sentence is preferred to a long one of equal worth.
STRONG_WORTH = 0.21  # Such a sentence may take the fix past FIX_WORDS.
CAUSE_THRESHOLD = 0.3
DIAGNOSIS_BONUS = 0.25  # Too few labelled causes use these phrases for a fit to trust them.
MIN_SUBSTANCE = 6  # Words that carry meaning.
MAX_SCORED = 40
MAX_ATTEMPTS = 3
MAX_REFUTATION_WORDS = 20  # A longer sentence is seldom simply about the advice.

_LIST_ITEM = re.compile(r"(?:-|\d+\.) ")
_ADDRESS = re.compile(
    r"^(?:(?:hi|hello|hey|ok|okay|well|ah|oh|so|edit|update|btw)\b[,.!:]+\s*"
    r"|(?:hi|hello|hey)\s+(?=[@:])|@[\w.-]+(?:[,:!]\s*|\s(?=(?-i:[A-Z])))|:\w+:\s"
    r"|thank(?:s| you)(?: [\w@]+){0,5}[,!]\s(?!but))+",
    re.I,
)
_TRAILING_EMOJI = re.compile(r"(?<![\w:])(?:\s?:[a-z_]+:)+$")
# A sentence that opens with one of these leans on the one before it.
_LEANING = re.compile(
    r"(?:this|that|these|those|they|then|otherwise|however|on the other hand|but|or|to \w+ this)\b",
    re.I,
)
_TROUBLE = re.compile(
    r"error|crash|fail|problem|issue|bug|warn|wrong|why|slow|stuck|hang|strange|weird|unexpected"
    r"|not work|n.t work|can.?t|cannot|unable",
    re.I,
)
_VAGUE_ATTEMPT = re.compile(
    r"\btried (?:to do )?(?:it|that|this|both|all|any|everything|your|two|many|several|a bunch)\b"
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
        if after and _announces(segment, after):
            return [segment, after]
        leans = before and not before.code and _LEANING.match(segment.text)
        return [before, segment] if before and (leans or _announces(before, segment)) else [segment]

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


def shortened(segment: Segment) -> Segment:
    """Long code keeps its first lines; `markdown_of` then points to the post for the rest."""
    if not segment.code or segment.length <= MAX_CODE_WORDS:
        return segment
    lines: list[str] = []
    words = 0
    for line in segment.text.split("\n"):
        words += len(line.split())
        if words > MAX_CODE_WORDS and len(lines) > 1:
            break
        lines.append(line[:500])
    return Segment(segment.post, segment.index, "\n".join(lines), True, cues=frozenset({"cut"}))


def markdown_of(segments: Iterable[Segment]) -> str:
    text = ""
    previous: Segment | None = None
    for segment in segments:
        piece = segment.markdown if segment.code else plain(segment.text)
        if "cut" in segment.cues:
            piece += f"\n\n(The code goes on in post {segment.post}.)"
        if previous:
            runs_on = previous.post == segment.post and not (previous.code or segment.code)
            listed = _LIST_ITEM.match(piece) or previous.text[-1] not in ".!?:"
            text += "\n\n" if not runs_on or listed else " "
        text += piece
        previous = segment
    return text


def plain(sentence: str) -> str:
    """Without the greeting, thanks or name that it opens with."""
    bare = _TRAILING_EMOJI.sub("", _ADDRESS.sub("", sentence)).strip() or sentence
    first = bare.partition(" ")[0]
    opens_anew = not sentence.startswith(bare) and first in FUNCTION_WORDS
    return bare[0].upper() + bare[1:] if opens_anew else bare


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
    return (*before, best) if _LEANING.match(best.text) else (best,)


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


def failed_attempts(located: Located) -> list[tuple[Segment, Segment]]:
    """What was tried, each with the sentence that reports its failure."""
    attempts = []
    for turn in located.turns:
        if turn.by_asker:
            attempts += [
                (s, s)
                for s in turn.segments
                if "failure" in s.cues and "tried" in s.words and _names_attempt(s)
            ]
        elif (refutation := refutation_of(turn, located.turns)) and (
            turn.number != located.accepted
        ):
            advice = [s for s in turn.offered if s.cues & ADVISING and _names_attempt(s)]
            reply = located.turn(refutation.post)
            # With several pieces of advice in the air, only the ones the asker names count.
            if reply and (len(advice) > 1 or len(reply.answers) > 1):
                told = reply.terms - located.turns[0].terms
                advice = [s for s in advice if len(told.intersection(s.words)) >= 2]
            if refutation.length <= MAX_REFUTATION_WORDS:
                attempts += [(s, refutation) for s in advice[:1] if says_how(s)]
    return attempts[:MAX_ATTEMPTS]


def _names_attempt(segment: Segment) -> bool:
    vague = _VAGUE_ATTEMPT.search(segment.text) or segment.words[:1] == ("if",)
    return not vague and not segment.text.endswith(":") and 4 <= segment.length <= 60
