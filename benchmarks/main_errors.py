"""How often the main error and the stated versions are read from real reports of GPU programs.

    python -m benchmarks.main_errors --data FOLDER

evals/main-errors.jsonl has a large model's labels for the 1,037 reports. It holds none of their
text: a label gives where its message stands in the report's title and body. The reader was
developed on the part "working", so only the part "held-out" measures it.
"""

import argparse
import gzip
import json
import re
import time
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.real_suites import ROOT, add_data_option
from benchmarks.tables import print_table
from summarizer.facts.environment import find_environment
from summarizer.facts.error_lines import find_errors, main_error_of
from summarizer.facts.versions import versions_of
from summarizer.sources import scan
from summarizer.thread import Post, Thread

LABELS = ROOT / "evals" / "main-errors.jsonl"
AMONG = "The main error is among `errors`"
MAIN = "It is `main_error`"
INVENTED = "A main error where none was pasted"
VERSION = "A stated torch or Python version is read"
SHARED_WORDS = 0.7  # A label and an error may start or end a few words apart.
SIZES = (1, 10, 100)


def is_same(labelled: str, found: str) -> bool:
    wanted, got = (set(re.findall(r"[a-z]{2,}", text.lower())) for text in (labelled, found))
    shared = len(wanted & got)
    return shared >= SHARED_WORDS * len(wanted) or (len(got) > 1 and got <= wanted)


def outcomes(label: dict[str, Any], report: str, thread: Thread) -> list[tuple[str, bool]]:
    errors = find_errors(thread)
    main = main_error_of(errors, thread)
    labelled = [report[start:end] for start, end in label["messages"]]
    right = [error for error in errors if any(is_same(text, error.text) for text in labelled)]
    found = [(AMONG, bool(right)), (MAIN, main in right)] if labelled else [(INVENTED, bool(main))]
    read = versions_of(find_environment(thread)) or {}
    return found + [(VERSION, read.get(name) == v) for name, v in label["versions"].items()]


def print_accuracy(file: Path, threads: dict[str | None, Thread]) -> None:
    with gzip.open(file, "rt", encoding="utf-8") as stream:
        reports = {r["url"]: f"{r['title']}\n{r['posts'][0]['text']}" for r in json.load(stream)}
    counts: dict[str, Counter[tuple[str, bool]]] = {"working": Counter(), "held-out": Counter()}
    for label in map(json.loads, LABELS.read_text(encoding="utf-8").splitlines()):
        counts[label["part"]].update(outcomes(label, reports[label["url"]], threads[label["url"]]))

    def cell(part: str, name: str) -> str:
        yes, no = counts[part][name, True], counts[part][name, False]
        return f"{yes / (yes + no):.2f} ({yes} of {yes + no})"

    names = (AMONG, MAIN, INVENTED, VERSION)
    print_table(("", *counts), [[name, *(cell(part, name) for part in counts)] for name in names])


def print_times(threads: list[Thread]) -> None:
    """The same text is read as many posts and as few long ones, which should take as long."""
    rows = []
    for size in SIZES:
        parts = (threads[start : start + size] for start in range(0, len(threads), size))
        texts = ["\n".join(thread.posts[0].text for thread in part) for part in parts]
        started = time.process_time()
        for text in texts:
            thread = Thread(topic_id=1, title="", posts=(Post(number=1, text=text),))
            find_errors(thread)
            find_environment(thread)
        seconds = time.process_time() - started
        rows.append([f"{size}", f"{seconds / sum(map(len, texts)) * 1e9:.0f}"])
    print_table(("Reports in one post", "Processor ms for a million characters"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    file = parser.parse_args().data / "gpu-logs" / "dumps" / "issues.json.gz"
    if not file.is_file():
        raise SystemExit(f"Skipped: there is no {file}. Give the data's folder as --data.")
    with scan([file]) as dump:
        threads = [topic.to_thread() for topic in dump]
    print_accuracy(file, {thread.url: thread for thread in threads})
    print_times(threads)


if __name__ == "__main__":
    main()
