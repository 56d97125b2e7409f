"""What articles need to know of an entry."""

from collections.abc import Iterable

from pydantic import Field

from summarizer.declared_fields import DIAGNOSIS
from summarizer.entry import (
    STATUSES,
    WITH_FIX,
    Component,
    ErrorLine,
    FieldValue,
    Frozen,
    Review,
    Status,
)
from summarizer.kb.article_store import ArticleStore
from summarizer.kb.documents import load_entry
from summarizer.thread import digest


class Member(Frozen):
    """Some of the fields of `Entry`, so that a whole forum's fit in memory."""

    id: str
    topic_id: int
    forum: str | None = None
    url: str | None = None
    title: str
    status: Status
    problem: str
    environment: tuple[Component, ...] = ()
    main_error: ErrorLine | None = None
    root_cause: str | None = None
    fix: str | None = None
    fix_posts: tuple[int, ...] = ()
    fix_origin: str | None = None
    failed_attempts: tuple[str, ...] = ()
    confidence: float | None = None
    review: Review = Review()
    fields: dict[str, FieldValue] = Field(default_factory=dict)

    @property
    def has_fix(self) -> bool:
        return bool(self.fix) and self.status in WITH_FIX

    @property
    def read_by_a_person(self) -> bool:
        return self.review.state in ("approved", "edited") and self.review.method != "bulk"

    @property
    def signature(self) -> str | None:
        return self.main_error.signature if self.main_error else None

    @property
    def diagnosis(self) -> tuple[str, ...]:
        value = self.fields.get(DIAGNOSIS)
        return (value,) if isinstance(value, str) else value if isinstance(value, tuple) else ()

    def problem_digest(self) -> str:
        """It changes with whatever decides the entry's article."""
        return _short_digest(self.title, self.problem, self.signature)

    def text_digest(self) -> str:
        """It changes with the entry's words, and not when a person merely approves them."""
        texts = self.title, self.problem, self.root_cause, self.fix
        return _short_digest(*texts, self.diagnosis, self.failed_attempts)

    def rank(self) -> tuple[object, ...]:
        """The best entry sorts first."""
        return (
            self.fix_origin != "human",
            not (self.has_fix and self.read_by_a_person),
            STATUSES.index(self.status),
            -(self.confidence or 0),
            self.topic_id,
            self.id,
        )


Members = dict[int, Member]  # By the entry's key in the knowledge base.


def load_members(store: ArticleStore, keys: Iterable[int] | None = None) -> tuple[Members, Members]:
    """The entries that an article may show, and the others, such as the rejected and withdrawn."""
    published: Members = {}
    others: Members = {}
    for row in store.entries(keys):
        try:
            (published if row.published else others)[row.key] = Member.model_validate_json(
                row.document
            )
        except ValueError:
            load_entry(row.document)  # It reports the damage in plain words.
            raise
    return published, others


def best_first(keys: Iterable[int], members: Members) -> list[int]:
    return sorted(keys, key=lambda key: members[key].rank())


def brief(text: str, characters: int) -> str:
    """The text on one line, cut at a space if it is too long."""
    line = " ".join(text.split())
    return line if len(line) <= characters else line[:characters].rsplit(" ", 1)[0] + " […]"


def _short_digest(*values: object) -> str:
    return digest(values)[:12]
