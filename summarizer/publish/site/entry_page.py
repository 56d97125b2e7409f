"""One entry as a page."""

from collections.abc import Iterator, Sequence

from summarizer.articles import Article
from summarizer.declared_fields import DIAGNOSIS, DeclaredField
from summarizer.entry import Entry, FieldValue
from summarizer.facts.logs import is_wrapper
from summarizer.messages import counted
from summarizer.publish.site import safe_markdown as safe
from summarizer.publish.site.credit import entry_credit, title_of
from summarizer.publish.site.layout import (
    Section,
    article_link,
    blocks,
    doubts_box,
    item,
    labelled,
    note_section,
    page,
)
from summarizer.publish.statuses import STATUS_NAMES
from summarizer.thread import Thread

DOUBTED_IN_PLACE = ("problem", "root_cause", "fix", "failed_attempts", DIAGNOSIS)
_CONFIRMED_BY = {
    "asker": "confirmed by the asker",
    "accepted_answer": "the accepted answer",
    "reviewer": "confirmed by a reviewer",
}


def entry_page(
    entry: Entry,
    thread: Thread,
    *,
    note: str | None,
    articles: Sequence[Article],
    declared: Sequence[DeclaredField],
) -> str:
    elsewhere = (*DOUBTED_IN_PLACE, *entry.fields)
    lead = [_verdict(entry), doubts_box(d for d in entry.doubts if d.field not in elsewhere)]
    lead += [
        f"One of {len(article.entries):,} threads in the article {article_link(article, '../')}."
        for article in articles
    ]
    return page(
        title_of(entry),
        lead,
        [
            note_section(note),
            *_sections(entry, declared),
            ("Source", entry_credit(entry, thread)),
        ],
        id=entry.id,
        topic_id=entry.topic_id,
        forum=entry.forum,
        url=entry.url,
        created_at=entry.created_at,
        status=entry.status,
        confidence=entry.confidence,
        review=entry.review.state,
        schema_version=entry.schema_version,
        kind="entry",
        summary=STATUS_NAMES[entry.status],
        signatures=tuple(error.signature for error in entry.errors if not is_wrapper(error.text)),
        fields=entry.fields,
        license=thread.license,
    )


def _verdict(entry: Entry) -> str:
    parts = [f"**{STATUS_NAMES[entry.status]}**"]
    if entry.status == "confirmed" and entry.confirmed_by:
        parts.append(_CONFIRMED_BY[entry.confirmed_by])
    elif entry.status == "suggested":
        parts.append("nobody confirmed that it works")
    elif entry.status == "unresolved":
        parts.append("no fix was found in the thread")
    if entry.confidence is not None:
        parts.append(f"confidence {entry.confidence:.0%}")
    if entry.doubts:
        parts.append(counted(len(entry.doubts), "doubt"))
    review = entry.review
    if review.state == "pending":
        parts.append("not reviewed")
    else:
        parts.append(f"{review.state} in {'bulk' if review.method == 'bulk' else 'review'}")
    if review.stale:
        parts.append("the thread has changed since")
    if not entry.thread_complete:
        parts.append("some posts were missing from the dump")
    return " · ".join(parts)


def _sections(entry: Entry, declared: Sequence[DeclaredField]) -> Iterator[Section]:
    def shown(value: FieldValue, field: str) -> str:
        if isinstance(value, tuple):
            text = blocks(item(each, entry.forum) for each in value)
        else:
            text = "" if value is None else safe.markdown(str(value), entry.forum)
        return blocks([text, doubts_box(doubt for doubt in entry.doubts if doubt.field == field)])

    yield "Problem", shown(None if entry.problem == entry.title else entry.problem, "problem")
    if entry.errors:
        yield "Errors", safe.code_block("\n".join(error.text for error in entry.errors), "text")
    yield "Environment", safe.text(", ".join(f"{c.name} {c.version}" for c in entry.environment))
    yield "Root cause", shown(entry.root_cause, "root_cause")
    yield "Fix", shown(entry.fix, "fix")
    yield "How it was diagnosed", shown(entry.fields.get(DIAGNOSIS), DIAGNOSIS)
    yield "Tried without success", shown(entry.failed_attempts, "failed_attempts")

    listed = {field.name for field in declared if field.type == "values"}
    details = []
    for name, value in entry.fields.items():
        if isinstance(value, bool):
            value = "yes" if value else "no"
        elif isinstance(value, str) and name in listed:
            value = value.replace("_", " ")
        if name != DIAGNOSIS:
            details.append(labelled(name.replace("_", " ").capitalize(), shown(value, name)))
    yield "Details", blocks(details)
