"""Runs suites through the pipeline and scores what comes out."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from summarizer.declared_fields import DeclaredField
from summarizer.evaluation.judge import judge_threads
from summarizer.evaluation.saved import SavedRun, saved_thread, without_folder
from summarizer.evaluation.scoring import Scored, score_thread
from summarizer.evaluation.suite import Suite
from summarizer.job import Job, Outcome
from summarizer.llm.model import Model
from summarizer.llm.request import Usage
from summarizer.run.loop import Progress, Totals
from summarizer.run.plan import Plan
from summarizer.run.threads import run_threads


@dataclass(frozen=True, slots=True, kw_only=True)
class SuiteRun:
    suite: Suite
    threads: list[Scored]  # Fewer than the suite's cases if the run was stopped.
    failures: list[tuple[Scored, str]]
    usage: Usage  # This and `seconds` include the judge's share.
    seconds: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Evaluation:
    model: str
    prompt: str | None
    judge: str | None
    check: str | None
    fields: tuple[DeclaredField, ...]
    suites: list[SuiteRun]
    stopped: str | None

    def to_saved(self) -> SavedRun:
        return SavedRun(
            model=without_folder(self.model),
            prompt=self.prompt and without_folder(self.prompt),
            judge=self.judge and without_folder(self.judge),
            threads=[saved_thread(run.suite.name, s) for run in self.suites for s in run.threads],
        )


def fields_asked_for(plan: Plan) -> tuple[DeclaredField, ...]:
    """With no model an entry's fields are null whatever its thread says, so none is scored."""
    return plan.recipe.reader.fields if plan.model else ()


def evaluate(
    suites: Sequence[Suite], plan: Plan, *, judge: Model | None, progress: Progress
) -> Evaluation:
    """Suites run in turn, so that each has its own time and cost, under one cost cap."""
    runs: list[SuiteRun] = []
    fields, stopped = fields_asked_for(plan), None
    for suite in suites:
        if stopped:
            runs.append(SuiteRun(suite=suite, threads=[], failures=[], usage=Usage(), seconds=0))
            continue
        started = time.monotonic()
        outcomes, totals = _outcomes(suite, plan, progress)
        seconds, usage = time.monotonic() - started, totals.usage
        threads = _score(suite, outcomes, fields)
        failures = [(item, item.outcome.failure) for item in threads if item.outcome.failure]
        if judge and not totals.stopped:
            started = time.monotonic()
            threads, unjudged, totals = judge_threads(threads, judge, plan, progress, suite.name)
            seconds += time.monotonic() - started
            usage += totals.usage
            failures += unjudged
        stopped = totals.stopped
        runs.append(
            SuiteRun(suite=suite, threads=threads, failures=failures, usage=usage, seconds=seconds)
        )
    return Evaluation(
        model=plan.recipe.model,
        prompt=plan.recipe.prompt_label,
        judge=judge.name if judge else None,
        check=plan.recipe.checking_model,
        fields=fields,
        suites=runs,
        stopped=stopped,
    )


def _outcomes(suite: Suite, plan: Plan, progress: Progress) -> tuple[list[Outcome], Totals]:
    outcomes: list[Outcome] = []
    totals = run_threads(
        [Job(case.topic) for case in suite.cases],
        plan,
        lambda _, outcome: outcomes.append(outcome),
        progress=progress,
        title=f"Scoring {suite.name}",
    )
    return outcomes, totals


def _score(suite: Suite, outcomes: list[Outcome], fields: Sequence[DeclaredField]) -> list[Scored]:
    """Keeps the order of the suite, and leaves out the cases that a stopped run did not reach."""
    choice = any(len(outcome.thread.replies) > 1 for outcome in outcomes if outcome.thread)
    by_identity = {outcome.identity: outcome for outcome in outcomes}
    return [
        score_thread(case, by_identity[case.topic.identity], choice_of_posts=choice, fields=fields)
        for case in suite.cases
        if case.topic.identity in by_identity
    ]
