"""Makes an article from its contents. Every count, and the order by counts, is worked out here."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from summarizer.articles.article import Article, FailedAttempt, Finding, Link, Remedy
from summarizer.articles.by_words import family_name
from summarizer.articles.contents import Contents, Support, Texts
from summarizer.entry import ErrorLine
from summarizer.facts.families import Family
from summarizer.facts.versions import versions_of
from summarizer.locate.roles import without_solved_mark
from summarizer.locate.terms import stems_of

# An article is about an error if at least this share of its threads paste one.
ERROR_SHARE = 1 / 3


def compose(
    contents: Contents,
    former_ids: Sequence[str],
    *,
    with_hidden: bool,
    own_families: tuple[Family, ...] = (),
) -> Article:
    members = [contents.members[key] for key in contents.keys]
    links = {key: _link(contents, key) for key in contents.keys}
    texts = contents.texts(contents.record, contents.keys)
    remedies, failed_attempts = [], []
    for remedy_id, support in contents.remedies.items():
        if contents.records.remedies[remedy_id].hidden and not with_hidden:
            continue
        if _is_offered(contents, remedy_id, support):
            remedies.append(_remedy(contents, remedy_id, support, links))
        elif support.failed_in:
            failed_attempts.append(_failed_attempt(contents, remedy_id, support))
    in_remedies = {entry_id for remedy in remedies for entry_id in remedy.entries}

    # Among equals the first stored wins, so that a review does not rename the article.
    oldest_first = [contents.members[key] for key in sorted(contents.keys)]
    errors = [member.main_error for member in oldest_first if member.main_error]
    if len(errors) < ERROR_SHARE * len(members):
        errors = []
    signatures = _commonest_first(contents, errors)
    example = next((error for error in errors if error.signature == signatures[0]), None)
    asked = without_solved_mark(oldest_first[0].title) or oldest_first[0].title
    statuses = Counter(member.status for member in members)
    return Article(
        id=contents.id,
        former_ids=tuple(former_ids),
        kind="error" if example else "question",
        title=texts.get("title") or (example.signature if example else asked),
        family=family_name(example, own_families) if example else None,
        signatures=tuple(signatures),
        example=example.text if example else None,
        entries=tuple(member.id for member in members),
        confirmed=statuses["confirmed"],
        suggested=statuses["suggested"],
        unresolved=statuses["unresolved"],
        resolved_share=round(statuses["confirmed"] / len(members), 4),
        remedies=tuple(remedies),
        diagnosis=_diagnosis(contents, texts),
        failed_attempts=tuple(failed_attempts),
        open_threads=tuple(link for link in links.values() if link.status == "unresolved"),
        other_threads=tuple(
            link
            for link in links.values()
            if link.status != "unresolved" and link.entry not in in_remedies
        ),
        summary=texts.get("summary"),
        summary_entries=_ids(contents, (k for s in texts.statements("summary") for k in s.sources)),
        note=_note(contents, former_ids),
        worded_by=next(filter(None, [texts.model, *(each.worded_by for each in remedies)]), None),
        hidden=contents.record.hidden,
    )


def _commonest_first(contents: Contents, errors: Sequence[ErrorLine]) -> list[str]:
    """Where main errors are equally common, the one that more threads have at all comes first."""
    counts = Counter(error.signature for error in errors)
    top = [count for _, count in counts.most_common(2)]
    tied = contents.keys if len(top) == 2 and top[0] == top[1] else []
    pasted = Counter(each for key in tied for each in contents.records.store.signatures(key))
    return sorted(counts, key=lambda signature: (-counts[signature], -pasted[signature]))


def _note(contents: Contents, former_ids: Sequence[str]) -> str | None:
    notes = list(filter(None, map(contents.records.store.note, (contents.id, *former_ids))))
    lost = contents.lost_in(notes)
    return "\n\n".join(note for note in notes if not lost.found_in(note)) or None


def _is_offered(contents: Contents, remedy_id: str, support: Support) -> bool:
    """Sentences that word rules took from one thread may be no advice at all. It takes a second
    thread, a confirmation, a model or a person to make a remedy of them."""
    if len(support.offered_in) != 1:
        return bool(support.offered_in)
    member, record = contents.members[support.offered_in[0]], contents.records.remedies[remedy_id]
    is_guess = member.fix_origin == "extract" and member.status != "confirmed"
    is_written = bool(contents.texts(record, support.threads).by_model)
    return not is_guess or member.read_by_a_person or record.kept or is_written


def _remedy(contents: Contents, remedy_id: str, support: Support, links: dict[int, Link]) -> Remedy:
    record = contents.records.remedies[remedy_id]
    members = [contents.members[key] for key in support.offered_in]
    texts = contents.texts(record, support.threads)
    steps = texts.get("steps")
    by_keeper = bool(texts.by_keeper.get("steps"))
    # What a reviewer wrote for a remedy's only thread is not reworded.
    if len(members) == 1 and members[0].fix_origin == "human" and not by_keeper:
        steps = None
    cause = texts.get("cause")
    if not (cause or "cause" in texts.by_keeper or (steps and texts.get("title"))):
        cause = next((member.root_cause for member in members if member.root_cause), None)
    named = [found for member in members if (found := versions_of(member.environment))]
    return Remedy(
        id=remedy_id,
        title=texts.get("title"),
        when=texts.get("when"),
        text=steps or members[0].fix or "",
        entries=tuple(member.id for member in members),
        confirmed=sum(member.status == "confirmed" for member in members),
        suggested=sum(member.status == "suggested" for member in members),
        failed=len(support.failed_in),
        failed_in=tuple(links[key] for key in support.failed_in),
        cause=cause,
        versions=_versions(named),
        with_versions=len(named),
        links=tuple(links[key] for key in support.offered_in),
        reviewed=by_keeper or (not steps and members[0].read_by_a_person),
        worded_by=texts.model if steps and not by_keeper else None,
        quoted=not steps,
        hidden=record.hidden,
    )


def _failed_attempt(contents: Contents, remedy_id: str, support: Support) -> FailedAttempt:
    record = contents.records.remedies[remedy_id]
    title = contents.texts(record, support.threads).get("title")
    return FailedAttempt(
        id=remedy_id,
        text=title or next(iter(support.failed_in.values())),
        entries=_ids(contents, support.failed_in),
        hidden=record.hidden,
    )


def _diagnosis(contents: Contents, texts: Texts) -> tuple[Finding, ...]:
    """Where nobody has written the checks, they are the entries' steps, the commonest first."""
    if "check" in texts.by_keeper:
        lines = filter(None, map(str.strip, texts.by_keeper["check"].splitlines()))
        return tuple(Finding(text=line, entries=()) for line in lines)
    if texts.statements("check") or texts.statements("title"):
        checks = texts.statements("check")
        return tuple(Finding(text=c.text, entries=_ids(contents, c.sources)) for c in checks)
    steps: dict[object, dict[int, str]] = defaultdict(dict)
    for key in contents.keys:
        for step in contents.members[key].diagnosis:
            steps[stems_of(step) or step].setdefault(key, step)
    return tuple(
        Finding(text=next(iter(said.values())), entries=_ids(contents, said))
        for said in sorted(steps.values(), key=len, reverse=True)
    )


def _versions(named: Iterable[dict[str, str]]) -> dict[str, tuple[str, ...]]:
    versions: dict[str, set[str]] = defaultdict(set)
    for each in named:
        for name, version in each.items():
            versions[name].add(version)
    return {
        name: tuple(sorted(found, key=lambda text: [*map(int, re.findall(r"\d+", text))]))
        for name, found in sorted(versions.items())
    }


def _link(contents: Contents, key: int) -> Link:
    member = contents.members[key]
    url = contents.records.placements[key].fix_url or member.url
    return Link(entry=member.id, title=member.title, url=url, status=member.status)


def _ids(contents: Contents, keys: Iterable[int]) -> tuple[str, ...]:
    return tuple(contents.members[key].id for key in keys)
