"""Whatever happened on a forum, and however its replies went wrong on the way, one healthy sweep
gives the knowledge base that a first fetch would."""

import json
import random
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from summarizer.cli.main import cli
from summarizer.kb import KnowledgeBase
from tests.fake_server import Response
from tests.sources.fetch.fake_forum import GENERAL, STAFF, FakeForum, fetch_into, many

NIGHTS = 6
REPLIES = [
    ("bob", "You should set WORKERS_{n} to 0 in the loader."),
    ("cy", "Try upgrading the driver on host-{n}.example first."),
    ("ann", "Thanks, that fixed it."),
    ("ann", "That did not help, run {n} still stops."),
]
FAILURES = [
    Response(b"<html>Not found</html>", 404),
    Response({"message": "Forbidden"}, 403),
    Response(b"Bad gateway", 502),
]


class History:
    """Members, moderators, caches and proxies, all driven by one seed."""

    def __init__(self, forum, seed):
        self.forum, self.random = forum, random.Random(seed)
        self.snapshots, self.deleted = {}, []

    def pass_a_day(self):
        for number in self.forum.topics:
            self.snapshots.setdefault(number, []).append(self.forum.snapshot(number))
        for _ in range(8):
            self.change(self.random.choice(sorted(self.forum.topics)))

    def change(self, number):
        forum, choose = self.forum, self.random.choice
        author, text = choose(REPLIES)
        text = text.format(n=self.random.randrange(1000))
        posts = [post["id"] for post in forum.posts(number)]
        replies, others = posts[1:], sorted(set(forum.topics) - {number})
        forum.topics[number]["views"] += choose([0, 0, 5])
        changes = [lambda: forum.reply(number, text, author)] * 4 + [
            lambda: forum.edit(choose(posts), text),
            lambda: forum.topics[number].update(title=f"Crash on host-{len(text)}.example"),
            lambda: forum.move(number, choose([GENERAL, GENERAL, STAFF])),
        ]
        if replies:
            changes += [
                lambda: forum.hide(choose(replies)),
                lambda: forum.delete_post(choose(replies)),
                lambda: [forum.restore(reply) for reply in replies],
                lambda: self.accept(number, choose([*replies, None])),
                lambda: self.split(number, replies[self.random.randrange(len(replies)) :]),
            ]
        if len(others) > 2:
            changes += [lambda: self.delete(number), lambda: forum.merge(number, choose(others))]
        if self.deleted:
            changes.append(lambda: forum.restore_topic(self.deleted.pop()))
        choose(changes)()

    def accept(self, number, post_id):
        for post in self.forum.posts(number):
            post["accepted_answer"] = post["id"] == post_id

    def split(self, number, post_ids):
        self.forum.restore(post_ids[0])  # It becomes the new topic's question.
        self.forum.split(number, post_ids)

    def delete(self, number):
        self.forum.delete_topic(number)
        self.deleted.append(number)

    def unreliably(self, request):
        asked = re.fullmatch(r"/t/(\d+)\.json", request.path)
        stale = [Response(old) for old in self.snapshots.get(int(asked[1]), ())] if asked else []
        is_faulty = asked and self.random.random() < 0.3
        return self.random.choice([*stale, *FAILURES]) if is_faulty else None


def summarize(*arguments):
    result = CliRunner().invoke(cli, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def contents(name):
    summarize("run", f"{name}-dump", "--kb", name, "--model", "none")
    entries = map(json.loads, summarize("export", "--kb", name).splitlines())
    with KnowledgeBase.open(Path(name)) as kb:
        return [(entry | {"provenance": None}, kb.thread(entry["id"]).posts) for entry in entries]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_one_healthy_sweep_gives_what_a_first_fetch_gives(seed):
    with FakeForum(many(5)) as forum:
        history = History(forum, seed)
        for night in range(NIGHTS):
            fetch_into(forum, "nightly-dump", "--sweep", exit_code=None)
            # Some runs stop before they have made every changed entry again.
            limit = history.random.choice(["1", "99"]) if night else "99"
            summarize("run", "nightly-dump", "--kb", "nightly", "--model", "none", "--limit", limit)
            history.pass_a_day()
            forum.intercept = history.unreliably
        forum.intercept = lambda request: None
        fetch_into(forum, "nightly-dump", "--sweep")
        fetch_into(forum, "first-dump")
    assert contents("nightly") == contents("first") != []
