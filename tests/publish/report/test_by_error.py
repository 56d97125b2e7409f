import json
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from summarizer.articles import load_articles
from summarizer.entry import Doubt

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
    kb.reviews.reject(stored[-1].id, kb.reviews.item(stored[-1].id).revision)
    return [entry.id for entry in stored]


def test_a_signature_has_its_share_time_and_usual_fixes(entries, run):
    report = json.loads(run("report", "--json"))
    row = report["signatures"][0]
    assert (report["threads"], report["threads_with_errors"]) == (6, 5)
    assert (row["signature"], row["family"]) == ("CUDA out of memory", "out-of-memory")
    assert (row["threads"], row["resolved_share"], row["median_hours_to_fix"]) == (4, 0.5, 3)
    assert row["entries"] == entries[:4]
    (fix, _), (cause,) = row["fixes"], row["causes"]
    assert (fix["text"], fix["entries"]) == ("Lower the batch size.", entries[1:3])
    assert (cause["text"], cause["entries"]) == ("The batch is too large.", [entries[2]])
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
    assert not page.select("img, link, [src]") and len(page.select("script")) == 1
    assert live in page.text
    links = {link["href"] for link in page.select("a[href]")}
    assert {f"#entry-{entries[3]}", "https://forum.example/t/2"} <= links
    assert all(link.startswith("https://") or page.find(id=link[1:]) for link in links)
    assert [rect["width"] for rect in page.select("#signature-1 rect")] == ["2", "1", "1"]


def test_the_page_shows_a_fix_with_every_character_that_it_has(add, run):
    fix = r"Delete __init__.py from C:\Users\me\.config and use a*b*c."
    add(8, "KeyError: 'x'", fix=fix)
    assert fix in page_of(run).text


def test_an_empty_knowledge_base_has_an_empty_report(kb, run):
    assert run("report").startswith("0 of 0 threads")
    assert json.loads(run("report", "--json", "--html", "r.html"))["signatures"] == []


def page_of(run, *options):
    return BeautifulSoup(run("report", "--html", "-", *options), "html.parser")


def both_forms(run, *options):
    return [
        " ".join(text.split())
        for text in (run("report", *options), page_of(run, *options).main.text)
    ]


def test_a_family_filter_keeps_the_count_of_all_errors(entries, run):
    for text in both_forms(run, "--family", "out-of-memory"):
        assert "Filters: --family out-of-memory" in text
        assert "5 of 6 threads hold an error of any kind, and 4 an error in out-of-memory" in text
        assert "Of those 4, 2 are resolved (50%, 15-85%)" in text


def test_every_family_is_stated_as_all(entries, run):
    assert json.loads(run("report", "--json", "--family", "all"))["filters"] == ["--family all"]
    assert json.loads(run("report", "--json", "--family", "cuda"))["filters"] == ["--family cuda"]


def test_a_status_filter_is_stated_and_gives_no_resolved_share(entries, run):
    for text in both_forms(run, "--status", "confirmed"):
        assert "Filters: --status confirmed 3 of the knowledge base's 7 threads pass" in text
        assert "are resolved" not in text and "3 (100%)" not in text


def test_the_least_solved_error_is_ranked_by_its_interval(add, run):
    add(1, "RuntimeError: NCCL error: unhandled system error")
    for number in range(2, 14):
        add(number, MEMORY.format(number), fix="Free it." if number == 2 else None)
    for number in range(14, 30):
        add(number, "RuntimeError: CUDA error: device-side assert triggered", fix="Mend labels.")
    for text in both_forms(run):
        assert "Least solved family, ranked by interval: Out of memory, with 1 of 12" in text
    page = page_of(run)
    assert "Out of memory" in page.select_one(page.select_one(".finding a")["href"]).summary.text
    ranked = json.loads(run("report", "--json", "--sort", "least_solved"))["families"]
    assert [row["name"] for row in ranked] == ["out-of-memory", "nccl", "device-side-assert"]


def test_missing_dates_are_said_in_place_of_a_column(add, run):
    add(1, MEMORY.format(1), fix="Free it.", created_at=None)
    for text in both_forms(run):
        assert "The dumps give no dates" in text and "undated" not in text


def test_only_the_text_of_several_threads_is_called_usual(entries, run):
    table, page = both_forms(run)
    assert "Usual fix: Lower the batch size." in table and "One thread's cause: The" in table
    assert "Usual fix, in 2 of these threads Lower the batch size." in page
    assert "From one thread Free the cache." in page and "Usual cause" not in page


def test_a_card_has_the_whole_fix_and_its_credit_and_no_guess(add, run):
    doubt = Doubt(field="fix", kind="sense", text="“Reboot” may be refuted.")
    fix = "This is a long story. " * 30 + "Reboot."
    add(1, MEMORY.format(1), fix=fix, doubts=(doubt,), license="CC BY-SA 4.0", fix_author="bob")
    card = page_of(run).dialog.text
    assert fix in card and "answer by bob · CC BY-SA 4.0" in card and "not read by a person" in card
    for text in both_forms(run):
        assert "under CC BY-SA 4.0" in text
        assert not any(guess in text.lower() for guess in ("doubt", "refuted", "confidence"))


def test_it_counts_all_errors_or_main_ones_and_says_which(entries, add, run):
    add(8, "It is slow.", later=[("cy", MEMORY.format(8))])
    row = json.loads(run("report", "--json"))["signatures"][0]
    assert (row["threads"], row["as_main_error"]) == (5, 4)
    assert all("under all errors pasted" in text for text in both_forms(run))
    rows = json.loads(run("report", "--json", "--errors", "main"))["signatures"]
    assert [(row["signature"], row["threads"]) for row in rows] == [("CUDA out of memory", 4)]
    assert all("main error alone" in text for text in both_forms(run, "--errors", "main"))


def test_usual_fixes_are_the_stored_remedies(entries, kb, run):
    (article,) = load_articles(kb)
    fixes = json.loads(run("report", "--json"))["signatures"][0]["fixes"]
    assert {(fix["remedy"], fix["text"]) for fix in fixes} == {
        (remedy.id, remedy.text) for remedy in article.remedies
    }


def test_a_family_lists_its_signatures_whatever_the_limit(entries, run):
    listed = page_of(run, "--limit", "1").select("#family-1 ul:not(.entries) code")
    assert [item.text for item in listed] == ["CUDA out of memory", "CUDA error: out of memory"]


@pytest.mark.parametrize(("most", "listed", "heading"), [(12, 12, "(12)"), (11, 8, "(8 of 12;")])
def test_a_row_lists_every_entry_or_says_how_many(add, run, monkeypatch, most, listed, heading):
    monkeypatch.setattr("summarizer.publish.report.html_page.MOST_ENTRIES", most)
    for number in range(1, 13):
        add(number, MEMORY.format(number))
    row = page_of(run).find(id="signature-1")
    assert len(row.select(".entries li")) == listed and f"Entries {heading}" in row.text


def test_a_family_of_ones_own_may_tell_lines_apart_by_a_number(add, run):
    add(1, "OSError: request failed with status 404")
    add(2, "OSError: request failed with status 500")
    Path("f.yaml").write_text("version: 1\nfamilies: [{name: gone, patterns: ['404']}]")
    (family,) = json.loads(run("report", "--json", "--families", "f.yaml"))["families"]
    assert family["threads"] == 1
