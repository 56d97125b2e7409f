import json
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from summarizer.publish.likeness import alike

MEMORY = "RuntimeError: CUDA out of memory. Tried to allocate {} MiB"


@pytest.fixture
def entries(kb, add):
    stored = [
        add(1, MEMORY.format(1), fix="Free the cache.", fixed_at="2025-01-01T01:00:00Z"),
        add(2, MEMORY.format(2), fix="Lower the batch size.", fixed_at="2025-01-01T05:00:00Z"),
        add(
            3,
            MEMORY.format(3) + "\nCUDA error: out of memory",
            fix="Try a lower batch size.",
            status="suggested",
            root_cause="The batch is too large.",
            fixed_at="2025-03-01T00:00:00Z",
        ),
        add(4, MEMORY.format(4), forum=None),
        add(5, fix="Plug it in.", later=[("cy", "OSError: no space left")]),
        add(6),
        add(7, MEMORY.format(7), fix="Pray."),
    ]
    kb.reviews.reject(stored[-1].id, kb.reviews.case(stored[-1].id).revision)
    return [entry.id for entry in stored]


def test_a_signature_has_its_share_time_and_usual_fixes(entries, run):
    report = json.loads(run("report", "--json"))
    row = report["signatures"][0]
    assert (report["threads"], report["threads_with_errors"]) == (6, 5)
    assert (row["signature"], row["family"]) == ("CUDA out of memory", "out-of-memory")
    assert (row["threads"], row["resolved_share"], row["median_hours_to_fix"]) == (4, 0.5, 3)
    assert row["entries"] == entries[:4]
    assert row["fixes"][0] == {"text": "Lower the batch size.", "entries": entries[1:3]}
    assert row["causes"] == [{"text": "The batch is too large.", "entries": [entries[2]]}]
    assert report["entries"][entries[0]]["url"] == "https://forum.example/t/1"


def test_a_thread_counts_once_in_its_family(entries, run):
    (family,) = json.loads(run("report", "--json"))["families"]
    assert (family["name"], family["threads"], family["signatures"]) == ("out-of-memory", 4, 2)


def test_a_fix_is_not_credited_to_an_error_met_after_it(entries, run):
    row = json.loads(run("report", "--json"))["signatures"][-1]
    assert (row["signature"], row["fixes"]) == ("OSError: no space left", [])


def test_own_families_replace_the_shipped_ones(entries, run):
    Path("f.yaml").write_text("version: 1\nfamilies: [{name: disk, patterns: [no space]}]")
    report = json.loads(run("report", "--json", "--families", "f.yaml", "--family", "disk"))
    assert [family["name"] for family in report["families"]] == ["disk"]
    assert [row["entries"] for row in report["signatures"]] == [[entries[4]]]


def test_opposite_advice_is_not_grouped():
    assert alike(["Pin the memory.", "Do not pin the memory.", "Just pin memory."]) == [[0, 2], [1]]


def test_the_table_shows_text_as_it_is_and_says_what_resolved_means(add, run):
    add(1, "KeyError: [bold] \x1b[2Jgone", fix="Use [red]this.")
    table = run("report")
    assert "[bold]" in table and "[red]this" in table and "100%" in table
    assert "\x1b" not in table
    assert "Resolved means confirmed" in table


def test_the_page_is_self_contained_and_every_link_leads_somewhere(entries, add, run):
    live = "<img src=x> ![a](https://a.example/a.png) [b](javascript:x) [c](/c)"
    add(8, f"KeyError: {live}", title=live, fix=live)
    run("report", "--html", "r.html")
    page = BeautifulSoup(Path("r.html").read_text(), "html.parser")
    assert not page.select("script, img, link, [src]")
    assert live in page.text
    links = {link["href"] for link in page.select("a[href]:not(.close)")}
    assert {f"#entry-{entries[3]}", "https://forum.example/t/2"} <= links
    assert all(link.startswith("https://") or page.find(id=link[1:]) for link in links)
    assert [rect["width"] for rect in page.select("#signature-1 rect")] == ["2", "1", "1"]


def test_an_empty_knowledge_base_has_an_empty_report(kb, run):
    assert run("report").startswith("0 of 0 threads")
    assert json.loads(run("report", "--json", "--html", "r.html"))["signatures"] == []
