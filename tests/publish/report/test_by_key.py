import csv
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup
from scipy.stats import binomtest

from summarizer.declared_fields import DeclaredField
from summarizer.entry import Component, Provenance
from summarizer.errors import UsageError
from summarizer.score.wilson import interval

MEMORY = "RuntimeError: CUDA out of memory."
ASSERT = "RuntimeError: CUDA error: device-side assert triggered"
MODEL = Provenance(model="large", prompt="full", source="dump.json", pipeline_version=1)
NO_MODEL = MODEL.but(model="none", prompt=None)


@pytest.fixture
def threads(kb, add):
    kinds = {"user_code": "", "data": ""}
    kb.declare_fields(
        "full",
        [
            DeclaredField(name="cause_kind", type="values", values=kinds),
            DeclaredField(name="steps", type="list"),
            DeclaredField(name="urgent", type="boolean"),
        ],
    )

    def store(number, question, date, torch, kind, more, **columns):
        environment = (Component(name="torch", version=torch),) if torch else ()
        fields = {"cause_kind": kind} | more
        common = {"provenance": MODEL, "source": "discourse", "environment": environment}
        add(number, question, created_at=date, fields=fields, **common, **columns)

    store(1, MEMORY, "2024-12-31T23:00:00-05:00", "1.10.2", "user_code", {"urgent": False},
          fix="Detach it.", tags=("amp", "=gpu"), fix_author_role="staff")  # fmt: skip
    store(2, MEMORY, "2025-02-01T00:00:00Z", "1.9.0+cu111", "user_code", {"steps": ("`smi`",)},
          tags=("amp",), category="vision")  # fmt: skip
    store(3, f"{MEMORY}\n{ASSERT}", "2023-05-01T00:00:00Z", "1.10.0", "data", {"steps": ("SMI",)},
          fix="Mend the labels.", fix_author_role="asker")  # fmt: skip
    store(4, "It is slow.", None, None, None, {})


def groups(run, *options):
    return json.loads(run("report", "--json", *options))["groups"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("year", [("2023", 1), ("2025", 2), (None, 1)]),
        ("month", [("2023-05", 1), ("2025-01", 1), ("2025-02", 1), (None, 1)]),
        ("family", [("out-of-memory", 3), ("device-side-assert", 1), (None, 1)]),
        ("category", [("vision", 1), (None, 3)]),
        ("tag", [("amp", 2), ("=gpu", 1), (None, 2)]),
        ("PyTorch", [("1.9", 1), ("1.10", 2), (None, 1)]),
        ("cuda_version", [("11.1", 1), (None, 3)]),
        ("fix_author_role", [("asker", 1), ("staff", 1), (None, 2)]),
        ("cause_kind", [("user_code", 2), ("data", 1), (None, 1)]),
        ("steps", [("`smi`", 2), (None, 2)]),
        ("urgent", [(False, 1), (None, 3)]),
    ],
)
def test_each_key_groups_the_threads_in_every_form(threads, run, key, expected):
    assert [(group["key"], group["threads"]) for group in groups(run, "--by", key)] == expected
    assert len(run("report", "--by", key, "--csv").splitlines()) == 1 + len(expected)
    page = BeautifulSoup(run("report", "--by", key, "--html", "-"), "html.parser")
    assert len(page.select("tbody tr")) == len(expected)
    assert "Threads of 4" in run("report", "--by", key)


@pytest.mark.parametrize(("count", "total"), [(0, 1), (1, 12), (7, 7), (4000, 100_000)])
def test_the_interval_is_wilsons(count, total):
    expected = binomtest(count, total).proportion_ci(method="wilson")
    assert interval(count, total) == pytest.approx(expected, abs=1e-4)


def test_a_cross_table_gives_shares_of_each_row(threads, run):
    options = ("--by", "family", "--by", "cause_kind")
    first = groups(run, *options)[0]
    assert first["key"] == ["out-of-memory", "user_code"]
    assert (first["threads"], first["base"], first["share"]) == (2, 3, 0.6667)
    assert (first["resolved"], first["resolved_share"]) == (1, 0.5)
    assert first["interval"] == [0.0945, 0.9055]
    table = " ".join(run("report", *options).split())
    assert "Threads data user code" in table and "Out of memory 3 1 (33%) 2 (67%)" in table
    page = BeautifulSoup(run("report", *options, "--html", "-"), "html.parser")
    assert page.select_one("svg.wide rect title").text == "data: 1 (33%, 6-79%)"


def chart_of(run, *options):
    page = run("report", "--html", "-", *options)
    return ElementTree.fromstring(re.search(r"<svg xmlns.*?</svg>", page, re.DOTALL)[0])


def test_two_keys_make_a_grid_in_their_order_with_missing_values_set_aside(threads, run):
    texts = [text.strip() for text in chart_of(run, "--by", "family", "--by", "torch").itertext()]
    assert texts.index("1.9") < texts.index("1.10") < texts.index("Out of memory")
    assert "no family" not in texts and "not stated" not in texts
    caption = " ".join(filter(None, texts))
    assert "1 thread with no family, and 1 thread with no torch version" in caption


@pytest.mark.slow
@pytest.mark.parametrize("keys", ["tag", "tag,year", "family", "family,torch"])
def test_a_chart_states_its_filters_its_limit_and_that_groups_overlap(threads, run, keys):
    chart = chart_of(run, "--by", keys, "--limit", "1", "--source", "discourse")
    caption = " ".join(" ".join(chart.itertext()).split())
    for words in ("Filters: --source discourse", "--limit left out 2", "overlap"):
        assert words in caption


@pytest.mark.slow
@pytest.mark.parametrize("character", ["\uffff", "\ufffe", "\x00", "\x1b"])
@pytest.mark.parametrize("keys", ["category", "year,category"])
def test_a_character_that_xml_forbids_spoils_no_chart(add, run, character, keys):
    add(1, category=f"net{character}work")
    assert "network" in "".join(chart_of(run, "--by", keys).itertext())


def test_released_csv_columns_keep_their_places(threads, run):
    header = run("report", "--by", "year", "--csv").splitlines()[0].split(",")
    assert (header.index("resolved"), header.index("timed"), header.index("filters")) == (6, 17, 18)


def test_the_csv_has_counts_intervals_and_filters_and_runs_no_formula(threads, run):
    run("report", "--by", "tag", "--family", "out-of-memory", "--csv", "tags.csv")
    with Path("tags.csv").open(encoding="utf-8-sig", newline="") as file:
        amp, formula, untagged = csv.DictReader(file)
    names = ("threads", "base", "resolved", "interval_low", "filters")
    assert [amp[name] for name in names] == ["2", "3", "1", "0.0945", "family out-of-memory"]
    assert (formula["tag"], untagged["tag"]) == ("'=gpu", "")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (("--sort", "resolved_share"), ["2023", "2025", None]),
        (("--sort", "resolved_share", "--reverse"), [None, "2025", "2023"]),
        (("--sort", "threads", "--limit", "1"), ["2025"]),
    ],
)
def test_rows_sort_by_a_figure(threads, run, options, expected):
    assert [group["key"] for group in groups(run, "--by", "year", *options)] == expected


@pytest.mark.parametrize(
    ("provenance", "reason"), [(NO_MODEL, "no model wrote them"), (MODEL, "did not declare it")]
)
def test_the_report_says_why_a_declared_field_is_null(add, run, provenance, reason):
    add(1, MEMORY, provenance=provenance)
    (note,) = json.loads(run("report", "--by", "cause_kind", "--json"))["notes"]
    assert reason in note
    assert reason in " ".join(run("report", "--by", "cause_kind").split())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--by", "colour"), "Choose from: year, month, .*cause_kind"),
        (("--by", "torch", "--by", "pytorch"), "two different ones"),
        (("--by", "year,tag,family"), "one key, or two"),
        (("--csv", "kb/kb.sqlite3"), "part of a knowledge base"),
        (("--csv", "out.csv", "--tag", "none"), "No entry matches"),
    ],
)
def test_a_wrong_request_is_refused(threads, run, options, message):
    with pytest.raises(UsageError, match=message):
        run("report", *options)


@pytest.mark.parametrize("form", [(), ("--html", "-")])
def test_an_empty_knowledge_base_has_no_groups(kb, run, form):
    assert "no threads to group" in run("report", "--by", "year", "--by", "family", *form)
