"""The functions that `import summarizer` offers."""

import time
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from summarizer.entry import Entry
from summarizer.errors import UsageError
from summarizer.facts.families import match_pattern
from summarizer.kb import Filters, KnowledgeBase
from summarizer.llm.extra_body import parse_extra_body
from summarizer.run.build import build
from summarizer.run.plan import make_plan
from summarizer.run.report import RunReport
from summarizer.run.selection import Selection, open_dump
from summarizer.run.settings import Settings

Place = str | PathLike[str]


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
    match: str | Sequence[str] | None = None,
    limit: int | None = None,
    concurrency: int | None = None,
    max_cost: float | None = None,
    price: tuple[float, float] | Mapping[str, tuple[float, float]] | None = None,
    force: bool = False,
    tags: str | Sequence[str] = (),
    check: str | None = None,
    check_all: bool = False,
    no_check: bool = False,
) -> RunReport:
    """Does what `summarize run` does, with its messages going to the "summarizer" logger.

    Failed threads and an early stop are in the report; anything else raises `SummarizeError`.
    """
    if not paths:
        raise UsageError("Give at least one dump file or folder.")
    if concurrency is not None and concurrency < 1:
        raise UsageError("concurrency must be 1 or more.")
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
    )
    selection = Selection(
        paths=[Path(path) for path in paths],
        kb=Path(kb),
        forum=forum,
        match=[match_pattern(text) for text in _as_list(match)],
        tags=_as_list(tags),
        limit=limit,
        force=force,
    )
    plan = make_plan(settings, download=False)
    with open_dump(selection, settings.cache) as dump:
        return build(dump, selection, plan, started)


def _as_list(given: str | Sequence[str] | None) -> list[str]:
    """An option that a command takes several times is one value or several here."""
    return [given] if isinstance(given, str) else list(given or ())


def entries(kb: Place = "kb", *, include_rejected: bool = False) -> Iterator[Entry]:
    """By topic id, with reviews and edits applied."""
    with KnowledgeBase.open(Path(kb)) as base:
        yield from base.entries(Filters(include_rejected=include_rejected))


def search(query: str, *, kb: Place = "kb", limit: int = 10) -> list[Entry]:
    """Best first. The query may be a pasted error or traceback."""
    with KnowledgeBase.open(Path(kb)) as base:
        return base.search(query, limit=limit)
