"""The two batch jobs: filling a knowledge base, and filling the cache for an eval."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from summarizer.entry import Frozen
from summarizer.errors import UsageError
from summarizer.job import Job, Outcome
from summarizer.kb import KnowledgeBase
from summarizer.llm.prices import BATCH_SHARE
from summarizer.run.backlog import find_backlog
from summarizer.run.batch.files import check_request_files
from summarizer.run.batch.rounds import Exchange, Standing, Threads, run_rounds
from summarizer.run.build import Keeper, report_of
from summarizer.run.forecast import Forecast, forecast
from summarizer.run.loop import Progress
from summarizer.run.plan import Notify, Plan, make_plan
from summarizer.run.report import FailedThread, RunReport
from summarizer.run.selection import Selection
from summarizer.run.settings import Settings
from summarizer.sources import Dump, Topic

WINDOW_SECONDS = 24 * 3600


class BatchReport(RunReport):
    batch: Standing


class SuiteBatchReport(Frozen):
    schema_version: int = 1
    model: str
    prompt: str | None
    threads: int
    ready: int  # Threads that `summarize eval --offline` can now score.
    failed: int
    requests: int
    cache_hits: int
    prompt_tokens: int
    completion_tokens: int
    cost: float | None
    stopped: str | None
    failures: tuple[FailedThread, ...]
    batch: Standing


def batch_plan(
    selection: Selection, settings: Settings, exchange: Exchange, notify: Notify, *, suite: bool
) -> Plan:
    if settings.refresh:
        raise UsageError("A batch resumes from the cache. For new replies, give a new --cache.")
    if exchange.requests:
        inputs = [*selection.paths, *exchange.results, settings.prompt, settings.calibration]
        check_request_files(exchange.requests, inputs, [selection.kb, settings.cache])
    if exchange.requests or exchange.results:
        settings = replace(settings, offline=True)
    held: list[str] = []  # The model is announced only once it is known to suit a batch.
    plan = make_plan(settings, held.append, download=False, filling=None if suite else selection)
    if plan.model is None or plan.model.embedded:
        raise UsageError(
            "A batch needs an API model: set OPENAI_API_KEY, or name one with --model.\n"
            "For the embedded model or --model none, use `summarize run`."
        )
    if plan.recipe.checker and plan.recipe.checker.model.embedded:
        raise UsageError(
            "In a batch, --check needs an API model too. To check with the embedded model, finish "
            "the batch without --check, then use `summarize run` with it."
        )
    for line in held:
        notify(line)
    return replace(plan, notify=notify)


def forecast_batch(dump: Dump, selection: Selection, plan: Plan) -> Forecast:
    live = forecast(dump, selection, plan)
    seconds = WINDOW_SECONDS if live.requests else live.seconds
    return live.model_copy(
        update={"cost": live.cost and live.cost * BATCH_SHARE, "seconds": float(seconds)}
    )


def build_by_batch(
    dump: Dump,
    selection: Selection,
    plan: Plan,
    exchange: Exchange,
    started: float,
    progress: Progress,
) -> BatchReport:
    with KnowledgeBase.open(selection.kb, create=True) as kb, kb.writer_lock():
        backlog = find_backlog(dump, kb, selection, plan)
        keeper = Keeper.of(kb, plan.recipe)
        threads = Threads(
            places=backlog.places,
            jobs=lambda places: replace(backlog, places=places).jobs(),
            keep=keeper.keep,
        )
        totals, standing = run_rounds(threads, plan, exchange, progress)
        report = report_of(backlog, keeper, totals, selection, plan, started)
    return BatchReport(**dict(report), batch=standing)


def answer_by_batch(
    topics: Sequence[Topic], plan: Plan, exchange: Exchange, progress: Progress
) -> SuiteBatchReport:
    """Leaves the replies in the cache, and stores no entry."""
    ready = 0
    failures: list[FailedThread] = []

    def count(job: Job, outcome: Outcome) -> None:
        nonlocal ready
        if outcome.failure is None:
            ready += 1
        else:
            topic_id, forum = outcome.identity.topic_id, outcome.identity.forum
            failures.append(FailedThread(topic_id=topic_id, forum=forum, cause=outcome.failure))

    threads = Threads(
        places=set(range(len(topics))),
        jobs=lambda places: (Job(topics[place]) for place in sorted(places)),
        keep=count,
    )
    totals, standing = run_rounds(threads, plan, exchange, progress)
    return SuiteBatchReport(
        model=plan.recipe.model,
        prompt=plan.recipe.prompt_label,
        threads=len(topics),
        ready=ready,
        failed=len(failures),
        **asdict(totals.usage),
        stopped=totals.stopped,
        failures=tuple(failures),
        batch=standing,
    )
