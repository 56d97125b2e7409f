"""One entry as a page."""

from collections.abc import Iterator, Sequence

from summarizer.articles import Article
from summarizer.declared_fields import DIAGNOSIS, DeclaredField
from summarizer.entry import STATUS_NAMES, Entry, FieldValue, how_known
from summarizer.facts.wrappers import is_wrapper
from summarizer.publish.site import safe_markdown as safe
from summarizer.publish.site.credit import entry_credit, title_of
from summarizer.publish.site.layout import (
    Section,
    article_link,
    blocks,
    item,
    labelled,
    note_section,
    opening,
    page,
)
from summarizer.thread import Thread

QUESTION_LENGTH = 400


def entry_page(
    entry: Entry,
    thread: Thread,
    *,
    articles: Sequence[Article],
    declared: Sequence[DeclaredField],
) -> str:
    question = thread.question.text if thread.question else ""
    # A question that is nothing but code or a log still shows what was asked.
    asked = opening(question, length=QUESTION_LENGTH) or opening(question.replace("```", ""))
    problem = "" if entry.problem == entry.title else entry.problem
    lead = [_verdict(entry)]
    lead += [
        f"One of {len(article.entries):,} threads in the article {article_link(article, '../')}."
        for article in articles
    ]
    return page(
        title_of(entry),
        lead,
        [
            note_section(entry.note),
            ("Problem", safe.markdown(problem, entry.forum)),
            ("The question", "" if problem else safe.text(asked)),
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
        description=opening(entry.fix) or opening(problem) or opening(asked, title_of(entry)),
        asked=asked if problem else "",
        article=next((article.id for article in articles), None),
        summary=STATUS_NAMES[entry.status],
        signatures=tuple(error.signature for error in entry.errors if not is_wrapper(error.text)),
        fields=entry.fields,
        license=thread.license,
    )


def _verdict(entry: Entry) -> str:
    status, _, reading = how_known(entry).partition(" · ")
    missing = [] if entry.thread_complete else ["some posts were missing from the dump"]
    return " · ".join([f"**{status}**", reading, *missing])


def _sections(entry: Entry, declared: Sequence[DeclaredField]) -> Iterator[Section]:
    def shown(value: FieldValue) -> str:
        if isinstance(value, tuple):
            return blocks(item(each, entry.forum) for each in value)
        return "" if value is None else safe.markdown(str(value), entry.forum)

    if entry.errors:
        yield "Errors", safe.code_block("\n".join(error.text for error in entry.errors), "text")
    yield "Environment", safe.text(", ".join(f"{c.name} {c.version}" for c in entry.environment))
    yield "Root cause", shown(entry.root_cause)
    yield "Fix", shown(entry.fix)
    yield "How it was diagnosed", shown(entry.fields.get(DIAGNOSIS))
    yield "Tried without success", shown(entry.failed_attempts)

    listed = {field.name for field in declared if field.type == "values"}
    details = []
    for name, value in entry.fields.items():
        if isinstance(value, bool):
            value = "yes" if value else "no"
        elif isinstance(value, str) and name in listed:
            value = value.replace("_", " ")
        if name != DIAGNOSIS:
            details.append(labelled(name.replace("_", " ").capitalize(), shown(value)))
    yield "Details", blocks(details)
