"""Scores one thread's outcome against its label."""

from collections.abc import Sequence
from dataclasses import dataclass

from summarizer.declared_fields import DeclaredField
from summarizer.entry import WITH_FIX, Entry
from summarizer.evaluation.baselines import baseline_claims
from summarizer.evaluation.field_scores import score_fields
from summarizer.evaluation.measures import BY_NAME, Scores, Stage
from summarizer.evaluation.overlap import rouge, same_cause
from summarizer.evaluation.suite import LabelledTopic
from summarizer.job import Outcome
from summarizer.labels.label import Label, facts_kept, is_right

DIGITS = 3  # Scores are rounded at once, so that an unchanged run equals its saved copy.


@dataclass(frozen=True, slots=True, kw_only=True)
class Scored:
    case: LabelledTopic
    outcome: Outcome
    after: Scores
    before: Scores
    baselines: dict[str, Scores]

    def entry_at(self, stage: Stage) -> Entry | None:
        """Where no model was asked, the entry is the same before and after verification."""
        return (self.outcome.unverified if stage == "before" else None) or self.outcome.entry


def score_thread(
    case: LabelledTopic,
    outcome: Outcome,
    *,
    choice_of_posts: bool = True,
    fields: Sequence[DeclaredField] = (),
) -> Scored:
    """`choice_of_posts` is false where no thread has two replies. The fix post is then not
    scored, since any answer would be right."""
    label, entry = case.label, outcome.entry
    problem = entry.problem if entry else ""

    def score(claim: Entry | None, problem: str) -> Scores:
        scores = {
            **_score_fix(label, claim, choice_of_posts),
            **_score_cause(label, claim),
            **_score_wording(label, claim, problem),
            **score_fields(label, claim, fields),
        }
        return {name: round(float(value), DIGITS) for name, value in scores.items()}

    after = score(entry, problem)
    return Scored(
        case=case,
        outcome=outcome,
        after=after | _score_process(label, outcome),
        before=score(outcome.unverified, problem) if outcome.unverified else after,
        baselines={
            name: _for_baselines(score(claim, outcome.identity.title))
            for name, claim in baseline_claims(outcome).items()
        },
    )


def _fix_of(claim: Entry | None) -> str | None:
    if claim is None or claim.status not in WITH_FIX:
        return None
    return (claim.fix or "").strip() or None


def _score_fix(label: Label, claim: Entry | None, choice_of_posts: bool) -> Scores:
    """Here and below, `claim` is None for a failed thread, which is wrong whatever the label."""
    fix = _fix_of(claim)
    posts = claim.fix_posts if claim and fix else ()
    scores: Scores = {}
    if label.has_fix:
        scores["fix_found"] = fix is not None
    elif label.has_fix is False:
        scores["false_fix"] = claim is None or fix is not None
    if label.status:
        scores["status_right"] = claim is not None and claim.status == label.status
    if label.fix_posts and choice_of_posts:
        scores["fix_post"] = bool(posts) and posts[0] in label.fix_posts
    if (kept := facts_kept(label, fix)) is not None:
        scores["key_facts"] = kept
    if claim is None or fix is None:
        return scores
    scores |= {
        f"{name}_given": scores[name] for name in ("fix_post", "key_facts") if name in scores
    }
    scores["words"] = len(fix.split())
    if (right := is_right(label, posts, fix)) is not None:
        scores["right"] = right
        if claim.confidence is not None:
            scores["confidence"] = claim.confidence
            scores["brier"] = (claim.confidence - right) ** 2
    return scores


def _score_cause(label: Label, claim: Entry | None) -> Scores:
    cause = (claim.root_cause or "").strip() if claim else ""
    if label.root_cause:
        matches = bool(cause) and same_cause(cause, label.root_cause)
        return {"cause_given": bool(cause), "cause_matches": matches}
    if label.has_root_cause is False:
        return {"cause_withheld": claim is not None and not cause}
    return {}


def _score_wording(label: Label, claim: Entry | None, problem: str) -> Scores:
    if label.labelled_by != "people":
        return {}  # Overlap with a model's text rewards writing like that model.
    fix = _fix_of(claim) or ""
    scores: Scores = {}
    if label.fix:
        scores |= {f"fix_{kind}": value for kind, value in rouge(fix, [label.fix]).items()}
    if label.summaries:
        summary = "\n".join([problem, claim.root_cause or "", fix]) if claim else ""
        scores |= {f"summary_{k}": value for k, value in rouge(summary, label.summaries).items()}
    return scores


def _score_process(label: Label, outcome: Outcome) -> Scores:
    entry = outcome.entry
    scores: Scores = {"failed": float(entry is None)}
    if entry and entry.fix:
        scores["model_worded"] = float(entry.fix_origin == "model")
        scores["doubted"] = float(bool(entry.doubts))
    if entry and outcome.unverified:
        scores["fell_back"] = float(outcome.fell_back)
    if outcome.condensed and label.fix_posts:
        scores["fix_post_shown"] = float(not set(label.fix_posts).isdisjoint(outcome.shown_posts))
    return scores


def _for_baselines(scores: Scores) -> Scores:
    return {k: value for k, value in scores.items() if k in BY_NAME and BY_NAME[k].for_baselines}
