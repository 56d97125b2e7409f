"""An article: one item of `summarize articles --json`."""

from typing import Literal

from summarizer.entry import Frozen, Status

ARTICLE_VERSION = 1


class Link(Frozen):
    entry: str
    title: str
    url: str | None  # The post that holds the fix, or the thread where there is none.
    status: Status


class Remedy(Frozen):
    id: str
    title: str | None = None  # What to do, in a line of Markdown.
    when: str | None = None  # How a reader tells that it applies, in Markdown.
    text: str  # Markdown: the fix of the first of `entries`, unless a model worded it.
    entries: tuple[str, ...]  # Reviewed ones first, then confirmed ones, then the surest.
    confirmed: int
    suggested: int
    cause: str | None
    versions: dict[str, tuple[str, ...]]  # {"torch": ("1.13", "2.1")}
    links: tuple[Link, ...]  # One for each of `entries`.
    reviewed: bool = False  # A person approved or wrote `text`, so no model rewords it.
    worded_by: str | None = None  # The model, if one wrote `text`.


class Finding(Frozen):
    """Something that one thread says, or that several say alike."""

    text: str
    entries: tuple[str, ...]


class Article(Frozen):
    schema_version: int = ARTICLE_VERSION
    id: str
    former_ids: tuple[str, ...] = ()  # Of the articles that have merged into this one.
    kind: Literal["error", "question"]
    title: str  # Plain text.
    family: str | None
    signatures: tuple[str, ...]  # The most frequent first. A question has none.
    example: str | None  # The error line as somebody pasted it.
    entries: tuple[str, ...]
    confirmed: int
    suggested: int
    unresolved: int
    resolved_share: float  # The share of `entries` that are confirmed.
    remedies: tuple[Remedy, ...]  # The most often confirmed first.
    diagnosis: tuple[Finding, ...]
    failed_attempts: tuple[Finding, ...]
    open_threads: tuple[Link, ...]
    summary: str | None = None  # Only a model writes one.
    worded_by: str | None = None
