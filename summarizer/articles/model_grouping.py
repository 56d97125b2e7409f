"""Has a model place new threads in articles. Code proposes the candidates, and the model decides.

A large forum does not fit into one request, so this goes in passes. The first two show each new
thread with its nearest neighbours. Later ones show each group with the neighbours that it has not
met yet, for as long as it grows.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from summarizer.articles.by_words import family_name
from summarizer.articles.candidates import Neighbours, nearest, normalised, pack, thread_vectors
from summarizer.articles.contents import Contents
from summarizer.articles.group_step import Candidate, GroupStep, MatchedRows, Matches
from summarizer.articles.members import brief
from summarizer.articles.placing import ThreadGroup, place
from summarizer.articles.prompts import Author
from summarizer.articles.records import Placement, Records
from summarizer.articles.workspace import Workspace
from summarizer.embedding import Vectors
from summarizer.run.runner import Runner

FEW_NEIGHBOURS, MANY_NEIGHBOURS = 8, 20
TOKENS_AN_ITEM = 100
PASSES_FOR_THREADS, MOST_PASSES = 2, 6
EXAMPLES = 3  # The threads by which an article is shown.


@dataclass(slots=True)
class _Item:
    """A thread, an article, or what the model has joined so far."""

    keys: list[int]
    loose: list[int]  # Those of `keys` that are in none of `articles`.
    articles: list[str] = field(default_factory=list)
    title: str | None = None
    kept: bool = False
    hidden: bool = False
    is_new: bool = False
    requests: set[int] = field(default_factory=set)  # The numbers of those that have shown it.


class Grouping:
    def __init__(self, workspace: Workspace, author: Author, wanted: set[int]) -> None:
        """Only the threads among `wanted` are shown to the model."""
        self._workspace = workspace
        self._members = {key: each for key, each in workspace.members.items() if key in wanted}
        self._author = author
        self._recipe = author.recipe("group")
        placements = workspace.records.placements
        self.new = {k for k in self._members if self._is_new(k, placements[k])}
        self._items = dict(enumerate(self._first_items(workspace.records)))
        self._requests = 0
        self.failures: list[str] = []

    def run(self, runner: Runner) -> bool:
        """False while a reply is awaited. Then nothing is stored, so that the next command makes
        the same requests and finds their replies."""
        asking = [row for row, item in self._items.items() if item.is_new]
        if not asking or len(self._items) < 2:
            return True
        vectors = self._vectors()
        for number in range(1, MOST_PASSES + 1):
            # Groups get more neighbours, and so do threads if one request has room for them all.
            fit = len(asking) * MANY_NEIGHBOURS * TOKENS_AN_ITEM <= self._author.room("group")
            many = fit or number > PASSES_FOR_THREADS
            steps = self._steps(vectors, asking, MANY_NEIGHBOURS if many else FEW_NEIGHBOURS)
            results = runner.run_steps(steps, title="Grouping")
            if None in results and not runner.totals.stopped:
                return False
            self.failures += [str(each) for each in results if isinstance(each, Exception)]
            matches = [each for each in results if isinstance(each, Matches)]
            self._note_meetings(matches)
            joined = [self._join(vectors, match) for each in matches for match in each.found]
            if len(steps) < 2 or runner.totals.stopped:
                break
            asking = [row for row, item in self._items.items() if item.is_new]
            if number == PASSES_FOR_THREADS:
                asking = [row for row in asking if len(self._items[row].keys) > 1]
            elif number > PASSES_FOR_THREADS:
                asking = joined
        cut_short = bool(self.failures or runner.totals.stopped)
        self._workspace.change(lambda records: self._store(records, cut_short))
        return True

    def _is_new(self, key: int, placement: Placement) -> bool:
        changed = placement.digest != self._members[key].problem_digest()
        redone = self._author.force and placement.recipe != self._recipe
        return not placement.pinned and (placement.by == "words" or changed or redone)

    def _first_items(self, records: Records) -> Iterator[_Item]:
        for article_id, threads in records.threads().items():
            if keys := [key for key in threads if key in self._members and key not in self.new]:
                record = records.articles[article_id]
                contents = Contents(records, article_id, threads, self._members)
                yield _Item(
                    keys=keys,
                    loose=[],
                    articles=[article_id],
                    title=contents.texts(record, keys).get("title") if self.new else None,
                    kept=record.kept,
                    hidden=record.hidden,
                    is_new=record.may_have_twin,
                )
        for key in self._members:
            placement = records.placements[key]
            if key in self.new or not (placement.article or placement.pinned):
                yield _Item(keys=[key], loose=[key], is_new=key in self.new)

    def _vectors(self) -> Vectors:
        """An item's row is the mean of its threads' vectors."""
        keys = [key for item in self._items.values() for key in item.keys]
        vectors = thread_vectors(self._workspace.kb, keys, [self._members[key] for key in keys])
        start = 0
        for row, item in self._items.items():
            vectors[row] = vectors[start : start + len(item.keys)].sum(axis=0)
            start += len(item.keys)
        return normalised(vectors[: len(self._items)])

    def _steps(self, vectors: Vectors, asking: list[int], neighbours: int) -> list[GroupStep]:
        items = self._items
        near = nearest(vectors, asking, items, neighbours)
        pairs = [
            pair
            for pair in (*self._same_errors(set(asking)), *near)
            if items[pair.one].requests.isdisjoint(items[pair.other].requests)
        ]
        texts = {row: self._text(items[row]) for row in {r for _, *rows in pairs for r in rows}}
        sizes = {row: self._author.count(text) for row, text in texts.items()}
        return [
            GroupStep(self._author, [self._candidate(row, texts[row]) for row in rows])
            for rows in pack(pairs, sizes, self._author.room("group"))
        ]

    def _candidate(self, row: int, text: str) -> Candidate:
        item = self._items[row]
        is_new_thread = item.is_new and len(item.keys) == 1 and not item.articles
        error = self._members[item.keys[0]].main_error if is_new_thread else None
        known_error = error.signature if error and family_name(error) else None
        return Candidate(row, text, item.kept, known_error)

    def _same_errors(self, asking: set[int]) -> Iterator[Neighbours]:
        """Chains the new items that have a main error to the two largest items that have it."""
        having = defaultdict(list)
        for row in sorted(self._items, key=lambda row: -len(self._items[row].keys)):
            for signature in {self._members[key].signature for key in self._items[row].keys}:
                having[signature].append(row)
        for signature, rows in having.items():
            chain = [*rows[:2], *(row for row in rows[2:] if row in asking)]
            if signature and not asking.isdisjoint(chain):
                yield from (Neighbours(1.0, *pair) for pair in pairwise(chain))

    def _text(self, item: _Item) -> str:
        shown = [self._thread_text(key) for key in item.keys[:EXAMPLES]]
        if not (item.articles or shown[1:]):
            return shown[0]
        heading = f"Article: {brief(item.title, 150)}" if item.title else "Article"
        return "\n    - ".join([f"{heading}, with threads such as:", *shown])

    def _thread_text(self, key: int) -> str:
        member = self._members[key]
        parts = [brief(member.title, 150), brief(member.problem, 300)]
        if member.main_error:
            parts.append(f"Error: {brief(member.main_error.text, 200)}")
        if member.problem == member.title and (hint := member.root_cause or member.fix):
            # A bare title often says too little, and the answer then hints at the question.
            parts.append(f"Answer: {brief(hint, 200)}")
        return " | ".join(dict.fromkeys(parts))

    def _note_meetings(self, matches: list[Matches]) -> None:
        for each in matches:
            self._requests += 1
            for row in each.compared:
                self._items[row].requests.add(self._requests)

    def _join(self, vectors: Vectors, match: MatchedRows) -> int:
        items = self._items
        first, *others = sorted(
            match.rows, key=lambda r: (not items[r].kept, -len(items[r].keys), r)
        )
        joined = items[first]
        vectors[first] *= len(joined.keys)
        for row in others:
            if joined.hidden and items[row].articles:
                continue  # Only the keeper hides an article.
            item = items.pop(row)
            vectors[first] += vectors[row] * len(item.keys)
            joined.keys += item.keys
            joined.loose += item.loose
            joined.articles += item.articles
            joined.requests |= item.requests
        normalised(vectors[first : first + 1])
        joined.title, joined.is_new = joined.title or match.problem, True
        return first

    def _store(self, records: Records, cut_short: bool) -> None:
        """The keeper may have decided something while the model worked, and that stands."""
        items = [item for item in self._items.values() if item.is_new and item.requests]
        groups = []
        for item in items:
            articles = list(dict.fromkeys(map(records.current_id, item.articles)))
            threads = [key for key in item.loose if not records.placements[key].pinned]
            groups.append(ThreadGroup(threads, articles))
        place(records, self._workspace.members, groups, "model", self._recipe)
        for item in items:
            article_id = records.placements[item.keys[0]].article
            if article_id and records.articles[article_id].may_have_twin != cut_short:
                records.change_article(article_id, may_have_twin=cut_short)
