"""A knowledge-base entry: one line of `export --format jsonl`."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict

SCHEMA_VERSION = 1

Status = Literal["confirmed", "suggested", "unresolved", "not_a_question"]
ReviewState = Literal["pending", "approved", "edited", "rejected"]
CitedField = Literal["fix", "root_cause", "confirmation", "failed_attempts"]
FieldValue = bool | int | float | str | tuple[str, ...] | None
STATUSES: tuple[Status, ...] = ("confirmed", "suggested", "unresolved", "not_a_question")
WITH_FIX: tuple[Status, ...] = ("confirmed", "suggested")


class Frozen(BaseModel):
    # Texts seldom repeat, so caching them as well as the keys would only slow the reading.
    model_config = ConfigDict(frozen=True, protected_namespaces=(), cache_strings="keys")

    def but(self, **changes: Any) -> Self:
        """A copy with these fields changed."""
        return self.model_copy(update=changes)


class Component(Frozen):
    name: str
    version: str


class ErrorLine(Frozen):
    text: str
    signature: str
    post: int


class Evidence(Frozen):
    field: CitedField
    post: int
    quote: str


class Doubt(Frozen):
    """A sign that something may be wrong. It is for reviewers, and is never published."""

    field: str  # "fix", "root_cause", "status", "failed_attempts", "problem" or a declared field.
    kind: str
    text: str  # One sentence for a reviewer. It sets the words in question between “ and ”.


class FittedOn(Frozen):
    suites: tuple[str, ...]
    count: int
    model: str
    prompt: str | None


class Review(Frozen):
    state: ReviewState = "pending"
    stale: bool = False
    note: str | None = None
    method: Literal["single", "bulk", "blind"] | None = None
    reviewed_at: str | None = None
    reviewer: str | None = None


class Provenance(Frozen):
    model: str
    prompt: str | None
    source: str
    pipeline_version: int


class Entry(Frozen):
    schema_version: int = SCHEMA_VERSION
    id: str
    topic_id: int
    forum: str | None = None
    url: str | None = None
    title: str
    created_at: str | None = None
    thread_complete: bool = True
    status: Status
    confirmed_by: Literal["asker", "accepted_answer", "reviewer"] | None = None
    problem: str
    environment: tuple[Component, ...] = ()
    errors: tuple[ErrorLine, ...] = ()
    main_error: ErrorLine | None = None  # The member of `errors` that says what went wrong.
    root_cause: str | None = None
    fix: str | None = None
    fix_posts: tuple[int, ...] = ()
    fix_origin: Literal["model", "extract", "human"] | None = None
    fixed_at: str | None = None  # When the first of `fix_posts` was written.
    failed_attempts: tuple[str, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    confidence: float | None = None
    model_confidence: float | None = None
    calibration: FittedOn | None = None
    review: Review = Review()
    warnings: tuple[str, ...] = ()
    provenance: Provenance
    doubts: tuple[Doubt, ...] = ()
    checked_by: str | None = None  # The model that read the entry against its posts.
    fields: dict[str, FieldValue] = {}  # One for each field that the prompt declares.
    # The rest comes from the dump with no model, and is null where the dump does not say.
    families: tuple[str, ...] | None = None
    versions: dict[str, str] | None = None  # Normalised so that they group: {"torch": "2.1"}.
    replies: int | None = None
    participants: int | None = None
    views: int | None = None
    category: str | None = None
    tags: tuple[str, ...] | None = None
    fix_author: str | None = None
    fix_author_role: str | None = None
    hours_to_fix: float | None = None
    source: str | None = None  # The kind of site, such as "discourse".
    license: str | None = None
    note: str | None = None  # The team's own, which is published with the entry.


# What published pages call each status.
STATUS_NAMES: dict[Status, str] = {
    "confirmed": "Confirmed fix",
    "suggested": "Suggested fix",
    "unresolved": "Unresolved",
    "not_a_question": "Not a question",
}
_CONFIRMED_BY = {
    "asker": "Confirmed by the asker",
    "accepted_answer": "Accepted as the answer",
    "reviewer": "Confirmed by a reviewer",
    None: "Confirmed",
}
_UNCONFIRMED = {
    "suggested": "Only suggested",
    "unresolved": "No fix in the thread",
    "not_a_question": "Not a question",
}


def status_in_words(entry: Entry) -> str:
    if entry.status == "confirmed":
        return _CONFIRMED_BY[entry.confirmed_by]
    return _UNCONFIRMED[entry.status]


def how_known(entry: Entry) -> str:
    """What readers are told in the place of a confidence and of doubts, such as "Confirmed by the
    asker · not read by a person"."""
    review = entry.review
    if review.state == "pending" or review.method == "bulk":
        reading = "not read by a person"
    elif review.stale:
        reading = "read by a person before the thread changed"
    else:
        reading = "rejected by a person" if review.state == "rejected" else "read by a person"
    return f"{status_in_words(entry)} · {reading}"
