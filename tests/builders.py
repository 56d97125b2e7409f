"""Small threads, Discourse topics and entries for tests."""

import html
import io
import json
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from unittest import mock

import pytest

from summarizer.ask.drafting import blank_entry
from summarizer.ask.extract import extract
from summarizer.cli.main import main
from summarizer.entry import Entry, Provenance
from summarizer.locate.locator import locate
from summarizer.score.calibration import shipped_calibration
from summarizer.sources import with_addresses
from summarizer.thread import Post, Thread

PROVENANCE = Provenance(model="none", prompt=None, source="a.json", pipeline_version=1)


def make_thread(*posts, title="Training crashes", topic_id=1, accepted=None, **fields):
    """Each post is (author, text)."""
    thread = Thread(
        topic_id=topic_id,
        title=title,
        posts=tuple(
            Post(number=number, author=author, text=text, accepted=number == accepted)
            for number, (author, text) in enumerate(posts, 1)
        ),
        **fields,
    )
    return thread if thread.url else with_addresses(thread)


def make_topic(*posts, title="Training crashes", topic_id=1, accepted=None, forum="forum.example"):
    """A topic as Discourse serves it. Each post is (author, text); text that starts with "<" is
    taken as HTML."""
    rows = [
        {
            "id": topic_id * 1000 + number,
            "topic_id": topic_id,
            "post_number": number,
            "post_type": 1,
            "username": author,
            "avatar_template": f"/user_avatar/{forum}/{author}/{{size}}/1.png" if forum else "",
            "created_at": f"2025-01-01T{number // 60:02}:{number % 60:02}:00.000Z",
            "cooked": text if text.startswith("<") else f"<p>{html.escape(text)}</p>",
            "accepted_answer": number == accepted,
        }
        for number, (author, text) in enumerate(posts, 1)
    ]
    return {
        "id": topic_id,
        "title": title,
        "archetype": "regular",
        "created_at": rows[0]["created_at"],
        "posts_count": len(rows),
        "views": 10,
        "post_stream": {"posts": rows, "stream": [row["id"] for row in rows]},
    }


def write_dump(path, *topics):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(list(topics)), encoding="utf-8")
    return path


def make_entry(thread, **fields):
    defaults = {
        "id": thread.identity.new_entry_id(),
        "topic_id": thread.topic_id,
        "forum": thread.forum,
        "url": thread.url,
        "title": thread.title,
        "created_at": thread.created_at,
        "status": "unresolved",
        "problem": thread.title,
        "provenance": PROVENANCE,
    }
    return Entry(**defaults | fields)


def summarize(*arguments, **options):
    """Runs the command in a process of its own."""
    command = [sys.executable, "-m", "summarizer", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=180, **options)


def summarize_here(*arguments):
    """The same in this process, which saves seconds of imports."""
    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["summarize", *map(str, arguments)]),
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as ended,
    ):
        main()
    return subprocess.CompletedProcess(arguments, ended.value.code, out.getvalue(), err.getvalue())


def read(thread):
    """The located thread and its extract, by the shipped coefficients."""
    weights = shipped_calibration().locator
    located = locate(thread, weights)
    return located, extract(blank_entry(located, PROVENANCE), located)


def full_answer(fix=None, posts=(), **fields):
    """A reply to the `full` prompt, as a dict."""
    return {
        "problem": "Training crashes",
        "evidence": [],
        "failed_attempts": [],
        "status": "suggested" if fix else "unresolved",
        "root_cause": None,
        "fix": fix,
        "fix_posts": list(posts),
        "confidence": 0.9,
    } | fields
