"""Finds what was tried and reported not to work."""

import re

from summarizer.locate.cues import ADVISING
from summarizer.locate.locator import Located
from summarizer.locate.segments import Segment
from summarizer.locate.turns import says_how
from summarizer.locate.verdicts import refutation_of

MAX_ATTEMPTS = 3
MAX_REFUTATION_WORDS = 20  # A longer sentence is seldom simply about the advice.
_VAGUE_ATTEMPT = re.compile(
    r"\btried (?:to do )?(?:it|that|this|both|all|any|everything|your|two|many|several|a bunch)\b"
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
        if len(attempts) >= MAX_ATTEMPTS:
            break
    return attempts[:MAX_ATTEMPTS]


def _names_attempt(segment: Segment) -> bool:
    vague = _VAGUE_ATTEMPT.search(segment.text) or segment.words[:1] == ("if",)
    return not vague and not segment.text.endswith(":") and 4 <= segment.length <= 60
