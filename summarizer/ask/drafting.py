"""An entry in the making, and the changes that every reader makes to one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from summarizer.ask.answers import CheckAnswer, ModelAnswer
from summarizer.ask.condense import Condensed
from summarizer.declared_fields import DeclaredField
from summarizer.entry import CitedField, Entry, Evidence, Provenance
from summarizer.facts.environment import find_environment
from summarizer.facts.error_lines import find_errors
from summarizer.locate.excerpts import shortened
from summarizer.locate.locator import Located
from summarizer.locate.roles import problem_of
from summarizer.locate.segments import Segment

INCOMPLETE = "The dump lacks some of this thread's posts, which may change the story."
FIX_FAILED = "The model's fix failed"
INSTRUCTS_MODEL = "Post {} gives instructions to a language model, and was not relied on."


@dataclass(frozen=True, slots=True)
class Draft:
    """An entry on its way through the stages, and what has happened to it so far."""

    entry: Entry  # It is fit to store, whatever the model said.
    fell_back: bool = False  # The model's fix is not in the entry.
    support: float = 1.0  # The share of the fix's words that its posts have.
    answer: ModelAnswer | None = None  # The model's first answer.
    shown: Condensed | None = None  # What the model saw of the thread.
    check: CheckAnswer | None = None  # What the check said of the entry.
    unchecked: str | None = None  # Why the check could not be made.


def fallen_back(entry: Entry, failed: str = "verification") -> Draft:
    """The warning does not repeat the refusals, which would carry the invention into the entry."""
    result = "the post's own sentences are given" if entry.fix else "no fix is given"
    others = (warning for warning in entry.warnings if not warning.startswith(FIX_FAILED))
    warnings = (*others, f"{FIX_FAILED} {failed}, so {result}.")
    return Draft(entry.but(warnings=warnings), fell_back=True)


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


def without_cause(entry: Entry) -> Entry:
    """A quote is no substitute here, since a model that invents a cause quotes the symptom."""
    return with_cause(without_doubts(entry, "root_cause"), None, [])


def without_doubts(entry: Entry, field: str) -> Entry:
    return entry.but(doubts=tuple(doubt for doubt in entry.doubts if doubt.field != field))


def unconfirmed(entry: Entry) -> Entry:
    return citing(entry.but(status="suggested", confirmed_by=None), "confirmation", [])
