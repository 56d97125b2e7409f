"""The plain thread. Run this module to print its JSON Schema: docs/plain-thread.schema.json."""

import json
from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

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


def _with_text(key: str) -> dict[str, Any]:
    return {"required": [key], "properties": {key: {"type": "string"}}}


class PlainPost(PlainObject):
    """One post. It needs `text` or `html`."""

    model_config = ConfigDict(json_schema_extra={"anyOf": [_with_text("text"), _with_text("html")]})

    text: str | None = None
    """The post in Markdown."""
    html: str | None = None
    """The post in HTML. It is preferred where both are given."""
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
    """Private or deleted: the post keeps its position, and is never read."""

    @model_validator(mode="after")
    def _has_text(self) -> Self:
        if self.text is None and self.html is None:
            raise ValueError("needs text or html")
        return self


class PlainThread(PlainObject):
    """A thread from any source. Other keys are ignored."""

    id: int | str
    """Unique within the forum."""
    title: str
    posts: list[PlainPost] = Field(min_length=1)
    """In the order in which they were written. The first is the question."""
    url: Url | None = None
    forum: str | None = None
    """The host, with a path if ids are unique only there. By default it is taken from `url`."""
    created_at: datetime | None = None
    updated_at: datetime | None = None
    """Decides which of several copies is read. By default it is the time of the latest post."""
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
    """The thread is deleted or private, and its entry is withdrawn."""


def read_thread(value: dict[str, Any]) -> tuple[PlainThread | None, list[str]]:
    """The thread, and what is wrong with it. A bad date or link costs only that field."""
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
    return PlainThread.model_validate(trimmed), list(map(_describe, faults))


def _describe(fault: ErrorDetails) -> str:
    place = ".".join(str(step) for step in fault["loc"] if step not in ("int", "str"))
    if fault["type"] == "string_pattern_mismatch":
        return f"{place}: not an http or https URL"
    return f"{place}: {fault['msg'].removeprefix('Value error, ')}"


def json_schema() -> str:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(dialect | PlainThread.model_json_schema(), indent=2)


if __name__ == "__main__":
    print(json_schema())
