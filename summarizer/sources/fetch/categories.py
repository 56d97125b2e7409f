"""A forum's categories: which one a user means, what lies below it, and which are restricted."""

from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import quote

from summarizer.errors import UsageError
from summarizer.sources.json_values import as_flag, as_list, as_number, as_object, as_text

CATEGORIES_NAMED = 30


@dataclass(frozen=True)
class Category:
    id: int
    name: str
    slug: str
    parent: int
    read_restricted: bool

    @property
    def route(self) -> str:
        return list_route(f"{self.slug or '-'}/{self.id}")


def list_route(category: str) -> str:
    """A category may have a view of its own, so the list of latest topics is asked for by name."""
    return f"c/{quote(category.strip('/'))}/l/latest.json"


class Categories:
    def __init__(self, rows: list[object]) -> None:
        self.by_id = {category.id: category for category in _categories_in(rows)}
        self.restricted = self.with_descendants(
            {category.id for category in self.by_id.values() if category.read_restricted}
        )

    def with_descendants(self, ids: set[int]) -> set[int]:
        while children := {c.id for c in self.by_id.values() if c.parent in ids} - ids:
            ids = ids | children
        return ids

    def find(self, wanted: str) -> Category | None:
        """`wanted` is an id, a name, a slug, or the path of a category's page."""
        wanted = wanted.strip("/ ").casefold()
        if found := self.by_id.get(as_number(wanted.rpartition("/")[2])):
            return found
        matches = [
            category
            for category in self.by_id.values()
            if wanted in (category.name.casefold(), category.slug, self._slugs(category))
        ]
        if len(matches) > 1:
            choices = ", ".join(f"{self._slugs(match)}/{match.id}" for match in matches)
            raise UsageError(f"Several categories are called {wanted!r}. Give one of: {choices}")
        return matches[0] if matches else None

    def no_such(self, wanted: str) -> UsageError:
        known = ", ".join([*map(self._slugs, self.by_id.values())][:CATEGORIES_NAMED])
        advice = f"Its categories include: {known}" if known else "Give its SLUG/ID."
        return UsageError(f"The forum has no category {wanted!r}. {advice}")

    def _slugs(self, category: Category) -> str:
        parent = self.by_id.get(category.parent)
        return f"{parent.slug}/{category.slug}" if parent else category.slug


def _categories_in(rows: list[object]) -> Iterator[Category]:
    for row in map(as_object, rows):
        if number := as_number(row.get("id")):
            yield Category(
                id=number,
                name=as_text(row.get("name")),
                slug=as_text(row.get("slug")),
                parent=as_number(row.get("parent_category_id")),
                read_restricted=as_flag(row.get("read_restricted")),
            )
        yield from _categories_in(as_list(row.get("subcategory_list")))
