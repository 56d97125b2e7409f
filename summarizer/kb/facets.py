"""The values by which filters find an entry: its families, tags, source and declared fields."""

import functools
import json

from summarizer.entry import Entry, ErrorLine, FieldValue
from summarizer.facts.families import Family, families_of
from summarizer.kb.database import Database

FAMILY, TAG, SOURCE, DUMP = "family", "tag", "source", "dump"
FIELD_PREFIX = "field:"
NULL = ""  # Stands for a null, such as a declared field that has no value.


def index(database: Database, key: int, entry: Entry) -> None:
    wanted = {(FAMILY, family) for family in families_of(entry.errors)}
    wanted |= {(TAG, tag.casefold()) for tag in entry.tags or ()}
    wanted |= {(SOURCE, entry.source or NULL), (DUMP, entry.provenance.source)}
    for name, value in entry.fields.items():
        wanted |= {(FIELD_PREFIX + name, text) for text in texts_of(value)}
    present = set(database.rows("SELECT name, value FROM facets WHERE key = ?", [key]))
    for pair in present - wanted:
        database.rows("DELETE FROM facets WHERE name = ? AND value = ? AND key = ?", [*pair, key])
    for pair in wanted - present:
        database.rows("INSERT OR IGNORE INTO facets VALUES (?, ?, ?)", [*pair, key])


def keys_in_families(
    database: Database, families: tuple[Family, ...], wanted: tuple[str, ...]
) -> list[int]:
    """The index knows only the shipped families, so a user's own are tried on every error."""

    @functools.cache
    def is_wanted(errors: str) -> bool:
        names = families_of((ErrorLine(**error) for error in json.loads(errors)), families)
        return not set(names).isdisjoint(wanted)

    rows = database.stream(
        "SELECT key, json_extract(generated, '$.errors') FROM documents"
        " WHERE key IN (SELECT key FROM signatures)"
    )
    return [key for key, errors in rows if errors and is_wanted(errors)]


def texts_of(value: FieldValue) -> list[str]:
    """A field's value as it is indexed. Each item of a list is indexed by itself."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    items = value if isinstance(value, tuple) else () if value is None else (value,)
    return [str(item).casefold() for item in items] or [NULL]


def values_of(database: Database, name: str) -> list[str]:
    rows = database.rows("SELECT DISTINCT value FROM facets WHERE name = ? ORDER BY 1", [name])
    return [value for (value,) in rows]
