"""What one request of the writing step is about, and what is kept of its reply."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from summarizer.articles.members import Member
from summarizer.articles.records import Statement


@dataclass(frozen=True, slots=True)
class ShownThread:
    key: int
    member: Member
    is_new: bool  # Whether it is to be sorted. The others are shown to be written from.
    remedies: tuple[str, ...] = ()  # Those that it is in already.


@dataclass(frozen=True, slots=True)
class ShownRemedy:
    id: str
    text: str
    kept: bool  # The keeper has decided on it, so it never merges with another that is kept.
    to_write: bool = False


@dataclass(frozen=True, slots=True)
class DraftRemedy:
    known: tuple[str, ...]  # The stored remedies that it is. The first of them stays.
    offered_in: tuple[int, ...]  # The keys of new threads.
    failed_in: tuple[tuple[int, int], ...] = ()  # Each key with the place of its failed attempt.
    statements: tuple[Statement, ...] | None = None  # None where its wording stays as it is.
    only_failed: bool = False
    place: int = 0  # In the model's own order.
    old_versions: bool = False


@dataclass(frozen=True, slots=True)
class ArticleDraft:
    threads: tuple[ShownThread, ...]
    remedies: tuple[DraftRemedy, ...]
    overview: tuple[Statement, ...] | None  # None where it was not asked for.
    checked: bool = False

    def sections(self) -> list[tuple[str, tuple[Statement, ...]]]:
        """All that is written, under the headings by which the check knows it."""
        sections = [("The overview", self.overview)]
        for remedy in self.remedies:
            heading = "Advice that did not work" if remedy.only_failed else "A remedy"
            sections.append((heading, remedy.statements))
        return [(heading, statements) for heading, statements in sections if statements]

    def keeping(self, keep: Callable[[Statement], bool]) -> "ArticleDraft":
        def kept(statements: tuple[Statement, ...] | None) -> tuple[Statement, ...] | None:
            return statements and tuple(filter(keep, statements))

        remedies = tuple(replace(each, statements=kept(each.statements)) for each in self.remedies)
        return replace(self, remedies=remedies, overview=kept(self.overview))
