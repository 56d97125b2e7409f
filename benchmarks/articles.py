"""How well remedies are grouped, and the time and memory that articles take at scale.

    python benchmarks/articles.py [--entries N] [--kb DIR] [--index]

The synthetic knowledge base is that of benchmarks/search.py, and a --kb folder is reused.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from invented_remedies import FITTING, HELD_OUT
from search import build, random_index
from summarizer.articles.remedies import group_texts

from summarizer.embedding import Embed, install, installed_model
from summarizer.kb import KnowledgeBase


def pairs_found(errors: dict[str, list[list[str]]], embed: Embed | None) -> str:
    same, merged = set(), set()
    for remedies in errors.values():
        texts = sorted(text for remedy in remedies for text in remedy)
        for remedy in remedies:
            same.update(itertools.combinations(sorted(remedy), 2))
        for places in group_texts(texts, embed(texts) if embed else None):
            merged.update(itertools.combinations([texts[place] for place in places], 2))
    return f"{len(same & merged)} of {len(same)} like pairs merged, {len(merged - same)} wrongly"


def time_command(folder: Path) -> None:
    command = [sys.executable, "-m", "summarizer", "articles", "--json", "--kb", str(folder)]
    started = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("summarize articles failed")
    print(
        f"{time.monotonic() - started:.0f} s ({used.ru_utime + used.ru_stime:.0f} s of CPU),"
        f" {used.ru_maxrss / 1024:.0f} MB at most"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--entries", type=int, default=100_000)
    parser.add_argument("--kb", type=Path, help="Keep the knowledge base in this folder.")
    parser.add_argument("--index", action="store_true", help="With an index of random vectors.")
    options = parser.parse_args()
    install()
    for name, errors in (("fitted on", FITTING), ("held out", HELD_OUT)):
        print(f"Remedies {name}, by words: {pairs_found(errors, None)}")
        print(f"Remedies {name}, with the index: {pairs_found(errors, installed_model())}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.kb or Path(scratch)
        with KnowledgeBase.open(folder, create=True) as kb:
            build(kb, options.entries)
            with random_index(kb, wanted=options.index):
                print(f"Articles from {kb.count():,} entries: ", end="", flush=True)
                time_command(folder)


if __name__ == "__main__":
    main()
