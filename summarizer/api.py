"""The functions that `import summarizer` offers."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, Unpack

from summarizer.answers import Answer, Answerer
from summarizer.articles import Article, load_articles
from summarizer.entry import STATUSES, Entry
from summarizer.errors import UsageError
from summarizer.facts.families import load_families, named, shipped_families
from summarizer.kb import Filters, KnowledgeBase
from summarizer.kb.filters import STATES
from summarizer.llm.extra_body import parse_extra_body
from summarizer.run.build import build
from summarizer.run.forecast import Forecast, forecast
from summarizer.run.plan import make_plan
from summarizer.run.report import RunReport
from summarizer.run.selection import Selection, open_dump
from summarizer.run.settings import Settings

Place = str | PathLike[str]
Several = str | Sequence[str]  # An option that a command takes repeatedly is one value or several.


class FilterOptions(TypedDict, total=False):
    """The commands' filters, each under the name of its option."""

    status: Several
    state: Several
    min_confidence: float
    max_confidence: float
    signature: Several
    forum: Several
    containing: Several
    doubted: bool
    family: Several
    families: Place
    field: Mapping[str, object]
    tag: Several
    source: Several
    include_rejected: bool


def summarize(
    *paths: Place,
    kb: Place = "kb",
    cache: Place = "cache",
    model: str | None = None,
    base_url: str | None = None,
    extra_body: Mapping[str, Any] | str | None = None,
    prompt: Place | None = None,
    calibration: Place | None = None,
    forum: str | None = None,
    match: Several | None = None,
    families: Place | None = None,
    limit: int | None = None,
    concurrency: int | None = None,
    max_cost: float | None = None,
    price: tuple[float, float] | Mapping[str, tuple[float, float]] | None = None,
    force: bool = False,
    tags: Several = (),
    check: str | None = None,
    check_all: bool = False,
    no_check: bool = False,
    include_private: bool = False,
    budget: int | None = None,
    context: int | None = None,
    timeout: float | None = None,
    rpm: float | None = None,
    tpm: float | None = None,
    scheduler: str | None = None,
    refresh: bool = False,
    offline: bool = False,
    dry_run: bool = False,
) -> RunReport | Forecast:
    """Does what `summarize run` does, with its messages going to the "summarizer" logger.

    Failed threads and an early stop are in the report; anything else raises `SummarizeError`.
    A dry run sends and stores nothing, and returns a `Forecast`.
    """
    if not paths:
        raise UsageError("Give at least one dump file or folder.")
    _require_positive(
        concurrency=concurrency, budget=budget, context=context, timeout=timeout, rpm=rpm, tpm=tpm
    )
    started = time.monotonic()
    settings = Settings(
        model=model,
        base_url=base_url,
        extra_body=parse_extra_body(extra_body),
        prompt=str(prompt) if prompt else None,
        cache=Path(cache),
        calibration=Path(calibration) if calibration else None,
        concurrency=concurrency,
        max_cost=max_cost,
        price=None if isinstance(price, Mapping) else price,
        prices=dict(price) if isinstance(price, Mapping) else {},
        check=check,
        check_all=check_all,
        no_check=no_check,
        budget=budget,
        context=context,
        timeout=timeout,
        rpm=rpm,
        tpm=tpm,
        scheduler=scheduler,
        refresh=refresh,
        offline=offline,
    )
    selection = Selection(
        paths=[Path(path) for path in paths],
        kb=Path(kb),
        forum=forum,
        match=_several(match),
        families=Path(families) if families else None,
        tags=_several(tags),
        limit=limit,
        force=force,
        include_private=include_private,
    )
    plan = make_plan(settings, download=False)
    with open_dump(selection, settings.cache) as dump:
        if dry_run:
            return forecast(dump, selection, plan)
        return build(dump, selection, plan, started)


def entries(kb: Place = "kb", **filters: Unpack[FilterOptions]) -> Iterator[Entry]:
    """By topic id, with reviews and edits applied."""
    with KnowledgeBase.open(Path(kb)) as base:
        yield from base.entries(_filters(filters))


def entry(id: str, *, kb: Place = "kb") -> Entry:
    """Raises `SummarizeError` if there is no such entry, or if an export would leave it out."""
    with KnowledgeBase.open(Path(kb)) as base:
        if found := base.published_entry(id):
            return found
    raise UsageError(f"There is no published entry {id} in {kb}.")


def search(
    query: str, *, kb: Place = "kb", limit: int = 10, **filters: Unpack[FilterOptions]
) -> list[Entry]:
    """Best first. The query may be words, a pasted error, a traceback or a whole question."""
    _require_positive(limit=limit)
    with KnowledgeBase.open(Path(kb)) as base:
        return base.search(query, _filters(filters), limit)


def articles(kb: Place = "kb", **filters: Unpack[FilterOptions]) -> list[Article]:
    """The largest first. It asks no model."""
    with KnowledgeBase.open(Path(kb)) as base:
        return load_articles(base, _filters(filters))


def answer(text: str, *, kb: Place = "kb", **filters: Unpack[FilterOptions]) -> Answer:
    """Does what `summarize answer` does. Its `reply` is None if no known fix fits."""
    with KnowledgeBase.open(Path(kb)) as base:
        return Answerer(base, _filters(filters)).answer(text)


def _filters(given: FilterOptions) -> Filters:
    if unknown := given.keys() - FilterOptions.__optional_keys__:
        known = ", ".join(FilterOptions.__annotations__)
        raise TypeError(f"There is no filter {min(unknown)!r}. Choose from: {known}.")
    lowest, highest = given.get("min_confidence"), given.get("max_confidence")
    if not 0 <= (lowest or 0) <= (1 if highest is None else highest) <= 1:
        raise UsageError("min_confidence and max_confidence must lie in order between 0 and 1.")
    own = load_families(Path(file)) if (file := given.get("families")) else ()
    families = named(own or shipped_families(), _several(given.get("family")))
    return Filters(
        statuses=_among(STATUSES, "status", given.get("status")),
        states=_among(STATES, "state", given.get("state")),
        min_confidence=lowest,
        max_confidence=highest,
        signatures=_several(given.get("signature")),
        forums=_several(given.get("forum")),
        containing=_several(given.get("containing")),
        doubted=given.get("doubted"),
        families=tuple(family.name for family in families),
        own_families=own,
        fields=tuple(
            (name, value if isinstance(value, str) else json.dumps(value))
            for name, values in (given.get("field") or {}).items()
            for value in (values if isinstance(values, list | tuple) else [values])
        ),
        tags=_several(given.get("tag")),
        sources=_several(given.get("source")),
        include_rejected=given.get("include_rejected", False),
    )


def _several(given: Several | None) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given or ())


def _among(choices: Sequence[str], name: str, given: Several | None) -> tuple[str, ...]:
    if wrong := set(_several(given)) - set(choices):
        raise UsageError(f"There is no {name} {min(wrong)!r}. Choose from: {', '.join(choices)}.")
    return _several(given)


def _require_positive(**amounts: float | None) -> None:
    for name, amount in amounts.items():
        if amount is not None and not amount > 0:
            raise UsageError(f"{name} must be above 0.")
