"""A fetch keeps to the forum's rules, guards the API key, and explains a refusal."""

from pathlib import Path

import pytest

from summarizer.errors import RunStopped, UsageError
from summarizer.sources.fetch import client
from summarizer.sources.fetch.address import credentials, parse_address
from tests.fake_server import Response
from tests.sources.fetch.fake_forum import FakeForum, topic

KEY = "0123456789abcdef-made-up"


@pytest.fixture
def pauses(monkeypatch):
    """Every pause that the client takes, on a clock that moves only then."""
    taken = []
    monkeypatch.setattr(client.time, "sleep", taken.append)
    monkeypatch.setattr(client.time, "monotonic", lambda: sum(taken))
    return taken


@pytest.mark.parametrize(
    ("key", "robots", "rpm", "seconds"),
    [
        ("", "", (), 0.4),
        (KEY, "", (), 1.2),
        ("", "User-agent: *\nCrawl-delay: 5", (), 5),
        ("", "User-agent: *\nCrawl-delay: 5", ("--rpm", "30"), 2),
    ],
)
def test_the_pace_is_under_the_standard_limits(
    fetch, pauses, monkeypatch, key, robots, rpm, seconds
):
    monkeypatch.setenv("DISCOURSE_API_KEY", key)
    with FakeForum([topic(1)], robots=robots) as forum:
        fetch(forum, rpm=rpm)
    assert pauses[1:] == pytest.approx([seconds] * (len(forum.requests) - 1))
    assert all(r.headers["User-Agent"].startswith("discourse-summarize/") for r in forum.requests)


@pytest.mark.parametrize(
    "limited",
    [
        Response(b"Slow down, too many requests.", 429, {"Retry-After": "37"}),
        Response({"error_type": "rate_limit", "extras": {"wait_seconds": 37}}, 429),
        Response(b"Back soon.", 503, {"Retry-After": "37"}),
    ],
)
def test_a_pause_is_as_long_as_the_forum_asks(fetch, pauses, limited):
    replies = [limited]
    with FakeForum([topic(1)]) as forum:
        forum.intercept = lambda r: replies.pop() if replies and "/t/" in r.path else None
        assert fetch(forum)["downloaded"] == 1
    assert max(pauses) == 37


@pytest.mark.parametrize("wait", ["86400", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_very_long_pause_ends_the_fetch(fetch, wait):
    with FakeForum() as forum, pytest.raises(RunStopped, match="Fetch again later"):
        forum.intercept = lambda request: Response(b"", 429, {"Retry-After": wait})
        fetch(forum)
    assert len(forum.requests) == 1


@pytest.mark.parametrize("agent", ["*", "discourse-summarize"])
def test_robots_txt_is_read_at_the_root_of_the_host_and_obeyed(fetch, agent):
    robots = f"User-agent: {agent}\nDisallow: /forum/"
    with FakeForum([topic(1), topic(2)], folder="/forum", robots=robots) as forum:
        with pytest.raises(RunStopped, match=r"robots\.txt forbids.*allow_index_in_robots_txt"):
            fetch(forum)
        assert [request.path for request in forum.requests] == ["/robots.txt"]
        forum.robots += "t/1.json"
        assert fetch(forum)["disallowed"] == 1
        assert forum.topics_asked_for() == [2]


def test_the_key_goes_to_the_forum_alone_and_is_never_written(fetch, monkeypatch):
    monkeypatch.setenv("DISCOURSE_API_KEY", KEY)
    monkeypatch.setenv("DISCOURSE_API_USERNAME", "reader")
    with FakeForum([topic(1)]) as forum, FakeForum([topic(1)]) as other:
        away = Response(b"", 302, {"Location": f"{other.url}/t/1.json"})
        forum.intercept = lambda request: away if "/t/" in request.path else None
        assert fetch(forum)["downloaded"] == 1
    sent = {(r.headers["Api-Key"], r.headers["Api-Username"]) for r in forum.requests[1:]}
    assert sent == {(KEY, "reader")}
    assert other.topics_asked_for() == [1]
    assert KEY not in str(other.requests)
    assert not any(KEY.encode() in f.read_bytes() for f in Path().rglob("*") if f.is_file())


@pytest.mark.parametrize(
    ("url", "key"), [("http://forum.example", KEY), ("https://forum.example", f"{KEY}\nmore")]
)
def test_a_key_that_cannot_be_sent_safely_is_refused_without_being_shown(url, key):
    with pytest.raises(UsageError) as refusal:
        credentials(parse_address(url), {"DISCOURSE_API_KEY": key})
    assert KEY not in str(refusal.value)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Response({"error_type": "not_logged_in"}, 403), "requires a login"),
        (Response(b"", 302, {"Location": "/login"}), "requires a login"),
        (Response(b"<html>Welcome to our shop</html>"), "not a Discourse forum"),
        (Response({"status": "ok"}), "not a Discourse forum"),
        (Response(b"Not found", 404), "not a Discourse forum"),
    ],
)
def test_a_login_wall_or_another_kind_of_site_is_named_and_leaves_no_folder(fetch, reply, message):
    with FakeForum() as forum, pytest.raises(UsageError, match=message):
        forum.intercept = lambda request: reply if request.path == "/latest.json" else None
        fetch(forum)
    assert not Path("dump").exists()


@pytest.mark.parametrize(
    ("url", "forum", "category"),
    [
        ("Forum.Example", "forum.example", None),
        ("https://forum.example:443/latest?page=2", "forum.example", None),
        ("https://example.org/community/", "example.org/community", None),
        ("https://example.org/community/c/gpu/2/l/top", "example.org/community", "gpu/2"),
    ],
)
def test_any_listing_page_names_its_forum(url, forum, category):
    address = parse_address(url)
    assert (address.forum, address.category) == (forum, category)


@pytest.mark.parametrize(
    "url", ["", "ftp://forum.example", "https://a:b@forum.example", "forum.example/t/crash/7"]
)
def test_other_addresses_are_refused(url):
    with pytest.raises(UsageError):
        parse_address(url)
