import mimetypes

import pytest

from summarizer.errors import StorageError
from summarizer.kb import Filters
from summarizer.kb.reviews import Reviews
from summarizer.review import list_pages
from tests.kb.samples import seen, solved_thread, store_solved, with_reply
from tests.review.pages import decide, listed, soup, submit, topic_of

NO_FIX = {"status": "unresolved", "fix": None, "fix_posts": (), "confidence": None, "errors": ()}
TYPED = {"action": "edit", "status": "suggested", "fix": "My own\r\nwords", "fix_posts": "#4, 2"}


@pytest.fixture
def ids(kb):
    """By topic id; the least certain fix is topic 3's."""
    fields = {1: {"confidence": 0.95}, 2: NO_FIX, 3: {"confidence": 0.2}, 4: {"confidence": 0.6}}
    return {topic: store_solved(kb, topic, **more) for topic, more in fields.items()}


@pytest.mark.parametrize(
    ("query", "topics"),
    [
        ("", [3, 4, 1, 2]),
        ("order=certain", [1, 4, 3, 2]),
        ("order=topic", [1, 2, 3, 4]),
        ("status=unresolved", [2]),
        ("min=0.5&max=0.9", [4]),
        ("signature=device-side", [3, 4, 1]),
        ("q=decrement+targets", [1, 4, 3]),
        ("q=zebra", []),
        ("state=approved", []),
    ],
)
def test_list_and_next_follow_the_same_filters_and_order(client, ids, query, topics):
    assert listed(client, query) == topics
    after, walked = "", []
    for _ in topics:
        walked.append(topic_of(client.get(f"/next?{query}&after={after}").location))
        after = ids[walked[-1]]
    assert walked == topics


def test_list_has_pages(client, ids, monkeypatch):
    monkeypatch.setattr(list_pages, "PAGE_SIZE", 3)
    assert listed(client, "page=2") == listed(client, f"page={10**30}") == [2]


def test_decision_moves_on_even_when_it_moves_the_entry(client, kb, ids):
    assert topic_of(decide(client, ids[4], **TYPED).location) == 1
    assert (kb.entry(ids[4]).fix, kb.entry(ids[4]).fix_posts) == ("My own\nwords", (4, 2))
    assert "1 of 4 reviewed" in soup(client.get("/")).select_one(".progress").text


def test_skipped_entries_come_round_again_and_then_the_queue_ends(client, ids):
    assert topic_of(decide(client, ids[2], action="approve").location) == 3
    last = decide(client, ids[4], "min=0.5&max=0.9", action="approve")
    assert "last one" in client.get(last.location).text


def test_entry_shows_evidence_code_and_warnings(client, kb):
    page = soup(client.get(f"/entry/{store_solved(kb, warnings=('Post 9 was cut.',))}"))
    marked = "".join(mark.text for mark in page.select("#post-2 mark.fix"))
    assert marked == "Subtract **one** with labels -= 1 first."
    assert "device-side assert" in page.select_one("#post-1 pre mark.error").text
    assert page.select_one(".entry .warning").text == "Post 9 was cut."


def test_stale_review_shows_the_difference_and_the_newer_text(client, kb, ids):
    kb.reviews.approve(*seen(kb, ids[1]))
    assert 1 not in listed(client)
    store_solved(kb, thread=with_reply(solved_thread(), "It broke again."), fix="Buy a giraffe.")
    page = soup(client.get(f"/entry/{ids[1]}"))
    assert page.select_one(".changes ins").text == "It broke again."
    assert "Decrement" in page.select_one(".fix-text").text
    assert "giraffe" in page.select_one(".newer").text
    assert 1 in listed(client)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("changes", "status", "message"),
    [
        ({"fix_posts": "99"}, 422, "no post 99"),
        ({"fix_posts": "two"}, 422, "Give post numbers"),
        ({"fix_posts": "9" * 5000}, 422, "Give post numbers"),
        ({"status": "great"}, 422, "Choose a status"),
        ({"status": "unresolved"}, 422, "has no fix"),
        ({"revision": 0}, 409, "nothing was saved"),
    ],
    ids=["absent post", "words", "huge number", "status", "needless fix", "outdated"],
)
@pytest.mark.parametrize("query", ["", "blind=1"])
def test_refused_edit_keeps_what_was_typed(client, kb, ids, query, changes, status, message):
    page = soup(client.get(f"/entry/{ids[1]}?{query}"))
    response = submit(client, page, "#edit", **TYPED | changes)
    assert (response.status_code, message in response.text) == (status, True)
    assert soup(response).select_one("[name=fix]").text.strip() == "My own\nwords"
    assert (kb.reviews.history(ids[1]), kb.labels.by_entry()) == ([], {})


def test_full_disk_keeps_the_note_on_the_page(client, ids, monkeypatch):
    def fail(*arguments):
        raise StorageError("The disk is full.")

    monkeypatch.setattr(Reviews, "reject", fail)
    page = soup(decide(client, ids[1], action="reject", note="Wrong post"))
    assert "disk is full" in page.select_one("[role=alert]").text
    assert page.select_one("#reject [name=note]")["value"] == "Wrong post"


def bulk_form(client, query):
    inputs = soup(client.get(f"/bulk?{query}")).select("#bulk input")
    return {field["name"]: field["value"] for field in inputs}


def test_bulk_approves_only_what_it_asked_about_and_is_undone_whole(client, kb, ids):
    form = bulk_form(client, "from=0.6")
    assert listed(client, "state=approved") == []
    store_solved(kb, 5, confidence=0.99)
    after = client.post("/bulk", data=form, follow_redirects=True)
    assert listed(client, "state=approved") == [4, 1]
    client.post("/undo", data={"step": soup(after).select_one("#undo input")["value"]})
    assert listed(client, "state=approved") == []


def test_bulk_asks_again_when_an_entry_has_changed(client, kb, ids):
    form = bulk_form(client, "from=0.6")
    store_solved(kb, 1, fix="Other words.", confidence=0.95)
    assert client.post("/bulk", data=form).status_code == 409
    assert kb.count(Filters(states=("approved",))) == 0


def test_bulk_and_the_list_go_by_the_confidence_that_they_show(client, kb):
    for topic, confidence in enumerate([0.8949, 0.895, 0.9049, 0.905], 1):
        store_solved(kb, topic, confidence=confidence)
    shown = [mark.text.strip() for mark in soup(client.get("/")).select(".confidence")]
    assert (shown, listed(client, "min=0.9&max=0.9")) == (["0.89", "0.90", "0.90", "0.91"], [2, 3])
    client.post("/bulk", data=bulk_form(client, "from=0.9"))
    assert listed(client, "state=approved") == [2, 3, 4]


def test_a_threshold_of_90_is_explained_beside_its_box(client, kb, ids):
    response = submit(client, soup(client.get("/bulk?from=0")), "#bulk", **{"from": "90"})
    page = soup(response)
    assert (response.status_code, page.select_one("#from")["value"]) == (400, "90")
    assert "such as 0.9" in page.select_one("[role=alert]").text
    assert listed(client, "state=approved") == []


def test_a_refused_undo_leads_back_to_its_page_with_the_reason(client, ids):
    origin = {"Referer": f"http://localhost/entry/{ids[1]}?min=0.5"}
    response = client.post("/undo", data={"step": 9}, headers=origin, follow_redirects=True)
    assert (topic_of(response.request.path), response.request.args["min"]) == (1, "0.5")
    assert "already been undone" in soup(response).select_one(".toast").text


def test_every_way_back_to_the_list_keeps_its_filters_and_page(client, ids, monkeypatch):
    monkeypatch.setattr(list_pages, "PAGE_SIZE", 2)
    entry = soup(client.get("/?min=0.1&page=2")).select_one(".rows a")["href"]
    for path in entry, "/done?min=0.1&page=2", "/entry/none?min=0.1&page=2":
        links = soup(client.get(path)).select(".brand, [data-key=l], .empty a.button")
        assert {link["href"] for link in links} == {"/?min=0.1&page=2"}


@pytest.mark.parametrize(
    ("name", "kind"), [("keys.js", "text/javascript"), ("base.css", "text/css")]
)
def test_static_files_keep_their_type_whatever_the_system_says(client, monkeypatch, name, kind):
    monkeypatch.setattr(mimetypes, "guess_type", lambda *_, **__: ("text/plain", None))
    with client.get(f"/static/{name}") as response:
        assert response.mimetype == kind


@pytest.mark.parametrize(
    ("path", "status", "message"),
    [
        ("/entry/none", 404, "no entry none"),
        ("/nowhere", 404, "not found"),
        ("/?min=nan", 400, "from 0 to 1"),
        ("/?state=odd", 400, "one of"),
        ("/bulk?from=2", 400, "from 0 to 1"),
        ("/", 200, "No entries yet"),
    ],
)
def test_odd_address_gets_an_explanation(client, path, status, message):
    response = client.get(path)
    assert (response.status_code, message in response.text) == (status, True)


@pytest.mark.parametrize("host", ["other.example", "localhost.other.example:8765", ""])
def test_foreign_host_is_refused(client, ids, host):
    assert client.get("/", environ_overrides={"HTTP_HOST": host}).status_code == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://localhost:9999"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Referer": "http://localhost.other.example/"},
    ],
)
def test_cross_site_post_is_refused(client, kb, ids, headers):
    form = {"action": "approve", "revision": 1}
    assert client.post(f"/entry/{ids[1]}", data=form, headers=headers).status_code == 403
    assert kb.reviews.history(ids[1]) == []
