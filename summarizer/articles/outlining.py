"""Decides which entries share an article, and gives each article the id that it had before."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

from summarizer.articles.same_error import Signature, errors_asked_about, group_signatures
from summarizer.articles.same_question import group_questions
from summarizer.facts.families import family_of, shipped_families
from summarizer.kb import KnowledgeBase
from summarizer.kb.article_store import ArticleStore, Outline
from summarizer.kb.meanings import Meanings

LEAST_THREADS = 2


def regroup(kb: KnowledgeBase) -> list[Outline]:
    store = ArticleStore(kb.database)
    stamp = store.stamp()
    outlines = _with_lasting_ids(list(_groups(kb, store)), store.history())
    store.save(outlines, stamp)
    return outlines


def _groups(kb: KnowledgeBase, store: ArticleStore) -> Iterator[Outline]:
    """Each has, in place of an id, the signature or the entry id that founded it."""
    families: dict[str, str | None] = {}
    with_signature: dict[str, list[int]] = defaultdict(list)
    questions = []
    for key, entry in store.all_entries():
        if entry.status == "not_a_question":
            continue
        for error in errors_asked_about(entry):
            if error.signature not in families:
                family = family_of(error, shipped_families())
                families[error.signature] = family.name if family else None
            with_signature[error.signature].append(key)
        if not entry.errors:
            questions.append((key, entry.title, entry.id))

    # Errors that only ever come together make one article.
    signatures = [Signature(*pair) for pair in families.items()]
    together: dict[tuple[int, ...], list[Signature]] = defaultdict(list)
    for places in group_signatures(signatures):
        alike = [signatures[place] for place in places]
        keys = {key for each in alike for key in with_signature[each.text]}
        if len(keys) >= LEAST_THREADS:
            together[tuple(sorted(keys))] += alike
    for members, alike in together.items():
        yield Outline(
            id=alike[0].text,
            family=next((each.family for each in alike if each.family), None),
            signatures=tuple(each.text for each in alike),
            keys=members,
        )

    asked = [key for key, _, _ in questions]
    titles = [title for _, title, _ in questions]
    for places in group_questions(asked, titles, Meanings(kb.database)):
        if len(places) >= LEAST_THREADS:
            yield Outline(id=questions[places[0]][2], keys=tuple(asked[p] for p in places))


def _with_lasting_ids(groups: list[Outline], history: Sequence[tuple[str, int]]) -> list[Outline]:
    """An old id goes to the group that has most of its entries. A group that gets several takes
    the oldest, and keeps the others as its former ids."""
    holding: dict[int, list[int]] = defaultdict(list)
    for place, outline in enumerate(groups):
        for key in outline.keys:
            holding[key].append(place)
    shared: dict[str, Counter[int]] = defaultdict(Counter)
    for article_id, key in history:
        shared[article_id].update(holding.get(key, ()))

    founded = {_id_from(outline.id): place for place, outline in enumerate(groups)}
    inherited: dict[int, list[str]] = defaultdict(list)
    for article_id, overlap in shared.items():
        # A thread may have two errors, so a founding signature says more than shared threads do.
        if article_id in founded and groups[founded[article_id]].signatures:
            inherited[founded[article_id]].append(article_id)
        elif overlap:
            heir = max(overlap, key=lambda place: (overlap[place], -len(groups[place].keys)))
            inherited[heir].append(article_id)

    outlines = []
    for place, outline in enumerate(groups):
        fresh = (_id_from(outline.id + "+" * tries) for tries in count())
        first, *former = inherited[place] or [next(new for new in fresh if new not in shared)]
        outlines.append(outline.but(id=first, former_ids=tuple(former)))
    return outlines


def _id_from(founder: str) -> str:
    return "a-" + hashlib.sha256(founder.encode(errors="replace")).hexdigest()[:10]
