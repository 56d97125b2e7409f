"""The score stage: one probability that the written fix is right."""

import math
from collections.abc import Mapping

from summarizer.entry import Entry, FittedOn
from summarizer.locate.locator import Located
from summarizer.locate.terms import URL, without_links
from summarizer.locate.weights import probability
from summarizer.score.calibration import Calibration, ConfidenceFit

# An eval hides accepted marks, so no fit can say what they are worth. A mark names the right post
# by definition; the margin is for marks put on the wrong one.
ACCEPTED_POST = 0.97
USUAL_CLAIM = 0.8  # A model's own confidence is measured from here, so that having none is neutral.
BARE_LINK_WORDS = 15  # A fix with a link and fewer words than this says nothing by itself.
UNFITTED_MODEL_SHARE = 0.25  # The say that a model's own confidence has until it is fitted.
# The share of its confidence that a fix keeps under a word rule's doubt. It is not fitted: labels
# name the right post and facts, and a reversed fix has both.
DOUBTED_FIX = 0.95
DOUBTS_AMONG_SIGNALS = ("unsure", "no_fix")  # These say what a signal says already.


def signals_of(
    located: Located, entry: Entry, *, support: float, fell_back: bool, offer: str | None
) -> dict[str, float]:
    """What the confidence is made from. `offer` is the check's word for what the posts give."""
    if not entry.fix:
        return {}
    turn = located.turn(entry.fix_posts[0])
    told = sum(segment.length for segment in turn.offered) if turn else 0
    words = len(entry.fix.split())
    return {
        "bias": 1.0,
        "accepted": float(entry.confirmed_by == "accepted_answer"),
        "post_odds": located.odds.get(entry.fix_posts[0], 0.0),
        "has_fix": _logit(located.has_fix),
        "confirmed": float(entry.status == "confirmed"),
        "by_asker": float(bool(turn and turn.by_asker)),
        "rivals": math.log(max(len(located.odds), 1)),
        "length": math.log1p(words) - 4,
        "share_kept": min(words / max(told, 1), 1.0),
        "unsupported": 1 - support,
        "fell_back": float(fell_back),
        "fix_posts": math.log(len(entry.fix_posts)),
        "bare_link": float(_is_bare_link(entry.fix)),
        "checked": float(entry.checked_by is not None),
        **({f"check.{offer}": 1.0} if offer else {}),
        "model_confidence": 0.0
        if entry.model_confidence is None or fell_back
        else entry.model_confidence - USUAL_CLAIM,
    }


def score(
    signals: Mapping[str, float],
    entry: Entry,
    calibration: Calibration,
    fit: ConfidenceFit | None,
) -> tuple[float | None, FittedOn | None]:
    if not signals:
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
        right = min(right, entry.model_confidence + fit.most_above_model)
    return round(right, 3), fit.fitted_on if fit else None


def chance(fit: ConfidenceFit, signals: Mapping[str, float]) -> float:
    has_fix = probability(fit.has_fix, signals) if fit.has_fix else 1.0
    post = ACCEPTED_POST if signals["accepted"] else has_fix * probability(fit.right_post, signals)
    return post * probability(fit.right_facts, signals)


def _is_bare_link(fix: str) -> bool:
    return bool(URL.search(fix)) and len(without_links(fix).split()) < BARE_LINK_WORDS


def _logit(share: float) -> float:
    share = min(max(share, 0.02), 0.98)
    return math.log(share / (1 - share))
