"""Filters, counts, orders and the track record."""

import pytest

from summarizer.entry import Doubt
from summarizer.facts.families import load_families
from summarizer.kb.edits import Edit
from summarizer.review.app import create_app
from summarizer.sources import Moment
from tests.kb.samples import label_as, seen, solved_thread, store_solved, with_reply
from tests.review.pages import decide, listed, soup, submit

DOUBT = Doubt(field="fix", kind="reversed", text="“every target” may say the opposite.")
PASTED = "[rank3]: RuntimeError: CUDA error: device-side assert triggered at /a/b.cu:12"


@pytest.fixture
def ids(kb):
    return {
        1: store_solved(kb, 1, confidence=0.3, errors=()),
        2: store_solved(kb, 2, confidence=0.6),
        3: store_solved(kb, 3, confidence=0.95, doubts=(DOUBT,)),
        4: store_solved(kb, 4, confidence=0.97),
    }


@pytest.mark.parametrize(
    ("query", "topics"),
    [
        ("order=doubted", [3, 1, 2, 4]),
        ("doubted=yes", [3]),
        ("doubted=no", [1, 2, 4]),
        ("family=device-side-assert", [2, 3, 4]),
        (f"signature={PASTED}", [2, 3, 4]),
    ],
)
def test_filter_or_order(client, ids, query, topics):
    assert listed(client, query) == topics


def test_tab_counts_obey_the_filters_and_every_page_names_them(client, kb, ids):
    kb.reviews.approve(*seen(kb, ids[1]))
    kb.reviews.approve(*seen(kb, ids[2]))
    tabs = soup(client.get("/?signature=device-side")).select(".tabs a")
    assert [tab.text for tab in tabs][:2] == ["To review 2", "Approved 1"]
    for path in ("/", "/bulk", f"/entry/{ids[3]}"):
        assert (
            "device-side"
            in soup(client.get(f"{path}?signature=device-side")).select_one(".chip").text
        )


def test_stale_entries_come_first(client, kb, ids):
    kb.reviews.edit(*seen(kb, ids[4]), Edit(status="unresolved"))
    store_solved(kb, thread=with_reply(solved_thread(4), "Again."))
    assert listed(client) == [4, 1, 2, 3]


@pytest.mark.slow
@pytest.mark.parametrize("query", ["q=decrement", "q=decrement&state=todo", "state=all"])
def test_every_queue_ends_once_its_entries_are_decided(client, ids, query):
    response = client.get(f"/next?{query}&after={ids[2]}", follow_redirects=True)
    for _ in ids:
        response = submit(client, soup(response), "form.when-reading")
    assert "last one" in response.text
    response = client.get("/next?state=approved", follow_redirects=True)
    for _ in ids:
        response = submit(client, soup(response), "form.when-reading")
    assert "last one" in response.text


def test_a_bookmark_repeats_no_message_and_offers_no_undo(client, ids):
    address = decide(client, ids[1], action="approve").location
    first, again = soup(client.get(address)), soup(client.get(address))
    assert "Approved" in first.select_one(".toast").text
    assert (again.select(".toast"), again.select_one("#undo input")["value"]) == ([], "")


def test_bulk_leaves_doubted_entries_out_unless_asked(client, kb, ids):
    submit(client, soup(client.get("/bulk")), "#bulk")
    assert listed(client, "state=approved") == [4]
    page = soup(client.get("/bulk"))
    assert submit(client, page, "#bulk", with_doubted="1").status_code == 409
    submit(client, soup(submit(client, page, "#bulk", with_doubted="1", count="1")), "#bulk")
    assert listed(client, "state=approved&doubted=yes") == [3]


def test_track_record_counts_undoubted_entries_that_were_read(client, kb, ids):
    kb.reviews.edit(*seen(kb, ids[1]), Edit(status="unresolved"))
    kb.reviews.approve(*seen(kb, ids[1]))
    for topic in 2, 3, 3, 4:
        kb.reviews.approve(*seen(kb, ids[topic]))
    kb.reviews.approve_in_bulk([seen(kb, store_solved(kb, 5))])
    label_as(None, store_solved(kb, 6), status="unresolved")
    record = soup(client.get("/bulk?from=0.5")).select_one("#record").text
    assert "2 of 3 proved right: 67% (95% interval 21% to 94%)" in record
    assert "0.5 or more, 2 of 2 proved right: 100% (95% interval 34% to 100%)" in record


def test_withdrawn_topic_is_out_of_every_page(client, kb, ids):
    kb.withdraw(solved_thread(2).identity, Moment())
    assert listed(client, "state=all") == [1, 3, 4]
    assert "0 of 3 reviewed" in soup(client.get("/")).text
    assert client.get(f"/entry/{ids[2]}").status_code == 410
    assert decide(client, ids[2], action="approve").status_code == 410


def test_a_users_own_families_filter_the_list_and_name_an_entrys_errors(kb, tmp_path):
    entry = kb.entry(store_solved(kb))
    (tmp_path / "f.yaml").write_text("version: 1\nfamilies: [{name: mine, patterns: ['\\w']}]")
    client = create_app(tmp_path / "kb", None, load_families(tmp_path / "f.yaml")).test_client()
    assert entry.title in client.get("/?family=mine").text
    assert "family=mine" in client.get(f"/entry/{entry.id}").text
