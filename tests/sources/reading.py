"""Shortcuts from saved bytes to threads and notices."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

from summarizer.kb.documents import dump_thread, load_thread
from summarizer.sources import scan
from tests.builders import make_topic, write_dump


def topics(count=3):
    return [
        make_topic(
            ("ana", f'Step {n} fails: naïve “λ” 显存不足 {{"a": [1]}}'),
            ("ben", "Lower the batch size."),
            ("ana", "That worked."),
            topic_id=n,
            title=f"Crash number {n}",
            accepted=2,
        )
        for n in range(1, count + 1)
    ]


def posts_of(topic):
    return topic["post_stream"]["posts"]


def read(*contents, name="dump.json", **options):
    """Threads, with `source` blanked, and notices. Each content is a file: bytes, text or JSON."""
    with tempfile.TemporaryDirectory() as folder:
        for index, content in enumerate(contents):
            text = content if isinstance(content, str | bytes) else json.dumps(content)
            data = text if isinstance(text, bytes) else text.encode()
            Path(folder, f"{index:04}-{name}").write_bytes(data)
        with scan([Path(folder)], **options) as dump:
            return [replace(topic.to_thread(), source="") for topic in dump], dump.notices


def read_into(stored, content):
    """The thread as a knowledge base would store it after a run on this file."""
    with tempfile.TemporaryDirectory() as folder:
        path = write_dump(Path(folder, "dump.json"), content)
        with scan([path]) as dump:
            [topic] = [*dump, *dump.withdrawals]
    return load_thread(dump_thread(topic.to_thread(stored)))


def ids(threads):
    return [thread.topic_id for thread in threads]


def text_of(cooked=None, *, raw=None, after="An earlier post."):
    topic = make_topic(("ana", after), ("ben", ""))
    posts_of(topic)[1].update(cooked=cooked, raw=raw)
    return read(topic)[0][0].posts[1].text


def glued(value):
    lines = json.dumps(value, indent=1).split("\n")
    numbered = (
        f"{n}{' ' * line.startswith(' ')}{line.lstrip()}" for n, line in enumerate(lines, 1)
    )
    return "someone/a-repository\n07\n" + "".join(numbered)
