"""What `--by` can group threads by, and why a thread may have no value."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC
from typing import Literal

from summarizer.declared_fields import CAUSE_KIND, DIAGNOSIS, FIX_KIND, DeclaredField
from summarizer.entry import Entry
from summarizer.errors import UsageError
from summarizer.facts.columns import moment
from summarizer.facts.families import Family
from summarizer.facts.versions import PACKAGES

VERSION_PREFIX = "version:"
NO_MODEL = "none"
# The `full` prompt declares these. They are keys even where no run has used that prompt, so that
# the report can say why they are null.
SHIPPED_FIELDS = (CAUSE_KIND, FIX_KIND, DIAGNOSIS)
NOT_IN_DUMP = "the dumps do not give it, or an earlier release did not keep it"

Value = bool | int | float | str


@dataclass(frozen=True, kw_only=True)
class Key:
    name: str
    # Takes an entry and the names of its families. A thread may have no value, one or several.
    values_of: Callable[[Entry, tuple[str, ...]], Sequence[Value]]
    why_missing: Callable[[Entry], str]  # Completes "N threads have no NAME: …".
    missing_label: str = "not stated"
    titles: Mapping[str, str] = field(default_factory=dict)
    is_version: bool = False
    ordered: bool = False  # Dates and versions read best in their own order.
    free_text: bool = False  # Its values are grouped whatever their case and code marks.
    needs_fix: bool = False  # Only a thread with a fix has a value.
    decided_by: Literal["dump", "model and labels", "model alone"] = "dump"

    @property
    def noun(self) -> str:
        return f"{self.name} version" if self.is_version else self.name

    @property
    def overlap(self) -> str:
        return f"A thread counts under each {self.name} it has, so the groups overlap."

    def label(self, value: Value | None) -> str:
        if value is None:
            return self.missing_label
        text = str(value).lower() if isinstance(value, bool) else str(value)
        return self.titles.get(text, text)


def natural_order(value: Value | None) -> tuple[int, list[str | float]]:
    """Puts torch 1.9 before 1.10, and no value last."""
    if isinstance(value, str):
        parts = re.split(r"([0-9]{1,9})", value.casefold())
        return 1, [int(part) if place % 2 else part for place, part in enumerate(parts)]
    return (2, []) if value is None else (0, [value])


def find_keys(
    names: Sequence[str], declared: Sequence[DeclaredField], families: Sequence[Family]
) -> tuple[Key, ...]:
    keys = tuple(_find_key(n, declared, families) for given in names for n in given.split(","))
    if len(keys) > 2 or len({key.name for key in keys}) < len(keys):
        raise UsageError("--by takes one key, or two different ones for a cross table.")
    return keys


def _find_key(name: str, declared: Iterable[DeclaredField], families: Iterable[Family]) -> Key:
    """A declared field comes before a built-in key of the same name, since its author means it."""
    fields = {name: DeclaredField(name=name, type="text") for name in SHIPPED_FIELDS}
    fields |= {item.name: item for item in declared}
    built_in = {key.name: key for key in _built_in(families)}
    lower = name.strip().lower()
    if item := fields.get(name) or fields.get(lower):
        return _declared(item)
    if lower in built_in:
        return built_in[lower]
    package = lower.removeprefix(VERSION_PREFIX).removesuffix("_version")
    if package in PACKAGES or (package and package != lower):
        return _version(PACKAGES.get(package, package))
    raise UsageError(
        f"There is no key '{name}'. Choose from: {', '.join([*built_in, *fields])}; or a package's "
        f"version, such as torch, cuda, driver or {VERSION_PREFIX}NAME."
    )


def _built_in(families: Iterable[Family]) -> tuple[Key, ...]:
    return (
        _date("year", len("2025")),
        _date("month", len("2025-01")),
        Key(
            name="family",
            values_of=lambda entry, names: names,
            why_missing=lambda e: "their errors fit none" if e.errors else "they hold no error",
            missing_label="no family",
            titles={family.name: family.title for family in families},
        ),
        _column("category"),
        Key(
            name="tag",
            values_of=lambda entry, _: entry.tags or (),
            why_missing=lambda e: NOT_IN_DUMP if e.tags is None else "nobody tagged them",
            missing_label="no tag",
        ),
        _column("fix_author_role", needs_fix=True),
        _column("fix_author", needs_fix=True),
        _column("source"),
        _column("forum"),
    )


def _date(name: str, length: int) -> Key:
    def values_of(entry: Entry, _: tuple[str, ...]) -> Sequence[Value]:
        asked = moment(entry.created_at)
        # At the very ends of the calendar, a date in another zone has no UTC form.
        if asked is None or not 1 < asked.year < 9999:
            return ()
        return (asked.astimezone(UTC).isoformat()[:length],)

    return Key(
        name=name,
        values_of=values_of,
        why_missing=lambda entry: "the dumps give no dates for them",
        missing_label="undated",
        ordered=True,
    )


def _column(name: str, *, needs_fix: bool = False) -> Key:
    def why_missing(entry: Entry) -> str:
        return "they have no fix" if needs_fix and not entry.fix else NOT_IN_DUMP

    return Key(
        name=name,
        values_of=lambda entry, _: (value,) if (value := getattr(entry, name)) else (),
        why_missing=why_missing,
        needs_fix=needs_fix,
        decided_by="model alone" if needs_fix else "dump",  # The model chooses the fix's post.
    )


def _version(package: str) -> Key:
    def values_of(entry: Entry, _: tuple[str, ...]) -> Sequence[Value]:
        versions = entry.versions or {}
        return (versions[package],) if package in versions else ()

    return Key(
        name=package,
        values_of=values_of,
        why_missing=lambda entry: "the asker does not state it",
        is_version=True,
        ordered=True,
    )


def _declared(item: DeclaredField) -> Key:
    def values_of(entry: Entry, _: tuple[str, ...]) -> Sequence[Value]:
        value = entry.fields.get(item.name)
        return () if value is None else value if isinstance(value, tuple) else (value,)

    def why_missing(entry: Entry) -> str:
        if entry.provenance.model == NO_MODEL:
            return "only a model fills it in, and no model wrote them. Run again with a --model"
        if item.name not in entry.fields:
            return "their prompt did not declare it. Run again with a --prompt that does"
        return "the threads do not say"

    free_text = item.type in ("text", "list")
    return Key(
        name=item.name,
        values_of=values_of,
        why_missing=why_missing,
        titles={value: value.replace("_", " ") for value in item.values},
        ordered=item.type == "number",
        free_text=free_text,
        decided_by="model alone" if free_text else "model and labels",
        needs_fix=item.about == "fix" or item.name == FIX_KIND,
    )
