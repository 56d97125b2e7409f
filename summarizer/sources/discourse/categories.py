"""The restricted categories that a saved site.json or categories.json names."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from summarizer.sources.copies import Copy
from summarizer.sources.discourse.topics import IN_RESTRICTED_CATEGORY
from summarizer.sources.json_values import Json, as_flag, as_list, as_number, as_object


def categories_in(value: Json) -> list[Json]:
    """Those of a list of categories, or of one category's own record; otherwise none."""
    holder = as_object(value.get("category_list")) or value
    rows = as_list(holder.get("categories")) or [value.get("category") or value]
    return [row for row in _with_children(rows) if "read_restricted" in row and "id" in row]


class RestrictedCategories:
    """A list of categories does not name its forum, so it serves the topics saved nearest to it:
    those in its own folder, or else in the first folder above that has any."""

    def __init__(self) -> None:
        self._ids: defaultdict[PurePath, set[int]] = defaultdict(set)  # By folder.

    def __bool__(self) -> bool:
        return bool(self._ids)

    def add(self, categories: list[Json], source: str) -> None:
        marked = {as_number(row["id"]) for row in categories if as_flag(row["read_restricted"])}
        parents = {as_number(r["id"]): as_number(r.get("parent_category_id")) for r in categories}
        if marked := marked - {0}:
            children = {child for child, parent in parents.items() if parent in marked}
            self._ids[PurePath(source).parent] |= marked | children

    def widen_to(self, topic_folders: Iterable[PurePath]) -> None:
        with_topics = {above for folder in topic_folders for above in (folder, *folder.parents)}
        for folder, ids in list(self._ids.items()):
            widened = (above for above in (folder, *folder.parents) if above in with_topics)
            self._ids[next(widened, folder)] |= ids

    def applied_to(self, copy: Copy) -> Copy:
        folders = PurePath(copy.source).parents
        if copy.gone or not any(copy.category_id in self._ids.get(it, ()) for it in folders):
            return copy
        return copy._replace(gone=IN_RESTRICTED_CATEGORY, private=True).without_posts()


def _with_children(rows: list[object]) -> Iterator[Json]:
    for row in map(as_object, rows):
        yield row
        yield from map(as_object, as_list(row.get("subcategory_list")))
