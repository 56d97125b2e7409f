"""Runs suites through the pipeline and scores what comes out."""

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

from summarizer.evaluation.judge import Judge, fields_to_judge, judge_threads
from summarizer.evaluation.saved import SavedRun, saved_thread, without_folder
from summarizer.evaluation.scoring import Scored, score_thread
from summarizer.evaluation.suite import LabelledTopic, Suite
from summarizer.job import Outcome
from summarizer.llm.usage import Usage
from summarizer.run import loop
from summarizer.run.settings import Settings

Notify = Callable[[str], None]
Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]


@dataclass(frozen=True, slots=True, kw_only=True)
class SuiteRun:
    suite: Suite
    threads: list[Scored]  # Fewer than the suite's cases if the run was stopped.
    failures: list[tuple[Scored, str]]
    usage: Usage  # The judge's included, as in `seconds`.
    seconds: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Evaluation:
    model: str
    prompt: str | None
    judge: str | None
    suites: list[SuiteRun]
    stopped: str | None

    def to_saved(self) -> SavedRun:
        return SavedRun(
            model=without_folder(self.model),
            prompt=self.prompt and without_folder(self.prompt),
            judge=self.judge and without_folder(self.judge),
            threads=[saved_thread(run.suite.name, s) for run in self.suites for s in run.threads],
        )


def evaluate(
    suites: Sequence[Suite],
    settings: Settings,
    *,
    judge: Judge | None,
    notify: Notify,
    progress: Progress,
) -> Evaluation:
    """Suites run in turn, so that each has its own time and cost, under one cost cap."""
    notify = _without_repeats(notify)
    runs: list[SuiteRun] = []
    model, prompt, stopped = "", None, None
    spent = 0.0

    def allowance() -> float | None:
        return None if settings.max_cost is None else max(0.0, settings.max_cost - spent)

    for suite in suites:
        if stopped:
            runs.append(SuiteRun(suite=suite, threads=[], failures=[], usage=Usage(), seconds=0))
            continue
        started = time.monotonic()
        outcomes, totals = _process(
            suite, replace(settings, max_cost=allowance()), notify, progress
        )
        seconds = time.monotonic() - started
        model, prompt, usage, stopped = totals.model, totals.prompt, totals.usage, totals.stopped
        spent += usage.cost or 0
        threads = _score(suite, outcomes)
        failures = [(item, item.outcome.failure) for item in threads if item.outcome.failure]
        if judge and not stopped:
            started = time.monotonic()
            with progress(f"Judging {suite.name}", fields_to_judge(threads)) as advance:
                judged = judge_threads(
                    threads, judge, max_cost=allowance(), notify=notify, advance=advance
                )
            seconds += time.monotonic() - started
            threads, usage, stopped = judged.threads, usage + judged.usage, judged.stopped
            spent += judged.usage.cost or 0
            failures += judged.failures
        runs.append(
            SuiteRun(suite=suite, threads=threads, failures=failures, usage=usage, seconds=seconds)
        )
    return Evaluation(
        model=model,
        prompt=prompt,
        judge=judge.target.name if judge else None,
        suites=runs,
        stopped=stopped,
    )


def _process(
    suite: Suite, settings: Settings, notify: Notify, progress: Progress
) -> tuple[list[Outcome], loop.Totals]:
    outcomes: list[Outcome] = []
    with progress(f"Scoring {suite.name}", len(suite.cases)) as advance:

        def keep(outcome: Outcome) -> None:
            outcomes.append(outcome)
            advance()

        topics = (case.topic for case in suite.cases)
        totals = loop.process(topics, settings, keep, notify=notify, total=len(suite.cases))
    return outcomes, totals


def _score(suite: Suite, outcomes: list[Outcome]) -> list[Scored]:
    choice = any(len(outcome.thread.replies) > 1 for outcome in outcomes if outcome.thread)
    return [
        score_thread(case, outcome, choice_of_posts=choice)
        for case, outcome in pair_outcomes(suite.cases, outcomes)
    ]


def pair_outcomes(
    cases: Sequence[LabelledTopic], outcomes: Sequence[Outcome]
) -> list[tuple[LabelledTopic, Outcome]]:
    """In the order of `cases`, without those that a stopped run did not reach."""
    by_identity = {outcome.identity: outcome for outcome in outcomes}
    return [(c, by_identity[c.topic.identity]) for c in cases if c.topic.identity in by_identity]


def _without_repeats(notify: Notify) -> Notify:
    said: set[str] = set()

    def once(text: str) -> None:
        if text not in said:
            said.add(text)
            notify(text)

    return once
