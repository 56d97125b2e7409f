"""Records groups of threads as articles, so that each article keeps the id that it had."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from summarizer.articles.members import Members
from summarizer.articles.records import Judge, Records

LEAST_THREADS = 2  # To found an article. Once it has an address, one thread keeps it.


@dataclass(slots=True)
class ThreadGroup:
    """Threads and articles that have the same problem."""

    threads: list[int]  # The keys of the threads to place. Those of `articles` are not repeated.
    articles: list[str] = field(default_factory=list)


def place(
    records: Records, members: Members, groups: Sequence[ThreadGroup], by: Judge, recipe: str = ""
) -> None:
    """An article that all its threads leave passes its id to the group that has most of them."""
    moving = {key for group in groups for key in group.threads}
    staying = {records.placements[key].article for key in members.keys() - moving}
    staying.update(name for group in groups for name in group.articles)
    vacated = [
        name for name, each in records.articles.items() if not (name in staying or each.kept)
    ]
    earlier = [[records.placements[key].article for key in group.threads] for group in groups]
    age = {name: number for number, name in enumerate(records.articles)}
    for group, inherited in zip(groups, inherited_ids(earlier, vacated), strict=True):
        named = sorted(
            group.articles, key=lambda name: (not records.articles[name].kept, age[name])
        )
        ids = [*named, *inherited]
        target = ids[0] if ids else _founded(records, members, group)
        for name in ids[1:]:
            if not records.articles[name].kept:
                records.change_article(name, merged_into=target)
        if target and len(named) > 1:
            records.change_article(target, may_repeat_remedies=True)
        for key in group.threads:
            digest = members[key].problem_digest()
            records.change_placement(key, article=target, by=by, digest=digest, recipe=recipe)
    records.follow_merges()


def inherited_ids(earlier: Sequence[Collection[str | None]], ids: Iterable[str]) -> list[list[str]]:
    """Gives each of `ids` to the group in which most members had it. `earlier` holds, for each
    group, the ids that its members had."""
    shares: dict[str | None, Counter[int]] = defaultdict(Counter)
    for number, had in enumerate(earlier):
        for name in had:
            shares[name][number] += 1
    inherited: list[list[str]] = [[] for _ in earlier]
    for name in ids:
        if share := shares.get(name):
            *_, heir = min((-n, -len(earlier[number]), number) for number, n in share.items())
            inherited[heir].append(name)
    return inherited


def _founded(records: Records, members: Members, group: ThreadGroup) -> str | None:
    if len(group.threads) < LEAST_THREADS:
        return None
    founder = members[min(group.threads)]
    return records.add_article(founder.signature or founder.id)
