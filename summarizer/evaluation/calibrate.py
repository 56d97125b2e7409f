"""Refits the locator and the confidence on labelled threads, for one model and prompt.

The confidence is fitted on entries made by locators that never saw their thread. Fitted on the
locator's own training threads, it would be too sure of itself.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from summarizer.entry import FittedOn
from summarizer.errors import RunStopped, ThreadFailed, UsageError
from summarizer.evaluation.fit_linear import fit, yes_or_no
from summarizer.evaluation.fit_locator import Example, example_of, fit_locator
from summarizer.evaluation.suite import LabelledTopic
from summarizer.job import Job, Outcome
from summarizer.labels.label import RIGHT_SHARE_OF_FACTS, Label, facts_kept, is_right
from summarizer.llm.request import Usage
from summarizer.locate.weights import LocatorWeights
from summarizer.messages import counted
from summarizer.run.plan import Plan
from summarizer.run.threads import run_threads
from summarizer.score.calibration import FORMAT_VERSION, Calibration, ConfidenceFit

FOLDS = 5
MIN_THREADS = 20
CONFIDENCE_PENALTY = 2.0


@dataclass(frozen=True, slots=True)
class Trial:
    case: LabelledTopic
    outcome: Outcome


def examples_of(cases: Sequence[LabelledTopic]) -> list[Example]:
    examples = []
    for case in cases:
        try:
            examples.append(example_of(case.topic.to_thread(), case.label))
        except ThreadFailed:
            continue  # The same failure is reported when the thread is tried out.
    return examples


def fold_of(label: Label) -> int:
    return label.topic_id % FOLDS


def fold_locators(examples: Sequence[Example], prior: LocatorWeights) -> list[LocatorWeights]:
    return [
        fit_locator([example for example in examples if fold_of(example.label) != fold], prior)
        for fold in range(FOLDS)
    ]


def try_out(
    cases: Sequence[LabelledTopic], plan: Plan, locator: LocatorWeights, advance: Callable[[], None]
) -> tuple[list[Trial], Usage]:
    calibration = plan.recipe.calibration.but(locator=locator)
    recipe = replace(plan.recipe, own_calibration=calibration.model_dump_json())
    jobs = [Job(case.topic) for case in cases]
    outcomes: dict[int, Outcome] = {}

    def keep(job: Job, outcome: Outcome) -> None:
        outcomes[id(job)] = outcome
        advance()

    totals = run_threads(jobs, replace(plan, recipe=recipe), keep)
    if totals.stopped:
        raise RunStopped(f"{totals.stopped}\nNothing was written; the replies so far are cached.")
    trials = [Trial(case, outcomes[id(job)]) for case, job in zip(cases, jobs, strict=True)]
    return trials, totals.usage


def cross_validate(
    cases: Sequence[LabelledTopic],
    plan: Plan,
    locators: Sequence[LocatorWeights],
    advance: Callable[[], None] = lambda: None,
) -> tuple[list[Trial], Usage]:
    trials: list[Trial] = []
    usage = Usage()
    for fold, locator in enumerate(locators):
        held_out = [case for case in cases if fold_of(case.label) == fold]
        tried, spent = try_out(held_out, plan, locator, advance)
        trials += tried
        usage += spent
    return trials, usage


def fit_confidence(trials: Sequence[Trial], prior: ConfidenceFit, about: FittedOn) -> ConfidenceFit:
    has_fix, posts, facts, count = [], [], [], 0
    for trial in trials:
        entry, label = trial.outcome.entry, trial.case.label
        if prior.has_fix and trial.outcome.signals:  # A withheld fix has its signals too.
            has_fix.append(yes_or_no(trial.outcome.signals, bool(label.has_fix)))
        if entry is None or is_right(label, entry.fix_posts, entry.fix) is None:
            continue
        count += 1
        if prior.has_fix and not label.has_fix:
            continue
        right_post = entry.fix_posts[0] in label.fix_posts
        posts.append(yes_or_no(trial.outcome.signals, right_post))
        if right_post and (kept := facts_kept(label, entry.fix)) is not None:
            facts.append(yes_or_no(trial.outcome.signals, kept >= RIGHT_SHARE_OF_FACTS))
    return ConfidenceFit(
        fitted_on=about.but(count=count),
        has_fix=fit(has_fix, prior.has_fix, penalty=CONFIDENCE_PENALTY),
        right_post=fit(posts, prior.right_post, penalty=CONFIDENCE_PENALTY),
        right_facts=fit(facts, prior.right_facts, penalty=CONFIDENCE_PENALTY),
    )


def calibrate(
    cases: Sequence[LabelledTopic], suites: Sequence[str], plan: Plan, advance: Callable[[], None]
) -> tuple[Calibration, list[Trial], Usage]:
    """Starts from the plan's calibration. The trials are the cross-validated entries."""
    cases = [case for case in cases if case.label.has_fix is not None]
    if len(cases) < MIN_THREADS:
        raise UsageError(
            f"Only {counted(len(cases), 'thread has', 'threads have')} a label or an accepted "
            f"answer, and calibrating needs {MIN_THREADS}.\n"
            "Review more entries, then `summarize export --format suite`."
        )
    before, recipe = plan.recipe.calibration, plan.recipe
    examples = examples_of(cases)
    trials, usage = cross_validate(cases, plan, fold_locators(examples, before.locator), advance)
    about = FittedOn(suites=tuple(suites), count=0, model=recipe.model, prompt=recipe.prompt_label)
    old = before.fit_for(recipe.model, recipe.prompt_label)
    new = fit_confidence(trials, recipe.confidence_fit or before.confidence[0], about)
    if not new.fitted_on.count:
        raise UsageError("No labelled thread got a fix, so there is no confidence to fit.")
    fits = [new if kept is old else kept for kept in before.confidence]
    after = Calibration(
        format="summarize-calibration",
        version=FORMAT_VERSION,
        locator=fit_locator(examples, before.locator),
        confidence=tuple(fits if old else [*fits, new]),
    )
    return after, trials, usage
