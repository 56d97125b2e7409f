"""Entries and threads as the JSON that is stored."""

import json
from dataclasses import fields

from summarizer.entry import Entry
from summarizer.errors import StorageError
from summarizer.kb.database import Database
from summarizer.sources import with_addresses
from summarizer.thread import Post, Thread

POST_DEFAULTS = {field.name: field.default for field in fields(Post)}
THREAD_FIELDS = tuple(field.name for field in fields(Thread) if field.name != "posts")


def dump_entry(entry: Entry) -> str:
    try:
        return entry.model_dump_json()
    except ValueError:  # A lone surrogate, which the database replaces.
        return json.dumps(entry.model_dump(), ensure_ascii=False)


def load_entry(document: str) -> Entry:
    try:
        return Entry.model_validate_json(document)
    except ValueError as error:
        raise _damaged("entry") from error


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
        values.pop("whole_up_to", None)  # Format 4 stored it, and nothing needs it now.
        values["posts"] = [Post(**post) for post in values["posts"]]
        lists = {name: tuple(value) for name, value in values.items() if isinstance(value, list)}
        thread = Thread(**values | lists)
    except (ValueError, TypeError, KeyError) as error:
        raise _damaged("thread") from error
    # A thread that was stored in format 1 has no addresses.
    return thread if "url" in values else with_addresses(thread)


def stored_thread(database: Database, key: int) -> Thread:
    return load_thread(database.value("SELECT thread FROM threads WHERE key = ?", [key]))


def _damaged(kind: str) -> StorageError:
    return StorageError(
        f"A stored {kind} is damaged. Restore the knowledge base from a backup, or rebuild it"
        " from the reply cache into a new --kb folder."
    )
