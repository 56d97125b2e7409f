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
    "model_odds": 2.5,
    "has_fix": 0.2,
    "goes_on": -0.5,
    "bare_link": -1.0,
    "checked": 0.0,
    "check.labelled": 0.0,
    "check.answered": 2.5,
    "check.link": -1.0,
    "check.guess": -2.0,
    "check.faults_everything": -1.0,
}
RIGHT_POST = {"bias": 1.0, "post_odds": 2.0, "fix_posts": -1.0, "by_asker": 0.0, "confirmed": 0.5}
RIGHT_FACTS = {"bias": 4.5, "fell_back": -2.0}
# Labels say what a thread offers, and not whether it works, so they understate a confirmation.
LEAST_FOR_CONFIRMED = 1.8
MOST_ABOVE_MODEL = 0.2
# The right post is learnt from accepted answers, which are people's word. But a forum accepts only
# one post, and most of those that it passes over are right too, so this is added to the log odds.
OTHER_RIGHT_POSTS = 1.5


def fit_for_full(made: Iterable[Replayed]) -> ConfidenceFit:
    has_fix, posts, facts, threads = [], [], [], set()
    for one in (one for one in made if one.outcome.signals):
        record, signals, entry = one.record, one.outcome.signals, one.entry
        if (label := record.label) or record.accepted:
            threads.add((record.suite, record.topic_id))
        if label:
            has_fix.append(_choice(signals, HAS_FIX, bool(label.has_fix)))
        if not entry.fix:  # It was withheld.
            continue
        post = entry.fix_posts[0]
        if label and post in label.fix_posts and (kept := facts_kept(label, entry.fix)) is not None:
            facts.append(_choice(signals, RIGHT_FACTS, kept >= RIGHT_SHARE_OF_FACTS))
        if record.accepted:
            posts.append(_choice(signals, RIGHT_POST, post in record.accepted))
    right_post = _fitted(posts, RIGHT_POST)
    right_post["confirmed"] = max(right_post.get("confirmed", 0.0), LEAST_FOR_CONFIRMED)
    right_post["bias"] = round(right_post["bias"] + OTHER_RIGHT_POSTS, 3)
    prompt = load_prompt("full").label
    return ConfidenceFit(
        fitted_on=FittedOn(suites=FITTED, count=len(threads), model=MODEL, prompt=prompt),
        has_fix=_fitted(has_fix, HAS_FIX),
        right_post=right_post,
        right_facts=_fitted(facts, RIGHT_FACTS),
        most_above_model=MOST_ABOVE_MODEL,
    )


def _choice(signals: Mapping[str, float], names: Iterable[str], right: bool) -> Choice:
    return yes_or_no({name: signals.get(name, 0.0) for name in names}, right)


def _fitted(choices: list[Choice], start: Mapping[str, float]) -> dict[str, float]:
    return fit(choices, start, penalty=CONFIDENCE_PENALTY)
