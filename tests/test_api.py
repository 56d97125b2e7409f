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
        return summarizer.summarize(ROOT / "examples" / "topics.json", model="none")

    assert asyncio.run(notebook()).summarized == len(list(summarizer.entries())) == 8
    assert summarizer.search("device-side assert triggered")[0].topic_id == 101


def test_errors_share_one_base():
    with pytest.raises(summarizer.SummarizeError, match="missing"):
        summarizer.summarize("missing", model="none")


@pytest.fixture
def filled():
    summarizer.summarize(ROOT / "examples" / "topics.json", model="none")


@pytest.mark.usefixtures("filled")
def test_the_filters_have_the_names_of_their_options():
    confirmed = list(summarizer.entries(status="confirmed"))
    assert 0 < len(confirmed) < len(list(summarizer.entries(status=["confirmed", "unresolved"])))
    assert summarizer.entry(confirmed[0].id) == confirmed[0]
    assert summarizer.search(confirmed[0].title, status="confirmed")[0] == confirmed[0]
    assert confirmed[0] not in summarizer.search(confirmed[0].title, status="unresolved")
    assert summarizer.articles(forum="elsewhere.example", family="cuda") == []


@pytest.mark.usefixtures("filled")
@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        ("search", {"status": "solved"}, "Choose from"),
        ("search", {"min_confidence": 90}, "between 0 and 1"),
        ("search", {"field": {"gpus": 2}}, "no field"),
        ("search", {"limit": 0}, "above 0"),
        ("summarize", {"rpm": 0}, "above 0"),
        ("entry", {}, "no published entry"),
    ],
)
def test_a_wrong_option_is_named(function, options, message):
    with pytest.raises(summarizer.SummarizeError, match=message):
        getattr(summarizer, function)("text", **options)


@pytest.mark.usefixtures("filled")
def test_a_mistyped_filter_is_not_ignored():
    with pytest.raises(TypeError, match="statuses"):
        summarizer.articles(statuses="confirmed")


def test_a_dry_run_forecasts_and_stores_nothing(tmp_path):
    forecast = summarizer.summarize(ROOT / "examples" / "topics.json", model="none", dry_run=True)
    assert (type(forecast), forecast.to_summarize) == (summarizer.Forecast, 8)
    assert not (tmp_path / "kb").exists()
