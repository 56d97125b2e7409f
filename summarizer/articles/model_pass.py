"""One pass of a model over the articles: it places new threads, sorts their fixes, and writes."""

import logging
import math
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from summarizer.articles.check_step import TOKENS_A_STATEMENT
from summarizer.articles.members import Member
from summarizer.articles.model_grouping import Grouping
from summarizer.articles.model_writing import Writing
from summarizer.articles.prompts import LEAST_CONTEXT, Author, load_prompts
from summarizer.articles.records import Records
from summarizer.articles.statements import source_text
from summarizer.articles.workspace import Workspace
from summarizer.errors import UsageError
from summarizer.kb import Filters, KnowledgeBase
from summarizer.kb.filters import EVERYTHING_KEPT
from summarizer.llm.model import Model, choose_model, second_model
from summarizer.llm.prices import Tokens
from summarizer.llm.request import Usage
from summarizer.run.loop import Progress, Totals, no_progress
from summarizer.run.runner import open_runner
from summarizer.run.settings import LIVE, Delivery, Settings

logger = logging.getLogger(__name__)

# What a dry run assumes of the requests that it cannot make yet.
THREADS_AN_ARTICLE = 4
WRITTEN_SHARE = 0.7  # Tokens written for each token of the threads.


@dataclass(frozen=True, slots=True, kw_only=True)
class PassReport:
    new_threads: int
    written: int  # Articles.
    failures: list[str]
    totals: Totals
    forecast: Usage  # In a dry run, of the whole pass. `totals` has only the first requests.


def choose_author(
    settings: Settings, prompts: Iterable[Path] = (), *, force: bool = False
) -> Author | None:
    """None for no model, and for the embedded one, which is too small for this work."""
    if settings.check and settings.no_check:
        raise UsageError("Give either --check or --no-check.")
    templates = load_prompts(prompts)
    model = choose_model(settings, download=False)
    if model is None:
        return None
    if model.embedded and model.context < LEAST_CONTEXT:
        logger.info("The embedded model is too small to make articles, so words group them.")
        return None
    checker = second_model(settings.check, settings) if settings.check else model
    for each in filter(None, (model, checker)):
        if each.context < LEAST_CONTEXT:
            raise UsageError(
                f"Articles need a context of {LEAST_CONTEXT:,} tokens, and {each.name} has"
                f" {each.context:,}. Give a larger --context, or another model."
            )
    checker = None if settings.no_check else checker
    return Author(model=model, prompts=templates, checker=checker, force=force or settings.refresh)


def ask_model(
    kb: KnowledgeBase,
    author: Author,
    filters: Filters = EVERYTHING_KEPT,
    delivery: Delivery = LIVE,
    progress: Progress = no_progress,
) -> PassReport:
    """Only threads that pass the filters are sent. What is decided is stored as it comes."""
    job = f"articles of {kb.folder.resolve()}"
    with (
        nullcontext() if delivery.dry_run else kb.writer_lock(),
        open_runner(author.model, delivery, job=job, progress=progress) as runner,
    ):
        workspace = Workspace(kb, saving=not delivery.dry_run)
        wanted = workspace.store.passing(filters) & workspace.members.keys()
        if author.model.settings.refresh:
            workspace.change(lambda records: _forget_recipes(records, wanted))
        grouping = Grouping(workspace, author, wanted)
        is_grouped = grouping.run(runner)
        writing = Writing(workspace, author, wanted)
        if is_grouped:
            writing.run(runner)
    forecast = runner.totals.usage
    if delivery.dry_run and not is_grouped:
        second_pass = forecast if forecast.requests > 1 else Usage()
        new = [workspace.members[key] for key in grouping.new]
        forecast += second_pass + _writing_forecast(new, author, delivery)
    elif delivery.dry_run and runner.totals.waiting:
        forecast += _writing_forecast(writing.unsorted(), author, delivery)
    return PassReport(
        new_threads=len(grouping.new),
        written=len(writing.written),
        failures=[*grouping.failures, *writing.failures],
        totals=runner.totals,
        forecast=forecast,
    )


def drop_wording(kb: KnowledgeBase) -> None:
    """Goes back to the entries' own text. The grouping and the keeper's texts stay."""

    def drop(records: Records) -> None:
        for name in [name for name, each in records.articles.items() if each.wording]:
            records.change_article(name, wording=None)
        for name in [name for name, each in records.remedies.items() if each.wording]:
            records.change_remedy(name, wording=None)

    Workspace(kb).change(drop)


def _forget_recipes(records: Records, keys: set[int]) -> None:
    """What a model decided about these threads then counts as another's work, and is redone."""
    for key in keys:
        sorting = records.placements[key].sorting
        records.change_placement(key, recipe="", sorting=sorting and sorting.but(recipe=""))
    homes = {records.placements[key].article for key in keys}
    for name, article in list(records.articles.items()):
        if article.wording and name in homes:
            records.change_article(name, wording=article.wording.but(recipe=""))
    for name, remedy in list(records.remedies.items()):
        if remedy.wording and remedy.article in homes:
            records.change_remedy(name, wording=remedy.wording.but(recipe=""))


def _writing_forecast(threads: list[Member], author: Author, delivery: Delivery) -> Usage:
    """What writing and checking would take, if each of these threads were in an article."""
    articles = math.ceil(len(threads) / THREADS_AN_ARTICLE)
    shown = sum(author.count(source_text([thread])) for thread in threads)
    written = round(WRITTEN_SHARE * shown)

    def usage(model: Model, step: str, read: int, replied: int) -> Usage:
        tokens = Tokens(prompt=read + articles * author.overhead(step), completion=replied)
        price = model.highest_price
        return Usage(
            requests=articles,
            checks=articles if step == "check" else 0,
            prompt_tokens=tokens.prompt,
            completion_tokens=tokens.completion,
            cost=price.cost(tokens, batch=delivery.in_batches) if price else None,
        )

    total = usage(author.model, "write", shown, written)
    if author.checker:
        total += usage(author.checker, "check", shown + written, articles * TOKENS_A_STATEMENT)
    return total
