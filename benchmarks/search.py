"""Times storing, searching and the review pages on a large synthetic knowledge base.

    python benchmarks/search.py [--entries N] [--kb DIR] [--index]

A --kb folder that already holds entries is reused, so only the first run pays for building it.
"""

import argparse
import gc
import itertools
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from summarizer.answers import Answer, Answerer
from summarizer.articles import load_articles
from summarizer.cli.main import GC_THRESHOLD
from summarizer.embedding import install, installed_model
from summarizer.entry import WITH_FIX, Entry, ErrorLine, Provenance
from summarizer.facts.signatures import signature
from summarizer.kb import Filters, KnowledgeBase
from summarizer.kb.embeddings import VECTOR_BYTES, EmbeddingIndex, texts_of
from summarizer.review.app import create_app
from summarizer.thread import Post, Thread

COMMON = (
    "the to i a is and in of it error cuda model torch gpu tensor memory loss batch size device"
    " training data layer input output python file line module forward call return self train"
    " version driver install backward gradient shape expected type float kernel out loader worker"
    " process runtime lib site packages nn weight optimizer step slow nan distributed rank"
)
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
VOCABULARY = COMMON.split() + [
    "".join(parts) for parts in itertools.islice(itertools.product(SYLLABLES, repeat=3), 0, None, 3)
]
# Zipf's law: "cuda" is in nearly every thread, and most words are in a handful.
WEIGHTS = list(itertools.accumulate(1 / (rank + 2) for rank in range(len(VOCABULARY))))
ERRORS = (
    "RuntimeError: CUDA out of memory. Tried to allocate {0}.00 MiB (GPU 0; {1}.50 GiB total"
    " capacity; {2}.25 GiB already allocated; {3}.00 MiB free)",
    "RuntimeError: CUDA error: device-side assert triggered",
    "RuntimeError: Expected all tensors to be on the same device, but found at least two devices,"
    " cuda:0 and cpu!",
    "RuntimeError: mat1 and mat2 shapes cannot be multiplied ({0}x{1} and {2}x{3})",
    "RuntimeError: CUDA error: an illegal memory access was encountered",
    "RuntimeError: cuDNN error: CUDNN_STATUS_NOT_INITIALIZED",
)
ERROR_WEIGHTS = (30, 14, 10, 8, 5, 3)
STATUS_WEIGHTS = {"confirmed": 30, "suggested": 35, "unresolved": 30, "not_a_question": 5}
REPEATS = 15


def words(chance: random.Random, count: int) -> str:
    return " ".join(chance.choices(VOCABULARY, cum_weights=WEIGHTS, k=count))


def common_error(chance: random.Random) -> str:
    (template,) = chance.choices(ERRORS, ERROR_WEIGHTS)
    return template.format(*(chance.randrange(1, 999) for _ in range(4)))


def rare_error(chance: random.Random) -> str:
    return f"ValueError: {words(chance, 9)}"


def traceback(chance: random.Random, frames: int, error: str) -> str:
    lines = [
        f'  File "/opt/lib/python3.11/site-packages/torch/{words(chance, 2).replace(" ", "/")}.py",'
        f" line {chance.randrange(2000)}, in {words(chance, 1)}\n    {words(chance, 5)}"
        for _ in range(frames)
    ]
    return "\n".join(["Traceback (most recent call last):", *lines, error])


def synthetic(number: int) -> tuple[Entry, Thread]:
    chance = random.Random(number)
    question, errors = words(chance, chance.randrange(40, 200)), []
    if chance.random() < 0.7:
        error = common_error(chance) if chance.random() < 0.7 else rare_error(chance)
        question += f"\n\n```\n{traceback(chance, 4, error)}\n```"
        errors = [ErrorLine(text=error, signature=signature(error), post=1)]
    replies = [words(chance, chance.randrange(20, 100)) for _ in range(chance.randrange(1, 6))]
    posts = [
        Post(number=place, author=f"user{place % 2}", text=text)
        for place, text in enumerate([question, *replies], 1)
    ]
    thread = Thread(
        topic_id=number, title=words(chance, 8), posts=tuple(posts), forum="forum.example"
    )
    (status,) = chance.choices(list(STATUS_WEIGHTS), list(STATUS_WEIGHTS.values()))
    fix = {"fix": replies[0][:250], "fix_posts": (2,), "confidence": round(chance.random(), 3)}
    entry = Entry(
        id=thread.identity.new_entry_id(),
        topic_id=number,
        forum=thread.forum,
        title=thread.title,
        status=status,
        problem=question[:120],
        errors=errors,
        main_error=next(iter(errors), None),
        provenance=Provenance(model="none", prompt=None, source="", pipeline_version=1),
        **(fix if status in WITH_FIX else {}),
    )
    return entry, thread


def build(kb: KnowledgeBase, count: int) -> None:
    wall = cpu = 0.0
    numbers = range(kb.count(Filters(include_rejected=True)) + 1, count + 1)
    for number in numbers:
        entry, thread = synthetic(number)
        wall, cpu = wall - time.perf_counter(), cpu - time.process_time()
        kb.store(entry, thread, fingerprint="", recipe="")
        wall, cpu = wall + time.perf_counter(), cpu + time.process_time()
    if numbers:
        each = 1000 / len(numbers)
        print(f"Stored {len(numbers):,} entries: {wall * each:.2f} ms each ({cpu * each:.2f} CPU)")


@contextmanager
def random_index(kb: KnowledgeBase, *, wanted: bool) -> Iterator[None]:
    """Embedding made-up words would take long and mean nothing, so the vectors are drawn at
    random. They lie around that of a common query, so that most entries are near enough to rank."""
    if not wanted:
        yield
        return
    install()
    chance, centre = np.random.default_rng(0), installed_model()([COMMON])

    def draw(texts: list[str]) -> np.ndarray:
        vector = centre + chance.standard_normal(VECTOR_BYTES) / VECTOR_BYTES**0.5
        return vector / np.linalg.norm(vector)

    index = EmbeddingIndex(kb.database)
    index.path.touch()
    try:
        for key, entry_id in kb.database.rows("SELECT key, id FROM entries"):
            index.write(key, texts_of(kb.entry(entry_id), kb.thread(entry_id)), lambda: draw)
        yield
    finally:
        index.path.unlink()


def measure(name: str, calls: list[Callable[[], object]]) -> None:
    walls, cpus = [], []
    for call in calls:
        wall, cpu = time.perf_counter(), time.process_time()
        call()
        walls.append(1000 * (time.perf_counter() - wall))
        cpus.append(1000 * (time.process_time() - cpu))
    figures = (statistics.median(walls), max(walls), statistics.median(cpus), max(cpus))
    print(f"{name:<40}" + "".join(f"{figure:>12.1f}" for figure in figures))


def answer(kb: KnowledgeBase, text: str) -> Answer:
    return Answerer(kb).answer(text)


def time_searches(kb: KnowledgeBase) -> None:
    chance = random.Random(0)
    queries = {
        "one common word": lambda: chance.choice(VOCABULARY[9:30]),
        "three common words": lambda: " ".join(chance.sample(VOCABULARY[9:60], 3)),
        "a question of twelve words": lambda: words(chance, 12),
        "a whole question of 200 words": lambda: f"{words(chance, 8)}\n\n{words(chance, 200)}",
        "a common error line": lambda: common_error(chance),
        "a rare error line": lambda: rare_error(chance),
        "a traceback of 40 frames": lambda: traceback(chance, 40, common_error(chance)),
        "a traceback of 1,000 frames": lambda: traceback(chance, 1000, rare_error(chance)),
    }
    kb.search("start-up")
    for name, query in queries.items():
        measure(f"search: {name}", [partial(kb.search, query()) for _ in range(REPEATS)])
    narrow = Filters(statuses=("confirmed",), min_confidence=0.9)
    searches = [partial(kb.search, common_error(chance), narrow) for _ in range(REPEATS)]
    measure("search: a common error, filtered", searches)
    answers = [partial(answer, kb, traceback(chance, 40, common_error(chance))) for _ in range(5)]
    load_articles(kb)
    measure("answer: a traceback of 40 frames", answers)
    questions = [partial(answer, kb, queries["a whole question of 200 words"]()) for _ in range(5)]
    measure("answer: a whole question", questions)
    identities = [synthetic(number)[1].identity for number in range(1, 101)]
    measure("look up 100 topics", [lambda: [kb.lookup(identity) for identity in identities]])


def time_pages(folder: Path) -> None:
    client = create_app(folder).test_client()

    def get(path: str) -> None:
        response = client.get(path, follow_redirects=True)
        if response.status_code != 200:
            raise SystemExit(f"{path} answered {response.status}")

    pages = {
        "list": "/",
        "list, last page": "/?page=999999",
        "list, most certain first": "/?order=certain",
        "list, by topic": "/?order=topic&status=confirmed",
        "list, by signature": "/?signature=out+of+memory",
        "list, searched": "/?q=cuda+out+of+memory",
        "next entry": f"/next?after={synthetic(1)[0].id}",
        "next entry, blind": "/next?blind=1",
        "bulk approval's question": "/bulk?from=0.9",
    }
    for name, path in pages.items():
        get(path)
        measure(f"review: {name}", [partial(get, path)] * 5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--entries", type=int, default=100_000)
    parser.add_argument("--kb", type=Path, help="Keep the knowledge base in this folder.")
    parser.add_argument("--index", action="store_true", help="With an index of random vectors.")
    options = parser.parse_args()
    gc.set_threshold(GC_THRESHOLD)  # The commands set this too.
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.kb or Path(scratch)
        with KnowledgeBase.open(folder, create=True) as kb:
            build(kb, options.entries)
        with KnowledgeBase.open(folder) as kb, random_index(kb, wanted=options.index):
            print(f"{kb.count():,} entries, {kb.database.path.stat().st_size / 1e6:,.0f} MB\n")
            headings = ("median ms", "worst ms", "median CPU", "worst CPU")
            print(" " * 40 + "".join(f"{heading:>12}" for heading in headings))
            time_searches(kb)
            time_pages(folder)


if __name__ == "__main__":
    main()
