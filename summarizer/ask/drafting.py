"""The steps by which every reader fills in an entry."""

from collections.abc import Iterable, Sequence
from typing import Literal

from summarizer.declared_fields import DeclaredField
from summarizer.entry import CitedField, Entry, Evidence, Provenance, Status
from summarizer.facts.environment import find_environment
from summarizer.facts.error_lines import find_errors
from summarizer.locate.attempts import failed_attempts
from summarizer.locate.excerpts import plain, shortened
from summarizer.locate.locator import Located
from summarizer.locate.roles import problem_of
from summarizer.locate.segments import Segment
from summarizer.locate.verdicts import confirmation_of

INCOMPLETE = "The dump lacks some of this thread's posts, which may change the story."
INSTRUCTS_MODEL = "Post {} gives instructions to a language model, and was not relied on."


def blank_entry(
    located: Located, provenance: Provenance, fields: Sequence[DeclaredField] = ()
) -> Entry:
    """All that the dump states outright. It has no fix yet."""
    thread = located.thread
    instructing = (INSTRUCTS_MODEL.format(t.number) for t in located.turns if t.instructs_model)
    return Entry(
        id=thread.identity.new_entry_id(),
        topic_id=thread.topic_id,
        forum=thread.forum,
        url=thread.url,
        title=thread.title,
        created_at=thread.created_at,
        thread_complete=thread.complete,
        status="unresolved",
        problem=problem_of(located),
        environment=find_environment(thread),
        errors=find_errors(thread),
        warnings=(*thread.warnings, *[INCOMPLETE] * (not thread.complete), *instructing),
        provenance=provenance,
        fields=dict.fromkeys(field.name for field in fields),
    )


def citing(entry: Entry, field: CitedField, segments: Iterable[Segment]) -> Entry:
    cited = [
        Evidence(field=field, post=segment.post, quote=shortened(segment).text)
        for segment in dict.fromkeys(segments)
    ]
    return with_evidence(entry, field, cited)


def with_evidence(entry: Entry, field: CitedField, evidence: Iterable[Evidence]) -> Entry:
    others = [item for item in entry.evidence if item.field != field]
    return entry.but(evidence=(*others, *evidence))


def with_warning(entry: Entry, text: str) -> Entry:
    return entry.but(warnings=(*entry.warnings, text))


def with_cause(entry: Entry, text: str | None, segments: Iterable[Segment]) -> Entry:
    return citing(entry.but(root_cause=text), "root_cause", segments)


def without_fix(blank: Entry, located: Located, status: Status) -> Entry:
    attempts = failed_attempts(located) if status != "not_a_question" else []
    entry = blank.but(status=status, failed_attempts=tuple(plain(s.text) for s, _ in attempts))
    return citing(entry, "failed_attempts", (segment for pair in attempts for segment in pair))


def with_fix(
    entry: Entry,
    located: Located,
    text: str,
    segments: Sequence[Segment],
    origin: Literal["model", "extract"],
) -> Entry:
    """The status follows from the thread's evidence, whoever worded the fix."""
    posts = tuple(dict.fromkeys(segment.post for segment in segments))
    turn = located.turn(posts[0])
    confirmation = confirmation_of(turn, located.turns) if turn else None
    accepted = posts[0] == located.accepted
    entry = entry.but(
        status="confirmed" if accepted or confirmation else "suggested",
        confirmed_by="accepted_answer" if accepted else "asker" if confirmation else None,
        fix=text,
        fix_posts=posts,
        fix_origin=origin,
        fixed_at=turn.post.created_at if turn else None,
    )
    entry = citing(entry, "fix", segments)
    return citing(entry, "confirmation", [confirmation] if confirmation else [])
