"""The fields that each prompt declared, kept so that later commands need not have the prompt."""

from collections.abc import Iterable

from pydantic import TypeAdapter

from summarizer.declared_fields import DeclaredField
from summarizer.kb.database import Database

_FIELDS = TypeAdapter(tuple[DeclaredField, ...])


def declare(database: Database, prompt_label: str, fields: Iterable[DeclaredField]) -> None:
    document = _FIELDS.dump_json(tuple(fields)).decode()
    database.rows("INSERT OR REPLACE INTO declarations VALUES (?, ?)", [prompt_label, document])


def declared_fields(
    database: Database, prompt_label: str | None = None
) -> tuple[DeclaredField, ...]:
    """One prompt's fields or, by default, those of every prompt that a run has used.

    Of several declarations of a name the latest holds, with the listed values of the earlier ones
    added, because entries may still have those."""
    rows = database.rows(
        "SELECT fields FROM declarations WHERE prompt = coalesce(?, prompt) ORDER BY rowid",
        [prompt_label],
    )
    try:
        fields = [field for (document,) in rows for field in _FIELDS.validate_json(document)]
    except ValueError as error:
        raise database.damaged("its declared fields cannot be read") from error
    by_name: dict[str, DeclaredField] = {}
    for field in fields:
        earlier = by_name.get(field.name)
        values = dict(field.values)
        for value, meaning in earlier.values.items() if earlier and values else ():
            values.setdefault(value, meaning)
        by_name[field.name] = field.but(values=values)
    return tuple(by_name.values())
