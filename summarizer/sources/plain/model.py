"""The plain thread. Run this module to print its JSON Schema: docs/plain-thread.schema.json."""

import json
from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from summarizer.sources.json_values import as_flag

Url = Annotated[str, Field(pattern=r"^https?://[^\s/@<>\"]+(/[^\s<>\"]*)?$", max_length=1000)]
# A thread is refused for a fault in one of these. To drop a faulty `hidden` or `deleted` could
# publish what is private.
ESSENTIAL = ("id", "title", "posts", "text", "html", "hidden", "deleted")


class PlainObject(BaseModel):
    model_config = ConfigDict(
        frozen=True, use_attribute_docstrings=True, coerce_numbers_to_str=True
    )

    @model_validator(mode="before")
    @classmethod
    def _blank_is_absent(cls, value: Any) -> Any:
        """A table's export has an empty string or a null where it has nothing to say."""
        if not isinstance(value, dict):
            return value
        texts = ("title", "text", "html")
        return {k: v for k, v in value.items() if v is not None and (v != "" or k in texts)}


def _having(**schemas: dict[str, Any]) -> dict[str, Any]:
    return {"required": list(schemas), "properties": schemas}


TEXT, TRUE = {"type": "string"}, {"const": True}
POST_NEEDS = [_having(text=TEXT), _having(html=TEXT), _having(hidden=TRUE), _having(deleted=TRUE)]
THREAD_NEEDS = [_having(title=TEXT, posts={"minItems": 1}), _having(deleted=TRUE)]


class PlainPost(PlainObject):
    """One post. It needs `text` or `html`, unless it is hidden or deleted."""

    model_config = ConfigDict(json_schema_extra={"anyOf": [*POST_NEEDS]})

    text: str | None = None
    """The post in Markdown."""
    html: str | None = None
    """The post in HTML. It is preferred where both are given."""
    id: str | int | None = None
    """Tells the post from others in a later copy of the thread. By default its `url` does."""
    author: str | None = None
    """Tells the asker's own replies from those of others."""
    author_url: Url | None = None
    url: Url | None = None
    """A link to this post. Without it, the thread's is used."""
    created_at: datetime | None = None
    updated_at: datetime | None = None
    accepted: bool | None = None
    """Marked as the answer."""
    reply_to: int | None = Field(None, ge=1)
    """The position of the post that this one answers. The question's is 1."""
    likes: int | None = None
    staff: bool | None = None
    hidden: bool | None = None
    """The post keeps its position, and is never read."""
    deleted: bool | None = None
    """The same as `hidden`."""

    @model_validator(mode="after")
    def _has_text(self) -> Self:
        if self.text is None and self.html is None and not (self.hidden or self.deleted):
            raise ValueError("needs text or html")
        return self


class PlainThread(PlainObject):
    """A thread from any source. Other keys are ignored."""

    model_config = ConfigDict(json_schema_extra={"anyOf": [*THREAD_NEEDS]})

    id: int | str
    """Unique within the forum."""
    title: str | None = None
    posts: list[PlainPost] = []
    """In the order in which they were written. The first is the question."""
    url: Url | None = None
    forum: str | None = None
    """The host, with a path if ids are unique only there. By default it is taken from `url`."""
    created_at: datetime | None = None
    updated_at: datetime | None = None
    """When the thread last changed. By default it is the time of the latest post."""
    checked_at: datetime | None = None
    """When this copy was taken. Of two copies that have it, the later one is the truth."""
    category: str | None = None
    tags: list[str] | None = None
    views: int | None = Field(None, ge=0)
    site: str | None = None
    """The name to credit on published pages."""
    license: str | None = None
    """Such as "CC BY-SA 4.0"."""
    complete: bool | None = None
    """False if posts are missing."""
    deleted: bool | None = None
    """The thread is deleted or private, and its entry is withdrawn. It needs no title or posts."""

    @model_validator(mode="after")
    def _has_content(self) -> Self:
        if not self.deleted and (self.title is None or not self.posts):
            raise ValueError("posts: needs one" if self.title else "title: Field required")
        return self


def read_thread(value: dict[str, Any]) -> tuple[PlainThread | None, list[str]]:
    """The thread, and what is wrong with it. A bad date or link costs only that field."""
    if as_flag(value.get("deleted")) and not isinstance(value.get("posts"), list):
        value = value | {"posts": []}
    try:
        return PlainThread.model_validate(value), []
    except ValidationError as error:
        faults = error.errors()
    trimmed = value | {"posts": [dict(p) if isinstance(p, dict) else p for p in value["posts"]]}
    for fault in faults:
        match fault["loc"]:
            case ("posts", int(index), str(key), *_) if key not in ESSENTIAL:
                trimmed["posts"][index].pop(key, None)
            case (str(key), *_) if key not in ESSENTIAL:
                trimmed.pop(key, None)
            case _:
                return None, [_describe(fault)]
    thread, fatal = read_thread(trimmed)
    return thread, fatal or list(dict.fromkeys(map(_describe, faults)))


def _describe(fault: ErrorDetails) -> str:
    place = ".".join(str(step) for step in fault["loc"] if step not in ("int", "str"))
    if fault["type"] == "string_pattern_mismatch":
        return f"{place}: not an http or https URL"
    return f"{place}: {fault['msg'].removeprefix('Value error, ')}".removeprefix(": ")


def json_schema() -> str:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(dialect | PlainThread.model_json_schema(), indent=2)


if __name__ == "__main__":
    print(json_schema())
