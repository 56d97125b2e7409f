"""What a run would send, cost and take, found without sending anything."""

from contextlib import ExitStack

from summarizer.entry import Frozen
from summarizer.errors import RunStopped, UsageError
from summarizer.job import Job, Outcome
from summarizer.kb import KnowledgeBase
from summarizer.llm.cache import ReplyCache, cache_key
from summarizer.llm.prices import Tokens
from summarizer.run.backend import preparing_here
from summarizer.run.backlog import Backlog, find_backlog
from summarizer.run.loop import work
from summarizer.run.plan import Plan
from summarizer.run.selection import Selection
from summarizer.run.workers import process_count
from summarizer.sources import Dump, describe_notices

# Assumptions, stated wherever a forecast is shown. docs/performance.md has the embedded model's.
EMBEDDED_SECONDS = 8.0  # A request, on two cores.
SERVER_SECONDS = 4.0  # A reply.
LOCAL_THREADS_A_SECOND = 150


class Forecast(Frozen):
    schema_version: int = 1
    dry_run: bool = True
    model: str
    prompt: str | None
    threads: int
    filtered_out: int
    unchanged: int
    to_summarize: int
    cache_hits: int
    requests: int
    prompt_tokens: int
    completion_tokens: int
    cost: float | None  # USD; None when the price is unknown.
    seconds: float
    token_counting: str | None
    damaged_input: bool
    warnings: tuple[str, ...]
    check: str | None  # The model of --check, whose requests are not counted.


def forecast(dump: Dump, selection: Selection, plan: Plan) -> Forecast:
    with ExitStack() as stack:
        try:
            kb = stack.enter_context(KnowledgeBase.open(selection.kb))
        except UsageError:
            kb = None  # There is none yet, and a dry run creates nothing.
        backlog = find_backlog(dump, kb, selection, plan, dry_run=True)
        hits, requests, prompt_tokens = _count(backlog, plan)
    completion_tokens = requests * plan.recipe.reader.usual_answer_tokens
    price = plan.model.price if plan.model else None
    tokens = Tokens(prompt=prompt_tokens, completion=completion_tokens)
    return Forecast(
        model=plan.recipe.model,
        prompt=plan.recipe.prompt_label,
        threads=backlog.threads,
        filtered_out=backlog.filtered_out,
        unchanged=backlog.unchanged,
        to_summarize=len(backlog.places),
        cache_hits=hits,
        requests=requests,
        prompt_tokens=prompt_tokens,
        completion_tokens=completion_tokens,
        cost=price.cost(tokens) if price else None if requests else 0.0,
        seconds=round(
            _seconds(plan, len(backlog.places), requests, prompt_tokens + completion_tokens), 1
        ),
        token_counting=plan.model.vocabulary.description if plan.model else None,
        damaged_input=any(notice.damage for notice in dump.notices),
        warnings=tuple(describe_notices(dump.notices)),
        check=plan.recipe.checker.model.name if plan.recipe.checker else None,
    )


def _count(backlog: Backlog, plan: Plan) -> tuple[int, int, int]:
    """Gives the cache hits, the requests to send, and the prompt tokens of those."""
    hits = requests = tokens = 0
    cache = ReplyCache(plan.settings.cache, notify=plan.notify)

    def count(job: Job, outcome: Outcome) -> None:
        nonlocal hits, requests, tokens
        if outcome.prepared is None or plan.model is None:
            return
        request = outcome.prepared.request
        key = cache_key(plan.model.cache_name, request)
        if not plan.settings.refresh and cache.get(key, request.answer_type):
            hits += 1
        else:
            requests += 1
            tokens += request.prompt_tokens

    total = len(backlog.places) if plan.model else 0
    backend = preparing_here(plan, process_count(total))
    with cache:
        if stopped := work(backlog.jobs(), plan, count, total=total, backend=backend).stopped:
            raise RunStopped(stopped)
    return hits, requests, tokens


def _seconds(plan: Plan, threads: int, requests: int, tokens: int) -> float:
    embedded = plan.model is not None and plan.model.embedded
    concurrency = plan.model.concurrency if plan.model else 1
    rpm, tpm = plan.settings.rpm, plan.settings.tpm
    return max(
        threads / LOCAL_THREADS_A_SECOND,
        requests * (EMBEDDED_SECONDS if embedded else SERVER_SECONDS / concurrency),
        60 * requests / rpm if rpm else 0,
        60 * tokens / tpm if tpm else 0,
    )
