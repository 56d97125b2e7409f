"""Takes many threads through the pipeline: workers prepare them, and a runner asks the model."""

import asyncio
import textwrap
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

from summarizer.ask.declarations import EXAMPLE
from summarizer.errors import RunStopped, SummarizeError, ThreadFailed
from summarizer.job import Job, Outcome
from summarizer.llm.client import Client
from summarizer.llm.faults import Pending
from summarizer.pipeline import consult
from summarizer.run.cluster import open_cluster
from summarizer.run.loop import Progress, Totals, no_progress, run_loop
from summarizer.run.plan import Plan
from summarizer.run.runner import Items, open_runner
from summarizer.run.workers import LocalWorkers, WorkerDied, Workers, cause_of, process_count

MOST_DEATHS = 5  # When so many threads in a row kill their workers, the threads are not at fault.


def run_threads(
    jobs: Items[Job],
    plan: Plan,
    keep: Callable[[Job, Outcome], None],
    *,
    progress: Progress = no_progress,
    title: str = "Summarising",
) -> Totals:
    """Hands each outcome to `keep` as soon as it is there."""
    totals = Totals()
    if not (len(jobs) or plan.delivery.in_batches):
        return totals
    with _open_workers(plan, len(jobs)) as workers:
        threads = _Threads(plan, workers, keep)
        if plan.model is None:
            with totals.noting_a_stop(), progress(title, len(jobs)) as advance:
                run_loop(jobs, workers.submit, threads.finish, advance, width=workers.width)
            return totals
        with open_runner(
            workers.model_for(plan.model),
            plan.delivery,
            job=plan.job,
            progress=progress,
            cap=plan.cap,
            connect=workers.connect,
        ) as runner:
            runner.run(jobs, threads.work, threads.finish, title=title)
        return runner.totals


def _open_workers(plan: Plan, total: int) -> AbstractContextManager[Workers]:
    if address := plan.settings.scheduler:
        return open_cluster(address, plan.recipe, plan.model)
    embedded = plan.model and plan.model.embedded  # That model needs every core.
    return LocalWorkers(plan.recipe, 0 if embedded else process_count(total))


@dataclass(slots=True)
class _Threads:
    plan: Plan
    workers: Workers
    keep: Callable[[Job, Outcome], None]
    deaths: int = 0

    async def work(self, job: Job, client: Client) -> Outcome:
        outcome = await asyncio.wrap_future(self.workers.submit(job))
        if outcome.prepared is None:
            return outcome
        try:
            return await consult(outcome.prepared, self.plan.recipe, client)
        except Pending as pending:
            if not self.plan.delivery.dry_run:
                raise
            return replace(outcome, awaited=pending.request)
        except Exception as error:  # One strange thread must not end a run over a whole forum.
            if isinstance(error, SummarizeError) and not isinstance(error, ThreadFailed):
                raise
            return replace(outcome, prepared=None, failure=cause_of(error))

    def finish(self, job: Job, result: Outcome | ThreadFailed) -> None:
        self.deaths = self.deaths + 1 if isinstance(result, WorkerDied) else 0
        if self.deaths > MOST_DEATHS:
            raise RunStopped("The worker processes keep dying. Check that there is enough memory.")
        if isinstance(result, ThreadFailed):
            result = Outcome(identity=job.topic.identity, failure=str(result))
        _warn_of(result, self.plan)
        self.keep(job, result)


def _warn_of(outcome: Outcome, plan: Plan) -> None:
    """Warns at the first such outcome, while the run can still be stopped at little cost."""
    if outcome.undeclared:
        named = textwrap.shorten(", ".join(map(repr, outcome.undeclared)), 200)
        plan.warn_once(
            "undeclared",
            f"the prompt does not declare {named}, so that part of the replies is dropped. "
            f"To keep a key, declare it in the prompt's front matter, such as:\n  {EXAMPLE}",
        )
    if outcome.unchecked:
        plan.warn_once(
            "unchecked",
            f"topic {outcome.identity.topic_id}: {outcome.unchecked}\n"
            "Each such entry keeps its doubts and gets a warning. The next run checks it again, "
            "unless you add --no-check.",
        )
