"""A large model's recorded answers, their wrong twins, and a loopback server that replays them."""

import json
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from benchmarks.corpus import Topic, load_topics, write_dump
from summarizer.evaluation.label_file import read_labels
from summarizer.labels.label import Label

Answer = dict[str, Any]
_TITLE = re.compile(r"^Title: (.*)$", re.M)


@dataclass(frozen=True)
class Record:
    line: dict[str, Any]  # As in recorded.jsonl.
    topic: Topic  # Without its accepted marks.
    label: Label | None
    accepted: int | None  # The post that the forum's members marked.

    @property
    def title(self) -> str:
        return plain_title(self.line["title"])

    @property
    def answer(self) -> Answer:
        return self.line["answer"]

    @property
    def twin_kind(self) -> str | None:
        return (self.line.get("wrong") or {}).get("kind")

    @property
    def twin(self) -> Answer:
        return self.answer | self.line["wrong"]["changes"]


def plain_title(title: str) -> str:
    return "".join(filter(str.isalnum, title))[:120]


def load_records(data: Path) -> list[Record]:
    if not (data / "recorded.jsonl").is_file():
        raise SystemExit(f"Skipped: recorded.jsonl is not in {data}. Give its folder as --data.")
    with (data / "recorded.jsonl").open(encoding="utf-8") as file:
        lines = [json.loads(line) for line in file]
    records = []
    for suite in sorted({line["suite"] for line in lines}):
        topics = {topic["id"]: topic for topic in load_topics(data / suite / "dumps", None)[0]}
        rows, _ = read_labels(data / suite / "labels.jsonl")
        labels = {row.label.topic_id: row.label for row in rows if row.label.status}
        for line in (line for line in lines if line["suite"] == suite):
            topic = topics[line["topic_id"]]
            marked = (p["post_number"] for p in _posts(topic) if p.get("accepted_answer"))
            label = labels.get(topic["id"])
            records.append(Record(line, _unmarked(topic), label, next(marked, None)))
    return records


def write_dumps(folder: Path, records: Sequence[Record]) -> Path:
    """Each suite gets a forum of its own, since their topic ids overlap."""
    folder.mkdir(parents=True)
    for suite in {record.line["suite"] for record in records}:
        topics = (record.topic for record in records if record.line["suite"] == suite)
        write_dump(folder / f"{suite}.json", topics)
    return folder


def completion_for(body: Mapping[str, Any], answers: Mapping[str, Answer]) -> dict[str, Any]:
    """A second request gets the first answer again, which is the worst that a model can do."""
    asked = next(message["content"] for message in body["messages"] if message["role"] == "user")
    title = _TITLE.search(asked)
    assert title, "The prompt shows no title."
    message = {"role": "assistant", "content": json.dumps(answers[plain_title(title[1])])}
    return {
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0},
    }


@contextmanager
def replaying(answers: Mapping[str, Answer]) -> Iterator[str]:
    """Serves the answers by title, and yields the base URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            reply = json.dumps(completion_for(body, answers)).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

        def log_message(self, *arguments: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()


def _posts(topic: Topic) -> list[dict[str, Any]]:
    return topic["post_stream"]["posts"]


def _unmarked(topic: Topic) -> Topic:
    def without_marks(fields: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in fields.items() if "accepted_answer" not in key}

    stream = topic["post_stream"] | {"posts": [without_marks(post) for post in _posts(topic)]}
    return without_marks(topic) | {"post_stream": stream}
