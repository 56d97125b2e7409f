"""One entry as a Markdown page with front matter."""

import json
import re
from collections.abc import Iterator

from summarizer.entry import Entry, Status
from summarizer.publish import safe_markdown as safe
from summarizer.thread import Thread

STATUS_NAMES: dict[Status, str] = {
    "confirmed": "Confirmed fix",
    "suggested": "Suggested fix",
    "unresolved": "Unresolved",
    "not_a_question": "Not a question",
}
_CONFIRMED_BY = {
    "asker": "confirmed by the asker",
    "accepted_answer": "the accepted answer",
    "reviewer": "confirmed by a reviewer",
}
_ORIGINS = {
    "model": "The fix was worded by a language model",
    "extract": "The fix is quoted from the thread",
    "human": "The fix was written by a reviewer",
}
# Themes put a page's title into their HTML, attributes included, without escaping it.
_UNSAFE_IN_THEMES = re.compile(r'[<>"]|&(?=#|\w+;)|\{(?=[{%#])')
_UNSAFE_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def title_of(entry: Entry) -> str:
    return entry.title.strip() or f"Topic {entry.topic_id}"


def entry_page(entry: Entry, thread: Thread) -> str:
    blocks = [
        front_matter(
            title=title_of(entry),
            id=entry.id,
            topic_id=entry.topic_id,
            forum=entry.forum,
            url=entry.url,
            created_at=entry.created_at,
            status=entry.status,
            confidence=entry.confidence,
            review=entry.review.state,
            schema_version=entry.schema_version,
        ),
        f"# {safe.text(title_of(entry))}",
        _verdict(entry),
    ]
    for heading, body in _sections(entry, thread):
        if body:
            blocks += [f"## {heading}", body]
    return "\n\n".join(blocks) + "\n"


def front_matter(**fields: str | float | None) -> str:
    lines = (f"{name}: {_yaml_value(value)}" for name, value in fields.items())
    return "\n".join(["---", *lines, "---"])


def _yaml_value(value: str | float | None) -> str:
    """JSON scalars are YAML, and far quicker to write than through a YAML library."""
    if isinstance(value, float):
        return repr(round(value, 3))
    if isinstance(value, str):
        value = _UNSAFE_IN_THEMES.sub(lambda match: f"&#{ord(match.group())};", value)
        value = _UNSAFE_IN_YAML.sub(" ", value)
    return json.dumps(value, ensure_ascii=False)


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


def _sections(entry: Entry, thread: Thread) -> Iterator[tuple[str, str]]:
    def prose(source: str | None) -> str:
        return safe.markdown(source, entry.forum) if source else ""

    if entry.problem != entry.title:
        yield "Problem", prose(entry.problem)
    if entry.errors:
        yield "Errors", safe.code_block("\n".join(error.text for error in entry.errors), "text")
    yield "Environment", safe.text(", ".join(f"{c.name} {c.version}" for c in entry.environment))
    yield "Root cause", prose(entry.root_cause)
    yield "Fix", prose(entry.fix)
    attempts = (attempt.replace("\n", "\n  ") for attempt in entry.failed_attempts)
    yield "Tried without success", prose("\n".join(f"- {attempt}" for attempt in attempts))
    yield "Source", _credit(entry, thread)


def _credit(entry: Entry, thread: Thread) -> str:
    def by(number: int) -> str:
        post = thread.post(number)
        return f" by {safe.text(post.author)}" if post and post.author else ""

    place = f"on {safe.text(entry.forum)}" if entry.forum else f"(topic {entry.topic_id})"
    credit = f"From the thread “{safe.link(safe.text(title_of(entry)), entry.url)}” {place}"
    if started := by(1) + (f" on {safe.text(entry.created_at[:10])}" if entry.created_at else ""):
        credit += f", started{started}"
    posts = ", ".join(
        safe.link(f"post {number}", entry.url and f"{entry.url}/{number}") + by(number)
        for number in entry.fix_posts
    )
    if entry.fix_origin and posts:
        credit += f". {_ORIGINS[entry.fix_origin]}: see {posts}"
    return f"{credit}. The thread's text belongs to its authors."
