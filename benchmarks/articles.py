"""The time, memory and requests that articles take in a large invented forum.

    python -m benchmarks.articles [--entries N] [--kb DIR] [--index]

A tenth of the threads have one problem, and a fifth have one that no other thread has. The model
is a loopback server that replies at once, and knows problems and remedies by their code words.
A --kb folder is reused, and the measurements are made on a copy of it.
"""

import argparse
import gc
import random
import re
import shutil
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from benchmarks.measure import measure
from benchmarks.search import VOCABULARY, random_index, words
from benchmarks.tables import print_table
from summarizer.articles import load_article, load_articles
from summarizer.cli.main import GC_THRESHOLD
from summarizer.entry import Entry, ErrorLine, Provenance
from summarizer.kb import KnowledgeBase
from summarizer.review.app import create_app
from summarizer.thread import Post, Thread
from tests.fake_server import FakeServer, completion

Answer = dict[str, Any]
RARE_WORDS = VOCABULARY[5000:]
PROBLEM, REMEDY = re.compile(r"\bproblem(\w+)"), re.compile(r"\bremedy(\w+)")


def invented(number: int) -> tuple[Entry, Thread]:
    chance = random.Random(number)
    share = chance.random()
    rank = 0 if share < 0.1 else number + 5000 if share > 0.8 else int(5000 ** chance.random())
    own = random.Random(rank).sample(RARE_WORDS, 4)
    problem = f"problem{RARE_WORDS[rank % len(RARE_WORDS)]} {' '.join(own)}"
    remedy = RARE_WORDS[int(chance.paretovariate(1)) % len(RARE_WORDS)]
    fix = f"Use remedy{remedy} with {remedy}. {words(chance, 35)}"
    pasted = ErrorLine(text=f"ValueError: {problem}", signature=f"ValueError: {problem}", post=1)
    error = pasted if rank % 3 < 2 and chance.random() < 0.7 else None
    posts = Post(number=1, author="ada", text=words(chance, 30)), Post(number=2, text=fix)
    title = f"{' '.join(chance.sample(own, 3))} {words(chance, 4)}"
    thread = Thread(topic_id=number, title=title, posts=posts, forum="forum.example")
    status = chance.choice(("confirmed", "suggested", "unresolved"))
    solved = {"fix": fix, "fix_posts": (2,), "root_cause": words(chance, 15), "confidence": 0.9}
    entry = Entry(
        id=thread.identity.new_entry_id(),
        topic_id=number,
        title=title,
        status=status,
        problem=f"{problem} {words(chance, 15)}",
        errors=(error,) if error else (),
        main_error=error,
        fields={"diagnosis": (words(chance, 10),)} if chance.random() < 0.3 else {},
        provenance=Provenance(model="invented", prompt=None, source="", pipeline_version=1),
        **({} if status == "unresolved" else solved),
    )
    return entry, thread


def store(folder: Path, numbers: range) -> None:
    with KnowledgeBase.open(folder, create=True) as kb:
        for number in numbers[max(kb.count() + 1 - numbers.start, 0) :]:
            kb.store(*invented(number), fingerprint="", recipe="")


def numbers_by(code: re.Pattern[str], item: str, text: str) -> dict[str, list[int]]:
    """The numbers of a request's items, by the first code word of each."""
    found = defaultdict(list)
    for number, said in re.findall(item, text, re.M):
        if word := code.search(said):
            found[word[0]].append(int(number))
    return found


def reply_to(asked: str) -> Answer:
    if "Statements:" in asked:
        return {"faults": []}
    if "Remedies so far" not in asked:
        groups = numbers_by(PROBLEM, r"^\[(\d+)\] (.*(?:\n    .*)*)", asked).items()
        return {"groups": [{"problem": name, "items": ns} for name, ns in groups if ns[1:]]}
    known = numbers_by(REMEDY, r"^Remedy (\d+)(.*)", asked)
    offered = numbers_by(REMEDY, r"^Thread (\d+)((?:.+|\n(?!\n))*)", asked)
    texts = {"when": "It fails early.", "cause": "Something is amiss.", "steps": "Do it. " * 20}
    overview = {"title": "A problem", "summary": "It is amiss. " * 10, "threads": [1]}
    return {
        "remedies": [
            {"known": known[name], "threads": offered[name], "title": f"Use {name}"} | texts
            for name in [
                *offered,
                *(name for name, ns in known.items() if ns[1:] and name not in offered),
            ]
        ],
        "overview": overview if "Write the overview" in asked else None,
    }


def timed(folder: Path, *options: object) -> list[str]:
    """The columns of the table for one command."""
    sizes = []

    def script(body: Answer) -> object:
        sizes.append(sum(len(message["content"]) for message in body["messages"]))
        server.requests.clear()  # They would take much memory.
        server.calls.clear()
        return completion(reply_to(body["messages"][1]["content"]), usage=None)

    with FakeServer(script) as server:
        command = [sys.executable, "-m", "summarizer", "articles", "--kb", folder, *options]
        took = measure(command, {"SUMMARIZE_BASE_URL": server.url})
    tokens = re.search(r"Tokens +(.*)", took.stderr)
    figures = f"{took.seconds:.0f} s", f"{took.cpu_seconds:.0f} s", f"{took.peak_mb:,.0f} MB"
    return [*figures, f"{len(sizes):,}", tokens[1] if tokens else "", f"{max(sizes, default=0):,}"]


def time_opening(folder: Path) -> None:
    with KnowledgeBase.open(folder) as kb:
        articles = load_articles(kb)
        largest, count = articles[0], len(articles)
        del articles
        print(
            f"{count:,} articles. The largest has {len(largest.entries):,} threads"
            f" and {len(largest.remedies):,} remedies."
        )
        client = create_app(folder).test_client()
        ways = {
            "in the library": lambda: load_article(kb, largest.id),
            "in the review app": lambda: client.get(f"/article/{largest.id}"),
        }
        for way, opening in ways.items():
            opening()  # The first time compiles the page, and marks the entries as shown.
            wall, cpu = time.perf_counter(), time.process_time()
            opening()
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            print(f"It opens {way} in {wall:.2f} s ({cpu:.2f} s of CPU).")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--entries", type=int, default=100_000)
    parser.add_argument("--kb", type=Path, help="Keep the entries in this folder.")
    parser.add_argument("--index", action="store_true", help="With an index of random vectors.")
    options = parser.parse_args()
    gc.set_threshold(GC_THRESHOLD)  # The commands set this too.
    with tempfile.TemporaryDirectory() as scratch:
        entries, folder = options.kb or Path(scratch, "entries"), Path(scratch, "kb")
        store(entries, range(1, options.entries + 1))
        shutil.copytree(entries, folder)
        model = "--model", "instant", "--cache", Path(scratch, "cache"), "--concurrency", 16
        rows = [["First listing, by words", *timed(folder)]]
        with KnowledgeBase.open(folder) as kb, random_index(kb, wanted=options.index):
            rows.append(["First pass of a model", *timed(folder, *model)])
        rows.append(["Unchanged rerun", *timed(folder, *model)])
        store(folder, range(options.entries + 1, options.entries + 11))
        rows.append(["Ten new threads", *timed(folder, *model)])
        columns = "Time", "CPU", "Memory", "Requests", "Tokens", "Longest, in characters"
        print_table((f"{options.entries:,} entries", *columns), rows)
        time_opening(folder)


if __name__ == "__main__":
    main()
