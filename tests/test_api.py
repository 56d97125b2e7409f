import asyncio
import inspect

import pytest

import summarizer
from tests.conftest import ROOT


def test_the_public_surface_is_pinned():
    assert summarizer.__all__ == [
        *("Answer", "Article", "Entry", "Forecast", "RunReport", "SummarizeError"),
        *("answer", "articles", "entries", "entry", "search", "summarize"),
    ]
    assert list(inspect.signature(summarizer.summarize).parameters) == [
        *("paths", "kb", "cache", "model", "base_url", "extra_body", "prompt", "calibration"),
        *("forum", "match", "families", "limit", "concurrency", "max_cost", "price", "force"),
        *("tags", "check", "check_all", "no_check", "include_private", "budget", "context"),
        *("timeout", "rpm", "tpm", "scheduler", "refresh", "offline", "dry_run"),
    ]


def test_it_does_what_the_command_does_even_inside_an_event_loop():
    async def notebook():
        return summarizer.summarize(ROOT / "examples", model="none")

    assert asyncio.run(notebook()).summarized == len(list(summarizer.entries())) == 8
    assert summarizer.search("device-side assert triggered")[0].topic_id == 101


def test_errors_share_one_base():
    with pytest.raises(summarizer.SummarizeError, match="missing"):
        summarizer.summarize("missing", model="none")
