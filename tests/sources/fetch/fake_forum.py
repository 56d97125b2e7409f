"""A Discourse forum on loopback, with the habits of the real one that trip a client up."""

import contextlib
import json
import re
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from tests.builders import make_topic
from tests.fake_server import Response

PAGE, CHUNK = 30, 20
CATEGORIES = [
    {"id": 1, "name": "General", "slug": "general"},
    {"id": 2, "name": "GPU Trouble", "slug": "gpu"},
    {"id": 3, "name": "Drivers", "slug": "drivers", "parent_category_id": 2},
]
NOT_FOUND = Response({"errors": ["Not found."], "error_type": "not_found"}, 404)
ADVICE = "You should lower the batch size to 16."


@dataclass(frozen=True)
class Request:
    path: str
    query: dict
    headers: dict
    time: float


def day(number):
    return time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(1_735_689_600 + number * 86400))


def topic(number, *, posts=2, **fields):
    """Topic N was last active N days after the start of 2025."""
    replies = [("bob", ADVICE), *(("cy", f"Remark {n}.") for n in range(posts - 2))]
    question = ("ann", f"Why does run {number} stop with CUDA out of memory?")
    made = make_topic(question, *replies, topic_id=number, title=f"Crash {number}", forum="")
    return made | {"bumped_at": day(number), "category_id": 1} | fields


class FakeForum:
    """`topics` may be changed between requests. `intercept` may answer a request first."""

    def __init__(self, topics=(), *, folder="", robots="User-agent: *\nDisallow: /search\n"):
        self.topics = {item["id"]: item for item in topics}
        self.folder, self.robots = folder, robots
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
        if path == "/site.json":
            return Response({"categories": CATEGORIES})
        if path == "/latest.json":
            return self._listing(request, self.topics.values())
        if found := re.fullmatch(r"/c/(.+)/(\d+)/l/latest\.json", path):
            return self._category(request, found[1], int(found[2]))
        found = re.fullmatch(r"/t/(\d+)(/posts)?\.json", path)
        if not found or int(found[1]) not in self.topics:
            return NOT_FOUND
        whole = self.topics[int(found[1])]
        posts = whole["post_stream"]["posts"]
        if found[2]:
            wanted = [post for post in posts if str(post["id"]) in request.query["post_ids[]"]]
            return Response({"id": whole["id"], "post_stream": {"posts": wanted[:CHUNK]}})
        stream = {"posts": posts[:CHUNK], "stream": [post["id"] for post in posts]}
        return Response(whole | {"post_stream": stream, "posts_count": len(posts)})

    def _category(self, request, slug, number):
        family = [c for c in CATEGORIES if number in (c["id"], c.get("parent_category_id"))]
        if not family:
            return NOT_FOUND
        if slug != family[0]["slug"]:
            right = f"{self.folder}/c/{family[0]['slug']}/{number}/l/latest.json?order=activity"
            return Response(b"", 301, {"Location": right})
        ids = [category["id"] for category in family]
        return self._listing(request, [t for t in self.topics.values() if t["category_id"] in ids])

    def _listing(self, request, topics):
        rows = [
            {key: value for key, value in item.items() if key != "post_stream"}
            | {"posts_count": len(item["post_stream"]["posts"])}
            for item in topics
            if item.get("visible", True)
        ]
        rows.sort(key=lambda row: (bool(row.get("pinned")), row["bumped_at"]), reverse=True)
        page = int(request.query.get("page", [0])[0])
        listing = {"topics": rows[page * PAGE : (page + 1) * PAGE]}
        if len(listing["topics"]) == PAGE:
            listing["more_topics_url"] = f"{self.folder}/latest?page={page + 1}"
        return Response({"topic_list": listing})
