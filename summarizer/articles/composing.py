"""Makes an article from its entries, with no model."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from summarizer.articles.article import Article, Finding, Link, Remedy
from summarizer.articles.remedies import group_alike, group_texts
from summarizer.articles.wordings import Wording, with_wording
from summarizer.declared_fields import DIAGNOSIS
from summarizer.entry import STATUSES, WITH_FIX, Entry
from summarizer.facts.versions import versions_of
from summarizer.kb import KnowledgeBase
from summarizer.kb.article_store import ArticleStore, Outline
from summarizer.locate.roles import without_solved_mark


def compose(kb: KnowledgeBase, outline: Outline, members: Mapping[int, Entry]) -> Article:
    links = {
        entry.id: Link(
            entry=entry.id,
            title=entry.title,
            url=kb.thread(entry.id).post_url(entry.fix_posts[0]) if entry.fix_posts else entry.url,
            status=entry.status,
        )
        for entry in members.values()
    }
    entries = sorted(members.values(), key=best_first)
    by_id = {entry.id: entry for entry in entries}
    fixes = {entry.id: entry.fix for entry in entries if entry.fix and entry.status in WITH_FIX}
    remedies = [
        _remedy([by_id[each] for each in ids], links) for ids in group_alike(fixes, "fix", kb)
    ]
    wanted = set(outline.signatures)
    errors = [error for entry in entries for error in entry.errors if error.signature in wanted]
    counts = Counter(error.signature for error in errors)
    # Among equals the first stored wins, so that a review does not rename the article.
    signatures = sorted(filter(counts.get, outline.signatures), key=lambda text: -counts[text])
    statuses = Counter(entry.status for entry in entries)
    asked = members[min(members)].title
    article = Article(
        id=outline.id,
        former_ids=outline.former_ids,
        kind="error" if signatures else "question",
        title=signatures[0] if signatures else without_solved_mark(asked) or asked,
        family=outline.family,
        signatures=tuple(signatures),
        example=next((error.text for error in errors if error.signature == signatures[0]), None),
        entries=tuple(by_id),
        confirmed=statuses["confirmed"],
        suggested=statuses["suggested"],
        unresolved=statuses["unresolved"],
        resolved_share=round(statuses["confirmed"] / len(entries), 4),
        remedies=tuple(sorted(remedies, key=lambda each: (-each.confirmed, -each.suggested))),
        diagnosis=_findings((entry.id, step) for entry in entries for step in _diagnosis(entry)),
        failed_attempts=_findings(
            (entry.id, attempt) for entry in entries for attempt in entry.failed_attempts
        ),
        open_threads=tuple(links[entry.id] for entry in entries if entry.status == "unresolved"),
    )
    if stored := ArticleStore(kb.database).wording(outline.id):
        return with_wording(article, by_id, Wording.model_validate_json(stored))
    return article


def is_reviewed(entry: Entry) -> bool:
    return entry.review.state in ("approved", "edited")


def best_first(entry: Entry) -> tuple[object, ...]:
    return (
        entry.review.state != "edited",
        not is_reviewed(entry),
        STATUSES.index(entry.status),
        bool(entry.doubts),
        -(entry.confidence or 0),
        entry.topic_id,
        entry.id,
    )


def _remedy(entries: Sequence[Entry], links: Mapping[str, Link]) -> Remedy:
    versions: dict[str, set[str]] = defaultdict(set)
    for entry in entries:
        for name, version in (versions_of(entry.environment) or {}).items():
            versions[name].add(version)
    text = entries[0].fix or ""
    causes = (entry.root_cause for entry in entries if entry.root_cause)
    return Remedy(
        id=f"r-{min(entry.id for entry in entries)}",
        text=text,
        entries=tuple(entry.id for entry in entries),
        confirmed=sum(entry.status == "confirmed" for entry in entries),
        suggested=sum(entry.status == "suggested" for entry in entries),
        cause=next(causes, None),
        versions={
            name: tuple(sorted(found, key=lambda version: [*map(int, version.split("."))]))
            for name, found in sorted(versions.items())
        },
        links=tuple(links[entry.id] for entry in entries),
        reviewed=is_reviewed(entries[0]),
    )


def _diagnosis(entry: Entry) -> tuple[str, ...]:
    value = entry.fields.get(DIAGNOSIS)
    return (value,) if isinstance(value, str) else value if isinstance(value, tuple) else ()


def _findings(said: Iterable[tuple[str, str]]) -> tuple[Finding, ...]:
    """Takes pairs of an entry's id and a text. What most threads say comes first."""
    pairs = list(said)
    findings = (
        Finding(
            text=pairs[places[0]][1],
            entries=tuple(dict.fromkeys(pairs[place][0] for place in places)),
        )
        for places in group_texts([text for _, text in pairs])
    )
    return tuple(sorted(findings, key=lambda finding: -len(finding.entries)))
