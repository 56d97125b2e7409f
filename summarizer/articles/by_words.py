"""Places new and changed threads by their words, until a model or the keeper decides better."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from summarizer.articles.alike import alike_advice, alike_errors, alike_questions, says_enough
from summarizer.articles.members import Member, Members, best_first
from summarizer.articles.placing import ThreadGroup, inherited_ids, place
from summarizer.articles.records import Placement, Records, Sorting
from summarizer.entry import ErrorLine
from summarizer.facts.families import Family, family_of, shipped_families
from summarizer.kb.article_store import ArticleStore


class _Advice(NamedTuple):
    key: int
    text: str
    attempt: int | None  # Its place among the entry's failed attempts, or None for the fix.


def needs_placing(placement: Placement, member: Member) -> bool:
    """Words never overrule a model or the keeper, even where the entry has changed since."""
    free = placement.by == "words" and not placement.pinned
    return free and placement.digest != member.problem_digest()


def needs_sorting(placement: Placement, member: Member) -> bool:
    if not (placement.article and placement.sorting):
        return bool(placement.article)
    # A thread that has gained a fix is not left out of the remedies until a model has seen it.
    free = placement.sorting.by == "words" or (
        placement.sorting.by == "model" and not placement.sorting.offers
    )
    return free and placement.sorting.digest != member.text_digest()


def family_name(error: ErrorLine, own_families: tuple[Family, ...] = ()) -> str | None:
    family = family_of(error, own_families or shipped_families())
    return family.name if family else None


def place_by_words(records: Records, members: Members, unpublished: Members) -> None:
    """Unpublished threads found no article, but they lead new threads to the one they are in."""
    placements = records.placements
    new = {key for key, member in members.items() if needs_placing(placements[key], member)}
    known = members | {key: each for key, each in unpublished.items() if placements[key].article}
    groups = []
    for keys in _same_problems(records.store, known, new):
        if new.isdisjoint(keys):
            continue
        settled = [placements[key] for key in keys if key not in new]
        votes = Counter(each.article for each in settled if each.article)
        threads = [key for key in keys if key in new or _is_loose(placements[key])]
        groups.append(ThreadGroup(threads, [name for name, _ in votes.most_common(1)]))
    place(records, members, groups, "words")


def sort_by_words(records: Records, members: Members) -> None:
    for article_id, threads in records.threads().items():
        keys = [key for key in threads if key in members]
        if new := {key for key in keys if needs_sorting(records.placements[key], members[key])}:
            _sort_article(records, members, article_id, best_first(keys, members), new)


def _is_loose(placement: Placement) -> bool:
    return placement.by == "words" and not (placement.article or placement.pinned)


def _same_problems(store: ArticleStore, members: Members, new: set[int]) -> Iterator[list[int]]:
    errors: dict[str, ErrorLine] = {}
    with_signature: dict[str | None, list[int]] = defaultdict(list)
    for key, member in sorted(members.items()):
        if (error := member.main_error) and says_enough(error.signature):
            errors.setdefault(error.signature, error)
        with_signature[member.signature if member.signature in errors else None].append(key)
    signatures, questions = list(errors), with_signature[None]
    if not new.issubset(questions):
        families = {signature: family_name(error) for signature, error in errors.items()}
        groups = [
            [key for place in places for key in with_signature[signatures[place]]]
            for places in alike_errors(signatures, list(families.values()))
        ]
        yield from _with_related(store, members, groups, families)
    if not new.isdisjoint(questions):
        titles = [members[key].title for key in questions]
        for places in alike_questions(titles, lambda place: store.question(questions[place])):
            yield [questions[place] for place in places]


def _with_related(
    store: ArticleStore, members: Members, groups: list[list[int]], families: dict[str, str | None]
) -> list[list[int]]:
    """A thread may paste both a general error and the particular one behind it. If no other thread
    has its main error, it joins those whose main error is the other, within one family."""
    group_of = {members[key].signature: group for group in groups for key in group}
    for alone in groups:
        own = members[alone[0]].signature or ""
        if len(alone) == 1 and (family := families[own]):
            related = (
                s for s in store.signatures(alone[0]) if s != own and families.get(s) == family
            )
            if other := next(filter(None, map(group_of.get, related)), None):
                other.append(alone.pop())
    return [group for group in groups if group]


def _sort_article(
    records: Records, members: Members, article_id: str, keys: list[int], new: set[int]
) -> None:
    """A failed attempt is sorted like a fix, so that both count for the same remedy."""
    advice = [_Advice(key, members[key].fix or "", None) for key in keys if members[key].has_fix]
    for key in keys:
        advice += [_Advice(key, text, n) for n, text in enumerate(members[key].failed_attempts)]
    groups = [[advice[n] for n in places] for places in alike_advice([a.text for a in advice])]
    groups = [group for group in groups if any(each.key in new for each in group)]
    earlier = [_remedies_of(records, (a for a in group if a.key in new)) for group in groups]
    in_use = {name for key in keys if key not in new for name in records.remedies_of(key)}
    vacated = sorted({name for had in earlier for name in had} - in_use)
    offers: dict[int, tuple[str, ...]] = {}
    failed: dict[int, dict[str, int]] = defaultdict(dict)
    for group, inherited in zip(groups, inherited_ids(earlier, vacated), strict=True):
        votes = Counter(_remedies_of(records, (each for each in group if each.key not in new)))
        known = [name for name, _ in votes.most_common(1)] or inherited
        remedy_id = known[0] if known else records.add_remedy(article_id, members[group[0].key].id)
        for key, _, attempt in group:
            if attempt is None:
                offers[key] = (remedy_id,)
            elif offers.get(key) != (remedy_id,):
                failed[key].setdefault(remedy_id, attempt)
    for key in new:
        digest = members[key].text_digest()
        sorting = Sorting(by="words", digest=digest, offers=offers.get(key, ()), failed=failed[key])
        records.change_placement(key, sorting=sorting)


def _remedies_of(records: Records, advice: Iterable[_Advice]) -> list[str]:
    """A fix that is in several remedies tells of none, since only a part of it may match."""
    found: list[str] = []
    for key, _, attempt in advice:
        if sorting := records.placements[key].sorting:
            if attempt is None and len(sorting.offers) == 1:
                found += sorting.offers
            found += (name for name, place in sorting.failed.items() if place == attempt)
    return found
