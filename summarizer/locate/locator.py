"""Ranks the posts that may hold the fix, and decides whether there is a fix at all."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from summarizer.locate.conversation import Conversation, conversation_of
from summarizer.locate.opening import invites_debate, reports_an_outage
from summarizer.locate.post_features import post_features
from summarizer.locate.thread_features import question_features, thread_features
from summarizer.locate.turns import Turn, gives_a_step, own_solution
from summarizer.locate.verdicts import confirmation_of, own_fix_of, refutation_of
from summarizer.locate.weights import Features, LocatorWeights, log_odds, probability
from summarizer.thread import Thread

# A missed fix leaves a gap, while a wrong one misleads, so even odds are not enough.
FIX_THRESHOLD = 0.76
OWN_FIX_ODDS = 0.1
# Below this, the thread's odds of a fix rest on posts that were ruled out, and not on this one.
LEAST_ODDS = 0.05


@dataclass(frozen=True, slots=True)
class _Ranking:
    odds: Mapping[int, float]
    has_fix: float


@dataclass(frozen=True)
class Located:
    """A thread, and the locator's view of it. The fitted models run on first use, since a capable
    model's answer seldom needs them."""

    thread: Thread
    turns: Conversation
    weights: LocatorWeights

    def turn(self, number: int) -> Turn | None:
        return self.turns.by_number.get(number)

    @functools.cached_property
    def odds(self) -> Mapping[int, float]:
        """For each post that may hold a fix, likeliest first."""
        odds, accepted = self._ranking.odds, self.accepted
        if accepted is None:
            return odds
        return {accepted: 1.0} | {n: share / 2 for n, share in odds.items() if n != accepted}

    @property
    def has_fix(self) -> float:
        return self._ranking.has_fix

    @property
    def finds_fix(self) -> bool:
        best = self.turn(next(iter(self.odds), 0))
        if best is None or self.odds[best.number] < LEAST_ODDS:
            return False
        if self.accepted is not None or self.has_fix >= FIX_THRESHOLD:
            return True
        if best.number == 1 and own_solution(best.segments):
            return True
        return self.has_fix >= 0.5 and not best.by_asker and bool(confirmation_of(best, self.turns))

    @functools.cached_property
    def not_a_question(self) -> bool:
        if self.accepted is not None or self.thread.question is None:
            return False
        seen = question_features(self.thread.title, self.turns)
        likely = probability(self.weights.not_a_question, seen) > 0.5
        return likely or invites_debate(self.thread, self.turns[0])

    @functools.cached_property
    def accepted(self) -> int | None:
        """The post that an accepted-answer mark vouches for."""
        for marked in (turn for turn in self.turns if turn.post.accepted):
            refutation = refutation_of(marked, self.turns)
            if refutation and "retraction" in refutation.cues:
                continue
            if marked.by_asker and _only_thanks(marked):
                # The mark then vouches for the advice that the asker is thanking.
                odds = self._ranking.odds
                if thanked := [number for number in marked.answers if number in odds]:
                    return max(thanked, key=odds.__getitem__)
            if marked.offered:
                return marked.number
        return None

    @functools.cached_property
    def _ranking(self) -> _Ranking:
        return _ranked(self.thread, self.turns, self.weights)


def locate(thread: Thread, weights: LocatorWeights) -> Located:
    return Located(thread, conversation_of(thread), weights)


def _ranked(thread: Thread, turns: Conversation, weights: LocatorWeights) -> _Ranking:
    candidates = candidates_among(turns)
    features = post_features(candidates, turns, thread.platform)
    shares = shares_of(features, weights)
    ranked = sorted(zip(candidates, shares, features, strict=True), key=lambda row: -row[1])
    odds = {t.number: share for t, share, seen in ranked if t.offered and "refuted" not in seen}
    if reports_an_outage(thread):
        # Replies tell how the outage went. Only a way round it is of use to a later reader.
        odds = {n: odds[n] for n in odds if any(map(gives_a_step, turns.by_number[n].offered))}
    if not odds:
        return _Ranking(odds, has_fix=0.0)
    seen = thread_features(thread.title, turns, features, shares)
    return _Ranking(_with_own_fix(odds, turns), probability(weights.has_fix, seen))


def candidates_among(turns: Conversation) -> list[Turn]:
    return [turn for turn in turns if turn.number > 1 or turn.offered]


def shares_of(features: Sequence[Features], weights: LocatorWeights) -> list[float]:
    scores = [log_odds(weights.fix_post, seen) for seen in features]
    top = max(scores, default=0)
    powers = [math.exp(score - top) for score in scores]
    total = sum(powers)
    return [power / total for power in powers]


def _with_own_fix(odds: dict[int, float], turns: Conversation) -> dict[int, float]:
    """What the asker says worked belongs in the entry, and outranks a post that only explains."""
    best = turns.by_number[next(iter(odds))]
    own = own_fix_of(turns)
    if own is None or own[0].number not in odds or confirmation_of(best, turns):
        return odds
    number = own[0].number
    if not _only_explains(best):
        rest = {n: share for n, share in odds.items() if n != number}
        return {best.number: odds[best.number], number: max(odds[number], OWN_FIX_ODDS)} | rest
    mean = (odds[number] + odds[best.number]) / 2
    return {number: mean} | {n: min(share, mean) for n, share in odds.items() if n != number}


def _only_explains(turn: Turn) -> bool:
    steps = {"advice", "imperative", "trial"}
    return turn.cues["cause"] > 0 and not any(
        segment.code or "CODE" in segment.words or segment.cues & steps for segment in turn.offered
    )


def _only_thanks(turn: Turn) -> bool:
    told = sum(segment.length for segment in turn.offered)
    return not told or (turn.cues["thanks"] > 0 and not turn.cues["found"] and told < 8)
