"""The threads that the benchmarks run on, and larger forums made from them."""

import gzip
import itertools
import json
import random
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click

Topic = dict[str, Any]
CHECKOUT = Path(__file__).resolve().parent.parent
REAL_DUMPS = CHECKOUT.parent / "shared" / "data" / "urho3d" / "dumps"
SYNTHETIC_THREADS = 2000
SEED = 1

_PARTS = ("loader", "scheduler", "renderer", "exporter", "optimizer", "profiler", "tokenizer")
_SETTINGS = ("batch_size", "num_workers", "cache_limit", "timeout_ms", "max_depth", "pool_size")
_SYMPTOMS = ("hangs", "crashes", "leaks memory", "slows down", "returns empty results")
_REMARKS = (
    "The {part} {symptom} after about {n} steps on my machine.",
    "Our {part} was built from source {n} days ago.",
    "The log shows {n} lines from the {part} before it stops.",
    "A colleague sees the same with <code>{setting}</code> at {n}.",
)


def dump_files(path: Path) -> list[Path]:
    return [path] if path.is_file() else sorted([*path.rglob("*.json"), *path.rglob("*.json.gz")])


def load_topics(dumps: Path | None, limit: int | None) -> tuple[list[Topic], str]:
    """The topics, and where they come from."""
    if dumps is None and not REAL_DUMPS.is_dir():
        rng = random.Random(SEED)
        count = limit or SYNTHETIC_THREADS
        return [_synthetic(n + 1, rng) for n in range(count)], f"synthetic threads, seed {SEED}"
    dumps = dumps or REAL_DUMPS
    everything = itertools.chain.from_iterable(map(_topics_in, dump_files(dumps)))
    if not (topics := list(itertools.islice(everything, limit))):
        raise click.UsageError(f"{dumps} holds no topics in .json or .json.gz files.")
    return topics, f"threads from {dumps}"


def repeated(topics: list[Topic], count: int) -> Iterator[Topic]:
    """The topics over and over, each copy with its own ids and its own words in every post."""
    topic_step = max(topic["id"] for topic in topics) + 1
    post_step = 1 + max(
        post_id for topic in topics for post_id in (*_stream(topic), *_post_ids(topic))
    )
    for place in range(count):
        copy, index = divmod(place, len(topics))
        topic = topics[index]
        if not copy:
            yield topic
            continue
        topic_id, shift = topic["id"] + copy * topic_step, copy * post_step
        posts = [
            post
            | {
                "id": post["id"] + shift,
                "topic_id": topic_id,
                "cooked": f"{post['cooked']}\n<p>Sent from desk {copy}.</p>",
            }
            for post in topic["post_stream"]["posts"]
        ]
        yield topic | {
            "id": topic_id,
            "title": f"{topic['title']} ({copy})",
            "post_stream": {"posts": posts, "stream": [n + shift for n in _stream(topic)]},
        }


def write_dump(path: Path, topics: Iterable[Topic]) -> Path:
    """One JSON array, written a topic at a time."""
    with path.open("w", encoding="utf-8") as file:
        file.write("[")
        for place, topic in enumerate(topics):
            file.write(",\n" * bool(place) + json.dumps(topic))
        file.write("]\n")
    return path


def _post_ids(topic: Topic) -> list[int]:
    return [post["id"] for post in topic["post_stream"]["posts"]]


def _stream(topic: Topic) -> list[int]:
    return topic["post_stream"].get("stream") or _post_ids(topic)


def _topics_in(file: Path) -> list[Topic]:
    try:
        content = file.read_bytes()
        topics: list[Topic] = json.loads(
            gzip.decompress(content) if file.suffix == ".gz" else content
        )
        if isinstance(topics, list) and all(map(_post_ids, topics)):
            return topics
    except (OSError, EOFError, ValueError, KeyError, TypeError):
        pass
    raise click.UsageError(f"{file} is not a JSON array of topics, which is all the peers read.")


def _synthetic(topic_id: int, rng: random.Random) -> Topic:
    part, setting, symptom = rng.choice(_PARTS), rng.choice(_SETTINGS), rng.choice(_SYMPTOMS)

    def remarks() -> str:
        sentences = (
            rng.choice(_REMARKS).format(
                part=part, setting=setting, symptom=symptom, n=rng.randrange(2, 900)
            )
            for _ in range(1 + int(rng.lognormvariate(1.2, 0.9)))
        )
        return f"<p>{' '.join(sentences)}</p>"

    frames = "".join(
        f'  File "{part}.py", line {rng.randrange(1, 900)}, in step\n'
        for _ in range(rng.randrange(2, 20))
    )
    log = f"<pre><code>{frames}RuntimeError: the {part} ran out of slots</code></pre>"
    posts = [("asker", f"{remarks()}{log}<p>How can I stop this?</p>")]
    posts += [(f"member{n}", remarks()) for n in range(int(rng.expovariate(0.3)))]
    if rng.random() < 0.6:
        fix = f"Set <code>{setting}</code> to {rng.randrange(2, 64)} before you start the {part}."
        posts.append(("expert", f"<p>The {part} {symptom} because its queue fills up. {fix}</p>"))
        posts += [("asker", "<p>Thanks, that fixed it.</p>")] * (rng.random() < 0.5)
    rows = [
        {
            "id": topic_id * 1000 + number,
            "topic_id": topic_id,
            "post_number": number,
            "post_type": 1,
            "username": author,
            "created_at": "2025-01-01T00:00:00.000Z",
            "cooked": cooked,
        }
        for number, (author, cooked) in enumerate(posts, 1)
    ]
    return {
        "id": topic_id,
        "title": f"The {part} {symptom} in job {topic_id}",
        "created_at": rows[0]["created_at"],
        "post_stream": {"posts": rows, "stream": [row["id"] for row in rows]},
    }
