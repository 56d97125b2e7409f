"""How often search finds the right thread, by words alone and with the embedding index.

    python -m benchmarks.search_quality [--data DIR] [--kb DIR] [--recorded FILE]

Each forum has a knowledge base of its own. Its entries are a large model's where one was recorded,
and are otherwise made with no model. A --kb folder is reused, which saves embedding them again.
"""

import argparse
import random
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import summarizer
from benchmarks.real_suites import FITTED, add_data_option
from benchmarks.replaying import load_records, read_lines, replay
from benchmarks.tables import print_table
from summarizer.embedding import install
from summarizer.entry import Entry
from summarizer.kb import KnowledgeBase
from summarizer.kb.embeddings import EmbeddingIndex
from summarizer.kb.query import parse
from summarizer.score.calibration import shipped_calibration

ERROR_LINE = re.compile(r"\w*(?:Error|Exception): .{15,250}")
RESULTS_READ = 100  # The earlier threads are picked from this many.


def lines_about(path: Path, suite: str) -> list[dict[str, Any]]:
    if not path.is_file():
        raise SystemExit(f"Skipped: there is no {path}. Give its folder as --data.")
    return [line for line in read_lines(path) if line["suite"] == suite]


def add_forum_options(parser: argparse.ArgumentParser) -> None:
    add_data_option(parser)
    parser.add_argument("--kb", type=Path, help="Keep the knowledge bases in this folder.")
    parser.add_argument(
        "--recorded",
        type=Path,
        action="append",
        default=[],
        help="More of a model's answers, in the form of recorded-2.jsonl.",
    )


def forum_kb(
    data: Path, suite: str, folder: Path, recorded: Sequence[Path] | None
) -> KnowledgeBase:
    """With an embedding index. Where `recorded` is None, all its entries are made with no model."""
    kb = folder / (f"{suite}-no-model" if recorded is None else suite)
    if not kb.exists():
        files = [] if recorded is None else [data / "recorded-2.jsonl", *recorded]
        records = [r for file in files for r in load_records(file, data) if r.suite == suite]
        summarizer.summarize(data / suite / "dumps", kb=kb, model="none")
        with KnowledgeBase.open(kb) as base:
            ids = {entry.topic_id: entry.id for entry in base.entries()}
            for each in replay(records, shipped_calibration(), None):
                entry = each.entry.but(id=ids[each.entry.topic_id])
                base.store(entry, base.thread(entry.id), fingerprint="", recipe="")
    install()
    base = KnowledgeBase.open(kb)
    base.embed(base.entries_to_embed())
    return base


@contextmanager
def without_index(kb: KnowledgeBase) -> Iterator[None]:
    index = EmbeddingIndex(kb.database).path
    aside = index.rename(index.with_suffix(".aside"))
    try:
        yield
    finally:
        aside.rename(index)


def question_of(kb: KnowledgeBase, entry: Entry) -> str:
    return f"{entry.title}\n\n{kb.thread(entry.id).posts[0].text}"


def share(hits: Sequence[bool]) -> str:
    return f"{sum(hits)} of {len(hits)} ({sum(hits) / max(len(hits), 1):.2f})"


def trials(kb: KnowledgeBase, data: Path, suite: str) -> Iterator[tuple[str, bool]]:
    """The name of each kind of query, and whether one such query found its thread."""
    entries = {entry.topic_id: entry for entry in kb.entries()}

    def part(topic_id: int) -> str:
        return "held out" if topic_id % 2 else "fitted on"

    def in_top_three(query: str, topic_id: int) -> bool:
        return topic_id in [entry.topic_id for entry in kb.search(query, limit=3)]

    for line in lines_about(data / "linked.jsonl", suite):
        asking = entries[line["topic_id"]]
        query = parse(question_of(kb, asking))
        found = (
            m.entry for m in kb.searching().matches(query, RESULTS_READ, leaving_out=asking.id)
        )
        earlier = [e.topic_id for e in found if (e.created_at or "") < (asking.created_at or "")]
        yield f"Whole questions, {part(asking.topic_id)}", bool({*earlier[:5]} & {*line["linked"]})
    for line in lines_about(data / "recorded.jsonl", suite):
        if query := line["query"]:
            yield f"Typed queries, {part(line['topic_id'])}", in_top_three(query, line["topic_id"])
    for topic_id, entry in entries.items() if suite == "pytorch-pairs" else ():
        # The lines are drawn without the product's own finder, so that its misses count.
        if lines := ERROR_LINE.findall(kb.thread(entry.id).posts[0].text):
            chance = random.Random(topic_id)
            pasted = chance.choice(lines)
            yield "Error lines", in_top_three(pasted, topic_id)
            yield "Error lines, other numbers", in_top_three(renumbered(pasted, chance), topic_id)


def renumbered(line: str, chance: random.Random) -> str:
    return re.sub(r"\b\d+", lambda _: str(chance.randrange(2, 999)), line)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_forum_options(parser)
    options = parser.parse_args()
    by_words, with_index = defaultdict(list), defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.kb or Path(scratch)
        for suite in FITTED:
            with forum_kb(options.data, suite, folder, options.recorded) as kb:
                for name, hit in trials(kb, options.data, suite):
                    with_index[name].append(hit)
                with without_index(kb):
                    for name, hit in trials(kb, options.data, suite):
                        by_words[name].append(hit)
    rows = [[name, share(by_words[name]), share(with_index[name])] for name in sorted(by_words)]
    print_table(("", "Words alone", "With the index"), rows)


if __name__ == "__main__":
    main()
