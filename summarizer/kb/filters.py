"""Which entries a command is about."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from summarizer.entry import Entry
from summarizer.errors import UsageError
from summarizer.facts.families import Family, families_of
from summarizer.kb import facets
from summarizer.kb.database import Database
from summarizer.kb.documents import declared_fields
from summarizer.kb.words import match_every_word

REVIEW_STATES = ("pending", "approved", "edited", "rejected")
FLAGS = ("stale", "regenerated")  # Since the review, the thread or the generated entry changed.
STATES = (*REVIEW_STATES, *FLAGS)
HELD = "held"  # A state for the review app alone: the entry has words that its thread lost.
NO_CONFIDENCE = 2.0  # The `certainty` of an entry without a confidence, so that it sorts last.

Condition = tuple[str, list[object]]  # An SQL expression, and the values for its placeholders.


@dataclass(frozen=True, slots=True, kw_only=True)
class Filters:
    """An entry must pass every filter that is set. All of them see reviewed values.

    Where a filter lists several values, any one of them will do. Withdrawn entries never pass.
    """

    statuses: tuple[str, ...] = ()
    states: tuple[str, ...] = ()  # Any of STATES.
    min_confidence: float | None = None  # Entries without a confidence pass neither bound.
    max_confidence: float | None = None
    signatures: tuple[str, ...] = ()  # Each a whole signature or, if none is equal, part of one.
    forums: tuple[str, ...] = ()
    containing: tuple[str, ...] = ()  # Each is some words that must all occur.
    include_rejected: bool = False
    include_held: bool = False  # Nothing that publishes may set this.
    doubted: bool | None = None
    families: tuple[str, ...] = ()
    own_families: tuple[Family, ...] = ()  # They take the place of the shipped families.
    families_file: Path | None = None  # Where `own_families` were read from.
    fields: tuple[tuple[str, str], ...] = ()  # Each is a name and a value, as a user types them.
    tags: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()

    def with_own_families(self, entry: Entry) -> Entry:
        """An entry is stored with the shipped families, and shown with a user's own."""
        if not self.own_families:
            return entry
        return entry.but(families=families_of(entry.errors, self.own_families))

    def described(self) -> list[str]:
        """The options that narrow the choice, as they would be typed."""
        given = {
            "--status": self.statuses,
            "--state": self.states,
            "--min-confidence": [self.min_confidence],
            "--max-confidence": [self.max_confidence],
            "--signature": self.signatures,
            "--forum": self.forums,
            "--containing": self.containing,
            "--family": self.families,
            "--field": [f"{name}={value}" for name, value in self.fields],
            "--tag": self.tags,
            "--source": self.sources,
        }
        options = [
            shlex.join([flag, str(value)])
            for flag, values in given.items()
            for value in values
            if value not in (None, "")
        ]
        if self.doubted is not None:
            options.append("--doubted" if self.doubted else "--undoubted")
        return options


EVERYTHING_KEPT = Filters()


def condition(database: Database, filters: Filters, *, unpublished: bool = False) -> Condition:
    """SQL that is true of the matching rows of `entries`, and its values.

    With `unpublished`, withdrawn and held-back entries match too."""
    clauses = ["1"]
    values: list[object] = []

    def require(clause: str, *more: object) -> None:
        clauses.append(clause)
        values.extend(more)

    def require_any(tests: list[Condition]) -> None:
        if tests:
            either = " OR ".join(test for test, _ in tests)
            require(f"({either})", *(value for _, more in tests for value in more))

    if not unpublished:
        require("NOT withdrawn" if filters.include_held else "NOT withdrawn AND NOT held")
    if filters.statuses:
        require(f"status IN ({marks(filters.statuses)})", *filters.statuses)
    if filters.states:
        flags = "".join(f" OR {flag}" for flag in (*FLAGS, HELD) if flag in filters.states)
        # A unary plus stops SQLite from using that column's index, which here would be slower.
        require(f"(+state IN ({marks(filters.states)}){flags})", *filters.states)
    if not filters.include_rejected and "rejected" not in filters.states:
        require("state != 'rejected'")
    if filters.min_confidence is not None or filters.max_confidence is not None:
        highest = 1.0 if filters.max_confidence is None else min(filters.max_confidence, 1.0)
        require("+certainty BETWEEN ? AND ?", filters.min_confidence or 0.0, highest)
    require_any([_forum_test(forum) for forum in filters.forums if forum])
    require_any([_signature_test(database, text) for text in filters.signatures if text])
    require_any([_words_test(words) for words in filters.containing if words])
    if filters.doubted is not None:
        require("doubted = ?", filters.doubted)
    if filters.own_families and filters.families:
        keys = facets.keys_in_families(database, filters.own_families, filters.families)
        # The keys are numbers, and may be more than SQLite takes as parameters.
        require(f"+entries.key IN ({','.join(map(str, keys))})")
    for name, wanted in (
        (facets.FAMILY, () if filters.own_families else filters.families),
        (facets.TAG, filters.tags),
        (facets.SOURCE, filters.sources),
    ):
        if wanted:
            require(_has_facet(f"value IN ({marks(wanted)})"), name, *map(str.casefold, wanted))
    for name in dict(filters.fields):
        require_any([_field_test(database, *pair) for pair in filters.fields if pair[0] == name])
    return " AND ".join(clauses), values


def _forum_test(given: str) -> Condition:
    # A host alone also selects the forums and repositories under it.
    forum = given.split("://")[-1].strip("/") + "/"
    return "substr(forum || '/', 1, ?) = ? COLLATE NOCASE", [len(forum), forum]


def _signature_test(database: Database, given: str) -> Condition:
    whole = database.value("SELECT 1 FROM signatures WHERE signature = ?", [given])
    test = "signature = ?" if whole else "instr(lower(signature), lower(?))"
    return f"+entries.key IN (SELECT key FROM signatures WHERE {test})", [given]


def _words_test(given: str) -> Condition:
    words = match_every_word(given)
    return "+entries.key IN (SELECT rowid FROM words WHERE words MATCH ?)", [words]


def _has_facet(test: str) -> str:
    # This costs one index look-up for each entry that a query visits, however many others match.
    return f"EXISTS (SELECT 1 FROM facets WHERE facets.key = entries.key AND name = ? AND {test})"


def _field_test(database: Database, name: str, given: str) -> Condition:
    declared = {field.name: field for field in declared_fields(database)}
    if name not in declared:
        known = (
            f"Choose from: {', '.join(declared)}."
            if declared
            else "No run on this knowledge base has used a prompt that declares fields."
        )
        raise UsageError(f"There is no field '{name}'. {known}")
    field, facet = declared[name], facets.FIELD_PREFIX + name
    try:
        value = None if given == "null" and given not in field.values else field.value_of(given)
    except ValueError as error:
        raise UsageError(f"--field {name}={given}: {error}.") from error
    if value is None:
        return "NOT " + _has_facet("value != ?"), [facet, facets.NULL]
    text = facets.texts_of(value)[0]
    exact = field.type not in ("text", "list") or database.value(
        "SELECT 1 FROM facets WHERE name = ? AND value = ? LIMIT 1", [facet, text]
    )
    return _has_facet("value = ?" if exact else "instr(value, ?)"), [facet, text]


def marks(values: tuple[object, ...] | list[int] | list[str]) -> str:
    return ", ".join("?" * len(values))
