"""Scores a knowledge base's articles against a reference that was made from the threads alone.

    python -m benchmarks.article_quality --kb DIR evals/article-labels/pytorch-pairs.jsonl

Each line of the reference is one problem: its `threads`, those that are `borderline`, and the
threads of each of its `remedies`, all by topic id. Borderline threads count neither way.
"""

import argparse
from collections.abc import Collection, Iterable
from itertools import combinations
from pathlib import Path

from pydantic import BaseModel

from benchmarks.tables import print_table
from summarizer.articles import load_articles
from summarizer.kb import KnowledgeBase

LARGEST = 20
Pair = tuple[int, int]


class Problem(BaseModel):
    threads: set[int]
    borderline: set[int] = set()
    remedies: list[set[int]] = []

    def pairs(self) -> set[Pair]:
        """The pairs of threads that share a remedy."""
        return {pair for remedy in self.remedies for pair in combinations(sorted(remedy), 2)}

    def with_remedy(self) -> set[int]:
        return set().union(*self.remedies)


def articles_in(folder: Path) -> list[Problem]:
    with KnowledgeBase.open(folder) as kb:

        def topics(entry_ids: Iterable[str]) -> set[int]:
            return {kb.entry(entry_id).topic_id for entry_id in entry_ids}

        return [
            Problem(threads=topics(a.entries), remedies=[topics(r.entries) for r in a.remedies])
            for a in load_articles(kb)
        ]


def closest(problem: Problem, among: Collection[Problem]) -> Problem:
    """The one that shares most threads with it, or an empty one."""
    shared = (each for each in among if each.threads & problem.threads)
    return max(
        shared, key=lambda each: len(each.threads & problem.threads), default=Problem(threads=set())
    )


def scores(articles: list[Problem], reference: list[Problem]) -> dict[str, tuple[int, int]]:
    """Each measure as a count and the total that it is a share of."""
    matched = [(article, closest(article, reference)) for article in articles[:LARGEST]]
    known = [(article, truth) for article, truth in matched if truth.threads]
    largest = sorted(reference, key=lambda problem: -len(problem.threads))[:LARGEST]
    made, true = set(), set()
    for article, truth in known:
        # Remedies are judged on the threads to which both give one.
        both = article.with_remedy() & truth.with_remedy()
        made |= {pair for pair in article.pairs() if both.issuperset(pair)}
        true |= {pair for pair in truth.pairs() if both.issuperset(pair)}
    return {
        "Threads that belong and are there": (
            sum(len(article.threads & truth.threads) for article, truth in known),
            sum(len(truth.threads) for _, truth in known),
        ),
        "Threads there that do not belong": (
            sum(len(a.threads - truth.threads - truth.borderline) for a, truth in matched),
            sum(len(article.threads) for article, _ in matched),
        ),
        "Articles whose problem the reference lacks": (len(matched) - len(known), len(matched)),
        "Threads of the reference's largest problems that are together": (
            sum(len(closest(truth, articles).threads & truth.threads) for truth in largest),
            sum(len(truth.threads) for truth in largest),
        ),
        "Pairs of fixes in one remedy: precision": (len(made & true), len(made)),
        "Pairs of fixes in one remedy: recall": (len(made & true), len(true)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("reference", type=Path)
    parser.add_argument("--kb", type=Path, required=True)
    options = parser.parse_args()
    lines = options.reference.read_bytes().splitlines()
    found = scores(articles_in(options.kb), [Problem.model_validate_json(line) for line in lines])
    rows = [
        [name, f"{count / total:.2f}" if total else "", f"{count} of {total}"]
        for name, (count, total) in found.items()
    ]
    print_table((f"The {LARGEST} largest articles", "Share", "Count"), rows)


if __name__ == "__main__":
    main()
