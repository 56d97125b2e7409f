"""The score stage: whether the thread has a fix at all, and the chance that this one is right."""

import math
from collections.abc import Mapping
from typing import Protocol

from summarizer.entry import Entry, FittedOn
from summarizer.locate.locator import Located
from summarizer.locate.terms import URL, without_links
from summarizer.locate.weights import probability
from summarizer.score.calibration import Calibration, ConfidenceFit, fit_for_any_model
from summarizer.verify.doubts import UNSURE

# An eval hides accepted marks, so no fit can say what they are worth. A mark names the right post
# by definition; the margin is for marks put on the wrong one.
ACCEPTED_POST = 0.97
USUAL_CLAIM = 0.8  # A model's own confidence is measured from here, so that having none is neutral.
BARE_LINK_WORDS = 15  # A fix with a link and fewer words than this says nothing by itself.
UNFITTED_MODEL_SHARE = 0.25  # The say that a model's own confidence has until it is fitted.
# The share of its confidence that a fix keeps under a word rule's doubt. It is not fitted: labels
# name the right post and facts, and a reversed fix has both.
DOUBTED_FIX = 0.98
DOUBTS_AMONG_SIGNALS = ("unsure", "no_fix", "objected")  # These say what a signal says already.
# A missed fix leaves a gap, while a wrong one misleads, so even odds are not enough.
LEAST_CHANCE_OF_A_FIX = 0.75
LEAST_SURE_ANSWERED = 0.8  # With this figure from the check, a fix is never withheld.
LEAST_ANSWERED = 0.2  # A lower figure from the check would outweigh all the other evidence.


class Verdict(Protocol):
    """What the check said of the posts that a fix cites."""

    @property
    def offer(self) -> str | None: ...
    @property
    def answered(self) -> float | None: ...
    @property
    def faults_everything(self) -> bool: ...


def signals_of(
    located: Located, entry: Entry, *, support: float, fell_back: bool, check: Verdict | None
) -> dict[str, float]:
    """What the confidence is made from."""
    if not entry.fix:
        return {}
    turn = located.turn(entry.fix_posts[0])
    told = sum(segment.length for segment in turn.offered) if turn else 0
    words = len(entry.fix.split())
    later = sum(other.number > entry.fix_posts[0] for other in located.turns)
    claim = USUAL_CLAIM if entry.model_confidence is None else entry.model_confidence
    # A model's doubt still counts where its fix has been replaced, but its assurance does not.
    model_odds = _logit(min(claim, USUAL_CLAIM) if fell_back else claim)
    return {
        "bias": 1.0,
        "accepted": float(entry.confirmed_by == "accepted_answer"),
        "post_odds": located.odds.get(entry.fix_posts[0], 0.0),
        "has_fix": _logit(located.has_fix),
        "confirmed": float(entry.status == "confirmed"),
        "by_asker": float(bool(turn and turn.by_asker)),
        # Talk that goes on after a fix, and never confirms it, is a sign that it did not help.
        "goes_on": 0.0 if entry.status == "confirmed" else math.log1p(later),
        "rivals": math.log(max(len(located.odds), 1)),
        "length": math.log1p(words) - 4,
        "share_kept": min(words / max(told, 1), 1.0),
        "unsupported": 1 - support,
        "fell_back": float(fell_back),
        "fix_posts": math.log(len(entry.fix_posts)),
        "bare_link": float(_is_bare_link(entry.fix)),
        "model_confidence": 0.0 if fell_back else claim - USUAL_CLAIM,
        "model_odds": model_odds - _logit(USUAL_CLAIM),
        **(_of_check(check, model_odds) if check else {}),
    }


def offers_too_little(signals: Mapping[str, float], fit: ConfidenceFit | None) -> bool:
    """Whether all the evidence on a checked fix says that its thread has none. The locator and the
    word rules only add to a model's doubt, and cannot bring this about by themselves."""
    if not (signals and _a_model_doubts(signals)):
        return False
    if "check.link" in signals and not signals["bare_link"]:
        return False  # A pointer that says what it leads to is of use, and misleads nobody.
    shipped = fit_for_any_model("full")
    assert shipped
    weights = (fit and fit.has_fix) or shipped.has_fix
    return probability(weights, signals) < LEAST_CHANCE_OF_A_FIX


def score(
    signals: Mapping[str, float],
    entry: Entry,
    calibration: Calibration,
    fit: ConfidenceFit | None,
) -> tuple[float | None, FittedOn | None]:
    if not entry.fix:
        return None, None
    if fit:
        right = chance(fit, signals)
    else:
        general = chance(calibration.confidence[0], signals)
        own = general if signals["fell_back"] else signals["model_confidence"] + USUAL_CLAIM
        right = general + UNFITTED_MODEL_SHARE * (own - general)
    if any(d.field == "fix" and d.kind not in DOUBTS_AMONG_SIGNALS for d in entry.doubts):
        right *= DOUBTED_FIX
    # An accepted answer that the model overlooked owes nothing to the model's confidence.
    overlooked = signals["accepted"] and signals["fell_back"]
    if fit and entry.model_confidence is not None and not overlooked:
        right = min(right, max(entry.model_confidence, UNSURE) + fit.most_above_model)
    return round(right, 3), fit.fitted_on if fit else None


def chance(fit: ConfidenceFit, signals: Mapping[str, float]) -> float:
    has_fix = probability(fit.has_fix, signals) if fit.has_fix else 1.0
    post = ACCEPTED_POST if signals["accepted"] else has_fix * probability(fit.right_post, signals)
    return post * probability(fit.right_facts, signals)


def _a_model_doubts(signals: Mapping[str, float]) -> bool:
    """Where the check has labelled the thread, its word replaces that of the first answer."""
    odds = _logit(USUAL_CLAIM) + signals["model_odds"]
    if "check.answered" in signals:
        return _is_under(odds + signals["check.answered"], LEAST_SURE_ANSWERED)
    is_unsure = _is_under(odds, UNSURE)
    return is_unsure or "check.link" in signals or "check.faults_everything" in signals


def _is_under(odds: float, share: float) -> bool:
    """Models give round figures, and a sum of log odds must not put one just under itself."""
    return odds < _logit(share) and not math.isclose(odds, _logit(share))


def _of_check(check: Verdict, model_odds: float) -> dict[str, float]:
    if check.faults_everything:
        return {"check.faults_everything": 1.0}
    signals = {"checked": 1.0, **({f"check.{check.offer}": 1.0} if check.offer else {})}
    if check.answered is not None:
        signals["check.labelled"] = 1.0
        # This is how far the check revises the model's odds.
        signals["check.answered"] = _logit(max(check.answered, LEAST_ANSWERED)) - model_odds
    return signals


def _is_bare_link(fix: str) -> bool:
    return bool(URL.search(fix)) and len(without_links(fix).split()) < BARE_LINK_WORDS


def _logit(share: float) -> float:
    share = min(max(share, 0.02), 0.98)
    return math.log(share / (1 - share))
