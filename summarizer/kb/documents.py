"""Entries, threads and declared fields as the JSON that is stored."""

import json
from collections.abc import Iterable
from dataclasses import fields

from pydantic import TypeAdapter

from summarizer.declared_fields import DeclaredField
from summarizer.entry import Entry
from summarizer.errors import StorageError
from summarizer.kb.database import Database
from summarizer.thread import Post, Thread

DECLARATIONS = TypeAdapter(tuple[DeclaredField, ...])
POST_DEFAULTS = {field.name: field.default for field in fields(Post)}
THREAD_FIELDS = tuple(field.name for field in fields(Thread) if field.name != "posts")


class DamagedDocument(StorageError):
    def __init__(self, kind: str) -> None:
        super().__init__(
            f"A stored {kind} is damaged. Restore the knowledge base from a backup, or rebuild it"
            " from the reply cache into a new --kb folder."
        )


def dump_entry(entry: Entry) -> str:
    try:
        return entry.model_dump_json()
    except ValueError:  # A lone surrogate, which the database replaces.
        return json.dumps(entry.model_dump(), ensure_ascii=False)


def load_entry(document: str) -> Entry:
    try:
        return Entry.model_validate_json(document)
    except ValueError as error:
        raise DamagedDocument("entry") from error


def dump_thread(thread: Thread) -> str:
    posts = [
        {
            name: value
            for name, default in POST_DEFAULTS.items()
            if (value := getattr(post, name)) != default
        }
        for post in thread.posts
    ]
    return json.dumps({name: getattr(thread, name) for name in THREAD_FIELDS} | {"posts": posts})


def load_thread(document: str) -> Thread:
    try:
        values = json.loads(document)
        values["posts"] = [Post(**post) for post in values["posts"]]
        lists = {name: tuple(value) for name, value in values.items() if isinstance(value, list)}
        return Thread(**values | lists)
    except (ValueError, TypeError, KeyError) as error:
        raise DamagedDocument("thread") from error


def stored_thread(database: Database, key: int) -> Thread:
    return load_thread(database.value("SELECT thread FROM threads WHERE key = ?", [key]))


def declare(database: Database, prompt_label: str, declared: Iterable[DeclaredField]) -> None:
    """Keeps the fields that a prompt declares, so that later commands need not have the prompt."""
    document = DECLARATIONS.dump_json(tuple(declared)).decode()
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
        stored = [field for (document,) in rows for field in DECLARATIONS.validate_json(document)]
    except ValueError as error:
        raise database.damaged("its declared fields cannot be read") from error
    by_name: dict[str, DeclaredField] = {}
    for field in stored:
        earlier = by_name.get(field.name)
        values = dict(field.values)
        for value, meaning in earlier.values.items() if earlier and values else ():
            values.setdefault(value, meaning)
        by_name[field.name] = field.but(values=values)
    return tuple(by_name.values())
