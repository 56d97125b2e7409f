"""A Discourse forum on loopback, with the habits of the real one that trip a client up.

with FakeForum([topic(1), topic(2)]) as forum:
    post_id = forum.reply(1, "Update the driver.")
    forum.hide(post_id)
    report = fetch_into(forum, "dump", "--sweep")
"""

import contextlib
import copy
import html
import itertools
import json
import re
import threading
import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest import mock
from urllib.parse import parse_qs, urlsplit

import tenacity
from click.testing import CliRunner

from summarizer.cli.main import cli
from summarizer.sources import scan
from summarizer.sources.fetch import client
from tests.builders import make_topic
from tests.fake_server import Response

PAGE, CHUNK = 30, 20
GENERAL, GPU, DRIVERS, STAFF = 1, 2, 3, 4
CATEGORIES = [
    {"id": GENERAL, "name": "General", "slug": "general"},
    {"id": GPU, "name": "GPU Trouble", "slug": "gpu"},
    {"id": DRIVERS, "name": "Drivers", "slug": "drivers", "parent_category_id": GPU},
    {"id": STAFF, "name": "Staff", "slug": "staff", "read_restricted": True},
]
NOT_FOUND = Response({"errors": ["Not found."], "error_type": "not_found"}, 404)
NO_ACCESS = Response({"errors": ["Not permitted."], "error_type": "invalid_access"}, 403)
NO_SUCH_PAGE = Response({"errors": ["Invalid page."], "error_type": "invalid_parameters"}, 400)
HIDDEN_POST = "<p>This post was flagged by the community and is temporarily hidden.</p>"
ADVICE = "You should lower the batch size to 16."


@dataclass(frozen=True)
class Request:
    path: str
    query: dict
    headers: dict
    time: float


def stamp(moment):
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def day(number):
    return stamp(datetime(2025, 1, 1, tzinfo=UTC) + timedelta(days=number))


def topic(number, *, posts=2, **fields):
    """Topic N was last active N days after the start of 2025."""
    replies = [("bob", ADVICE), *(("cy", f"Remark {n}.") for n in range(posts - 2))]
    question = ("ann", f"Why does run {number} stop with CUDA out of memory?")
    made = make_topic(question, *replies, topic_id=number, title=f"Crash {number}", forum="")
    return made | {"bumped_at": day(number), "category_id": GENERAL} | fields


def many(count):
    return [topic(number) for number in range(1, count + 1)]


def saved_threads(path="dump"):
    with scan([Path(path)]) as dump:
        assert not [notice for notice in dump.notices if notice.damage or ".fetch" in notice.file]
        return {item.identity.topic_id: item.to_thread() for item in dump}


def fetch_into(forum, out, *arguments, url=None, rpm=("--rpm", "1e6"), exit_code=0):
    """Fetches quickly, and returns the report. The forum's log starts afresh.

    With `exit_code=None`, any exit code will do."""
    forum.requests.clear()
    arguments = [url or forum.url, "--out", str(out), "--json", *rpm, *arguments]
    with mock.patch.object(client, "BACKOFF", tenacity.wait_none()):
        result = CliRunner().invoke(cli, ["fetch", *arguments], catch_exceptions=False)
    assert exit_code in (None, result.exit_code), result.output
    return json.loads(result.stdout)


class ForumContent:
    """The topics of a forum, and what its members and moderators do to them."""

    def __init__(self, topics=()):
        self.topics = {item["id"]: item for item in topics}
        self.categories = copy.deepcopy(CATEGORIES)
        self.permalinks = {}
        self._deleted = {}
        self._new_ids = itertools.count(900_000_000)
        self._minutes = itertools.count()

    def posts(self, topic_id):
        return self.topics[topic_id]["post_stream"]["posts"]

    def reply(self, topic_id, text, author="bob"):
        """Returns the post's id."""
        now = self._now()
        post = {"id": next(self._new_ids), "post_type": 1, "username": author, "version": 1}
        post |= {"cooked": f"<p>{html.escape(text)}</p>", "created_at": now, "updated_at": now}
        self._append(topic_id, post)
        return post["id"]

    def edit(self, post_id, text):
        """An edit changes nothing in the listing."""
        post = self._post(post_id)
        post["cooked"] = f"<p>{html.escape(text)}</p>"
        post |= {"updated_at": self._now(), "version": post.get("version", 1) + 1}

    def hide(self, post_id):
        self._post(post_id)["hidden"] = True

    def delete_post(self, post_id):
        self._post(post_id)["deleted_at"] = self._now()

    def restore(self, post_id):
        """Undoes `hide` and `delete_post`."""
        self._post(post_id).update(hidden=False, deleted_at=None)

    def split(self, topic_id, post_ids):
        """Returns the new topic's id. The next reply to the old one may reuse a post's number."""
        new_id = max([*self.topics, *self._deleted]) + 1
        fields = {"id": new_id, "title": f"Split {new_id}", "post_stream": {"posts": []}}
        self.topics[new_id] = self.topics[topic_id] | fields | {"created_at": self._now()}
        for post in [post for post in self.posts(topic_id) if post["id"] in post_ids]:
            self.posts(topic_id).remove(post)
            self._append(new_id, post)
        return new_id

    def merge(self, topic_id, into):
        for post in self.posts(topic_id):
            self._append(into, post)
        self.delete_topic(topic_id)
        self.permalinks[topic_id] = into

    def delete_topic(self, topic_id):
        self._deleted[topic_id] = self.topics.pop(topic_id)

    def restore_topic(self, topic_id):
        self.topics[topic_id] = self._deleted.pop(topic_id)

    def unlist(self, topic_id):
        self.topics[topic_id]["visible"] = False

    def move(self, topic_id, category_id):
        self.topics[topic_id]["category_id"] = category_id

    def snapshot(self, topic_id):
        """What /t/ID.json gives now. A test can serve it later, as a stale cache would."""
        posts = self._shown_posts(topic_id)
        stream = {"posts": posts[:CHUNK], "stream": [post["id"] for post in posts]}
        return copy.deepcopy(self._row(topic_id) | {"post_stream": stream})

    def _row(self, topic_id):
        row = {key: value for key, value in self.topics[topic_id].items() if key != "post_stream"}
        return row | {"posts_count": len(self._shown_posts(topic_id))}

    def _shown_posts(self, topic_id):
        return [
            post | {"cooked": HIDDEN_POST, "cooked_hidden": True} if post.get("hidden") else post
            for post in self.posts(topic_id)
            if not post.get("deleted_at")
        ]

    def _append(self, topic_id, post):
        number = max((other["post_number"] for other in self.posts(topic_id)), default=0) + 1
        self.posts(topic_id).append(post | {"topic_id": topic_id, "post_number": number})
        self.topics[topic_id]["bumped_at"] = self._now()

    def _post(self, post_id):
        return next(p for number in self.topics for p in self.posts(number) if p["id"] == post_id)

    def _now(self):
        return day(400 + next(self._minutes) / 1440)


class FakeForum(ForumContent):
    """The content may be changed between requests, and `intercept` may answer a request first.

    Any API key is a moderator's. `muted` holds the categories that only their own lists show, and
    a list has no page after `last_page`."""

    def __init__(self, topics=(), *, folder="", robots="User-agent: *\nDisallow: /search\n"):
        super().__init__(topics)
        self.folder, self.robots = folder, robots
        self.muted = set()
        self.last_page = 2000
        self.requests = []
        self.intercept = lambda request: None

    def __enter__(self):
        forum = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                url = urlsplit(self.path)
                request = Request(url.path, parse_qs(url.query), dict(self.headers), time.time())
                forum.requests.append(request)
                reply = forum.intercept(request) or forum.answer(request)
                body = reply.payload
                body = body if isinstance(body, bytes) else json.dumps(body).encode()
                with contextlib.suppress(ConnectionError):
                    self.send_response(reply.status)
                    for name, value in (reply.headers | {"Content-Length": len(body)}).items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(body)

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        self.name = f"127.0.0.1:{self._server.server_port}{self.folder}"
        self.url = f"http://{self.name}"
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()

    def topics_asked_for(self):
        found = (re.search(r"/t/(\d+)\.json", request.path) for request in self.requests)
        return sorted(int(match[1]) for match in found if match)

    def answer(self, request):
        if request.path == "/robots.txt":
            return Response(self.robots.encode())
        if not request.path.startswith(self.folder):
            return Response(b"<html>Our company</html>", 404)
        path = request.path.removeprefix(self.folder)
        readable = {
            category["id"]: category
            for category in self.categories
            if "Api-Key" in request.headers or not category.get("read_restricted")
        }
        barred = frozenset({category["id"] for category in self.categories} - set(readable))
        if path == "/site.json":
            return Response({"categories": list(readable.values())})
        if path == "/latest.json":
            return self._listing(request, None, barred | self.muted)
        if found := re.fullmatch(r"/c/(.+)/(\d+)/l/latest\.json", path):
            category = readable.get(int(found[2]))
            return self._category(request, found[1], category, barred) if category else NOT_FOUND
        if found := re.fullmatch(r"/t/(?:[\w-]+/)??(\d+)(/posts)?(?:\.json)?", path):
            return self._topic(request, int(found[1]), barred)
        return NOT_FOUND

    def listed(self, wanted, left_out, days, is_staff):
        """The ids in a list, in its order. `wanted` is a set of categories, or None for all."""
        before = stamp(datetime.now(UTC) - timedelta(days=days)) if days else "never"
        rows = [
            (bool(item.get("pinned")), item["bumped_at"], item["id"])
            for item in self.topics.values()
            if (is_staff or item.get("visible", True))
            and item["bumped_at"] < before
            and item.get("category_id") not in left_out
            and (wanted is None or item.get("category_id") in wanted)
        ]
        return [topic_id for _, _, topic_id in sorted(rows, reverse=True)]

    def _topic(self, request, topic_id, barred):
        if topic_id in self.permalinks:
            target = f"{self.folder}/t/merged/{self.permalinks[topic_id]}"
            return Response(b"", 301, {"Location": target})
        if topic_id not in self.topics or self.topics[topic_id].get("category_id") in barred:
            return NOT_FOUND
        if "post_ids[]" not in request.query:
            return Response(self.snapshot(topic_id))
        wanted = [
            p for p in self._shown_posts(topic_id) if str(p["id"]) in request.query["post_ids[]"]
        ]
        return Response({"id": topic_id, "post_stream": {"posts": wanted[:CHUNK]}})

    def _category(self, request, slug, category, barred):
        number = category["id"]
        if slug != category["slug"]:
            right = f"{self.folder}/c/{category['slug']}/{number}/l/latest.json?order=activity"
            return Response(b"", 301, {"Location": right})
        children = [c["id"] for c in self.categories if c.get("parent_category_id") == number]
        return self._listing(
            request, frozenset([number, *children]), barred | self.muted - {number}
        )

    def _listing(self, request, wanted, left_out):
        page = int(request.query.get("page", [0])[0])
        if page > self.last_page:
            return NO_SUCH_PAGE
        days = int(request.query.get("bumped_before", [0])[0])
        ids = self.listed(wanted, left_out, days, "Api-Key" in request.headers)
        listing = {"topics": [self._row(number) for number in ids[page * PAGE : (page + 1) * PAGE]]}
        if len(listing["topics"]) == PAGE:
            listing["more_topics_url"] = f"{self.folder}/latest?page={page + 1}"
        return Response({"topic_list": listing})
