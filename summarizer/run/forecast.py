"""What a run would send, cost and take, found without sending anything."""

import itertools
from contextlib import ExitStack

from summarizer.ask.reader import ModelReader
from summarizer.entry import Frozen
from summarizer.errors import UsageError
from summarizer.job import Job, Recipe
from summarizer.kb import KnowledgeBase
from summarizer.llm.cache import ReplyCache, cache_key
from summarizer.llm.prices import Tokens
from summarizer.run.build import Backlog, Selection, find_backlog
from summarizer.run.loop import CHUNK, Plan, prepare_all
from summarizer.run.workers import local_workers, process_count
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


def forecast(dump: Dump, selection: Selection, plan: Plan) -> Forecast:
    with ExitStack() as stack:
        try:
            kb = stack.enter_context(KnowledgeBase.open(selection.kb))
        except UsageError:
            kb = None  # There is none yet, and a dry run creates nothing.
        backlog = find_backlog(dump, kb, selection, plan)
        hits, requests, prompt_tokens = _count(backlog, plan)
    reader = plan.recipe.reader
    asking = reader if isinstance(reader, ModelReader) else None
    completion_tokens = requests * asking.usual_answer_tokens if asking else 0
    price = plan.target.price if plan.target else None
    tokens = Tokens(prompt=prompt_tokens, completion=completion_tokens)
    return Forecast(
        model=plan.recipe.model,
        prompt=plan.recipe.prompt_label,
        threads=len(dump),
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
        token_counting=asking.vocabulary.description if asking else None,
        damaged_input=any(notice.damage for notice in dump.notices),
        warnings=tuple(describe_notices(dump.notices)),
    )


def _count(backlog: Backlog, plan: Plan) -> tuple[int, int, int]:
    hits = requests = tokens = 0
    if plan.target is None:
        return hits, requests, tokens
    processes = process_count(len(backlog.places))
    jobs = backlog.jobs()
    chunks = iter(lambda: list(itertools.islice(jobs, CHUNK)), [])
    usable = plan.settings.cache.is_dir() and not plan.settings.refresh
    with (
        local_workers(processes) as pool,
        ReplyCache(plan.settings.cache, notify=plan.notify) as cache,
    ):
        while wave := list(itertools.islice(chunks, 8 * processes or 1)):
            for sizes in pool.map(_requests_for, wave, itertools.repeat(plan.recipe)):
                for key, answer_type, size in sizes:
                    if usable and cache.get(key, answer_type):
                        hits += 1
                    else:
                        requests += 1
                        tokens += size
    return hits, requests, tokens


def _requests_for(jobs: list[Job], recipe: Recipe) -> list[tuple[str, type, int]]:
    requests = [p.question.request for p in prepare_all(jobs, recipe) if p.question]
    return [(cache_key(recipe.model, r), r.answer_type, r.prompt_tokens) for r in requests]


def _seconds(plan: Plan, threads: int, requests: int, tokens: int) -> float:
    embedded = plan.target is not None and plan.target.embedded
    rpm, tpm = plan.settings.rpm, plan.settings.tpm
    return max(
        threads / LOCAL_THREADS_A_SECOND,
        requests * (EMBEDDED_SECONDS if embedded else SERVER_SECONDS / plan.concurrency),
        60 * requests / rpm if rpm else 0,
        60 * tokens / tpm if tpm else 0,
    )
