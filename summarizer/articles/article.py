"""An article: one item of `summarize articles --json`."""

import re
from typing import Literal

from summarizer.entry import Frozen, Status
from summarizer.messages import counted

ARTICLE_VERSION = 1
HEADING_CHARACTERS = 80


class Link(Frozen):
    entry: str
    title: str
    url: str | None  # The post that holds the fix, or the thread where there is none.
    status: Status


class Remedy(Frozen):
    """One piece of advice. Its texts are Markdown."""

    id: str
    title: str | None = None  # What to do, in a line.
    when: str | None = None  # How a reader tells that it applies.
    text: str  # The steps. Where nobody has written them, the fix of the first of `entries`.
    entries: tuple[str, ...]  # The threads that offer it, the best first.
    confirmed: int
    suggested: int
    failed: int = 0
    failed_in: tuple[Link, ...] = ()  # The threads in which it was tried and did not help.
    cause: str | None
    versions: dict[str, tuple[str, ...]]  # {"torch": ("1.13", "2.1")}
    with_versions: int = 0  # How many of `entries` name any of `versions`.
    links: tuple[Link, ...]  # One for each of `entries`.
    reviewed: bool = False  # A person wrote `text`, or read and approved it.
    worded_by: str | None = None  # The model, if one wrote `text`.
    quoted: bool = True  # `text` is the fix of the first of `entries`, in that entry's words.
    hidden: bool = False  # Only the review app is given hidden remedies.

    def heading(self) -> str:
        """Its title or, where nobody has written one, the start of its text."""
        if self.title:
            return self.title
        opening = " ".join(re.sub(r"```\w*", " ", self.text).split()).removeprefix("- ")
        if len(opening) <= HEADING_CHARACTERS:
            return opening
        start = opening[:HEADING_CHARACTERS].rsplit(" ", 1)[0]
        return (start.replace("`", "") if start.count("`") % 2 else start) + " …"

    def support(self) -> str:
        """Such as "Confirmed in 2 threads, suggested in 3, did not help in 1"."""
        counts = {
            "confirmed": self.confirmed,
            "suggested": self.suggested,
            "did not help": self.failed,
        }
        (how, number), *rest = [pair for pair in counts.items() if pair[1]]
        first = f"{how.capitalize()} in {counted(number, 'thread')}"
        return ", ".join([first, *(f"{how} in {number:,}" for how, number in rest)])

    def details(self) -> str:
        """Says which details come from only some of its threads."""
        sentences = []
        if self.quoted and len(self.entries) > 1:
            sentences.append("The wording is that of the first thread.")
        if self.versions:
            named = "; ".join(f"{name} {', '.join(seen)}" for name, seen in self.versions.items())
            whose = f" in {self.with_versions:,} of these threads" if self.entries[1:] else ""
            sentences.append(f"Versions named{whose}: {named}.")
        return " ".join(sentences)


class Finding(Frozen):
    """A statement, and the entries that it rests on."""

    text: str
    entries: tuple[str, ...]


class FailedAttempt(Finding):
    id: str  # It is a remedy's id, which it keeps if a thread offers it after all.
    hidden: bool = False


class Article(Frozen):
    schema_version: int = ARTICLE_VERSION
    id: str
    former_ids: tuple[str, ...] = ()  # Of the articles that have merged into this one.
    kind: Literal["error", "question"]
    title: str  # Plain text.
    family: str | None
    signatures: tuple[str, ...]  # Its threads' main errors, the commonest first.
    example: str | None  # The error line as somebody pasted it.
    entries: tuple[str, ...]
    confirmed: int
    suggested: int
    unresolved: int
    resolved_share: float  # The share of `entries` that are confirmed.
    remedies: tuple[Remedy, ...]  # The best supported first, unless the keeper has ordered them.
    diagnosis: tuple[Finding, ...]  # What to check first.
    failed_attempts: tuple[FailedAttempt, ...]  # What was tried, and is no thread's fix.
    open_threads: tuple[Link, ...]
    other_threads: tuple[Link, ...] = ()  # Each has a fix, which is not offered as a remedy.
    summary: str | None = None  # What the problem means, by a model or the keeper.
    summary_entries: tuple[str, ...] = ()  # The entries that a model's summary rests on.
    note: str | None = None  # The team's, with those of the articles that have merged into it.
    worded_by: str | None = None
    hidden: bool = False  # Only the review app is given hidden articles.
