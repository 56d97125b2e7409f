"""How often search has the right thread in its top three, by words alone and with the index.

    python benchmarks/search_quality.py [--data DIR] [--kb DIR]

The entries are made with no model. A --kb folder is reused, which saves embedding them again.
"""

import argparse
import json
import random
import re
import tempfile
from pathlib import Path

from real_suites import FITTED, add_data_option

import summarizer
from summarizer.embedding import install
from summarizer.entry import Entry
from summarizer.kb import KnowledgeBase
from summarizer.kb.embeddings import EmbeddingIndex

THREADS = 1861  # Those that have a query, and others drawn at random.
ERROR_LINE = re.compile(r"\w*(?:Error|Exception): .{15,250}")

Cases = list[tuple[str, str]]  # Each is a query and the id of the entry that it should find.


def fill(kb: KnowledgeBase, data: Path, asked: set[tuple[int, str]], scratch: Path) -> None:
    dumps = [data / suite / "dumps" for suite in FITTED]
    summarizer.summarize(*dumps, kb=scratch / "all", cache=scratch / "cache", model="none")
    with KnowledgeBase.open(scratch / "all") as everything:
        entries = list(everything.entries())
        random.Random(0).shuffle(entries)
        entries.sort(key=lambda e: (e.topic_id, e.title) not in asked and not pasted(everything, e))
        for entry in sorted(entries[:THREADS], key=lambda entry: entry.id):
            kb.store(entry, everything.thread(entry.id), fingerprint="", recipe="")


def pasted(kb: KnowledgeBase, entry: Entry) -> str | None:
    """An error line of a PyTorch question, drawn without the product's own finder."""
    lines = ERROR_LINE.findall(kb.thread(entry.id).posts[0].text)
    wanted = lines and "pytorch-pairs" in entry.provenance.source
    return random.Random(entry.topic_id).choice(lines) if wanted else None


def hits(kb: KnowledgeBase, cases: Cases) -> str:
    found = sum(wanted in [e.id for e in kb.search(query)[:3]] for query, wanted in cases)
    return f"{found} of {len(cases)} ({found / len(cases):.2f})"


def report(kb: KnowledgeBase, queries: dict[tuple[int, str], str]) -> None:
    parts: dict[str, Cases] = {"typed, fitted on": [], "typed, held out": [], "error lines": []}
    for entry in kb.entries():
        if query := queries.get((entry.topic_id, entry.title)):
            part = "typed, held out" if entry.topic_id % 2 else "typed, fitted on"
            parts[part].append((query, entry.id))
        if line := pasted(kb, entry):
            parts["error lines"].append((line, entry.id))
    kb.embed(kb.entries_to_embed())
    fused = {name: hits(kb, cases) for name, cases in parts.items()}
    index = EmbeddingIndex(kb.database).path
    aside = index.rename(index.with_suffix(".aside"))
    print(f"{f'Among {kb.count():,} threads':<24}{'words alone':>20}{'with the index':>20}")
    for name, cases in parts.items():
        print(f"{name:<24}{hits(kb, cases):>20}{fused[name]:>20}")
    aside.rename(index)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_data_option(parser)
    parser.add_argument("--kb", type=Path, help="Keep the knowledge base in this folder.")
    options = parser.parse_args()
    recorded = options.data / "recorded.jsonl"
    if not recorded.is_file():
        raise SystemExit(f"Skipped: there is no {recorded}. Give its folder as --data.")
    lines = map(json.loads, recorded.read_text(encoding="utf-8").splitlines())
    queries = {(line["topic_id"], line["title"]): line["query"] for line in lines if line["query"]}
    install()
    with (
        tempfile.TemporaryDirectory() as scratch,
        KnowledgeBase.open(options.kb or Path(scratch, "kb"), create=True) as kb,
    ):
        if not kb.count():
            fill(kb, options.data, set(queries), Path(scratch))
        report(kb, queries)


if __name__ == "__main__":
    main()
