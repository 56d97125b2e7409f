"""Fits the shipped confidence for `full` prompts on a large model's recorded answers."""

from collections.abc import Iterable, Mapping

from benchmarks.real_suites import FITTED
from benchmarks.replaying import MODEL, Replayed
from summarizer.ask.prompt import load_prompt
from summarizer.entry import FittedOn
from summarizer.evaluation.calibrate import CONFIDENCE_PENALTY
from summarizer.evaluation.fit_linear import Choice, fit, yes_or_no
from summarizer.labels.label import RIGHT_SHARE_OF_FACTS, facts_kept
from summarizer.score.calibration import ConfidenceFit

# So few answers are wrong that only a few signals can be fitted. Each starts with the sign that it
# should have, and one that the answers never show keeps its starting weight.
HAS_FIX = {
    "bias": 2.0,
    "model_confidence": 4.0,
    "has_fix": 0.2,
    "confirmed": 1.0,
    "bare_link": -1.0,
    "checked": 1.0,
    "check.link": -1.0,
    "check.hint": -1.0,
    "check.guess": -3.0,
}
RIGHT_POST = {"bias": 2.0, "post_odds": 1.0, "fix_posts": -0.5, "by_asker": 0.0, "confirmed": 0.5}
RIGHT_FACTS = {"bias": 4.5, "fell_back": -2.0}
# Labels say what a thread offers, and not whether it works, so they understate a confirmation.
LEAST_FOR_CONFIRMED = 1.2
MOST_ABOVE_MODEL = 0.2
# A label may name several right posts, and a forum accepts only one. This feature takes up the
# difference while fitting, and no entry has it.
ONE_POST_ONLY = "one_post_only"


def fit_for_full(made: Iterable[Replayed]) -> ConfidenceFit:
    has_fix, posts, facts, threads = [], [], [], set()
    for one in (one for one in made if one.entry.fix):
        record, signals, post = one.record, one.outcome.signals, one.entry.fix_posts[0]
        if (label := record.label) or record.accepted:
            threads.add((record.suite, record.topic_id))
        if label:
            has_fix.append(_choice(signals, HAS_FIX, bool(label.has_fix)))
        if label and label.fix_posts:
            posts.append(_choice(signals, RIGHT_POST, post in label.fix_posts))
            if post in label.fix_posts and (kept := facts_kept(label, one.entry.fix)) is not None:
                facts.append(_choice(signals, RIGHT_FACTS, kept >= RIGHT_SHARE_OF_FACTS))
        if record.accepted:
            strict = {**signals, ONE_POST_ONLY: 1.0}
            posts.append(_choice(strict, [*RIGHT_POST, ONE_POST_ONLY], post in record.accepted))
    prompt = load_prompt("full").label
    return ConfidenceFit(
        fitted_on=FittedOn(suites=FITTED, count=len(threads), model=MODEL, prompt=prompt),
        has_fix=_fitted(has_fix, HAS_FIX),
        right_post=_fitted(posts, RIGHT_POST),
        right_facts=_fitted(facts, RIGHT_FACTS),
        most_above_model=MOST_ABOVE_MODEL,
    )


def _choice(signals: Mapping[str, float], names: Iterable[str], right: bool) -> Choice:
    return yes_or_no({name: signals.get(name, 0.0) for name in names}, right)


def _fitted(choices: list[Choice], start: Mapping[str, float]) -> dict[str, float]:
    weights = fit(choices, start, penalty=CONFIDENCE_PENALTY)
    weights.pop(ONE_POST_ONLY, None)
    if "confirmed" in start:
        weights["confirmed"] = max(weights.get("confirmed", 0.0), LEAST_FOR_CONFIRMED)
    return weights
