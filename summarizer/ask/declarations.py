"""The `fields` of a prompt's front matter: reading them, and describing them to the model."""

import re
from collections.abc import Sequence

from pydantic import ValidationError

from summarizer.ask.answers import FullAnswer
from summarizer.declared_fields import DeclaredField
from summarizer.entry import Entry
from summarizer.messages import first_fault

# These keep a schema within what Azure, the strictest of the servers, accepts.
MOST_FIELDS = 50
MOST_VALUES = 250
# A field becomes a key of the reply, a CSV column and a key of `report --by` under its own name.
# The names that the last two use beyond an entry's own are pinned by a test.
# Stored prompts may already declare the names that entries have gained since, so those stay free.
_FREE = {"main_error", "note", "checked_by"}
TAKEN = frozenset({*Entry.model_fields, *FullAnswer.model_fields} - _FREE) | {
    *("signatures", "review_state", "review_stale", "review_note", "model"),
    *("torch_version", "cuda_version", "driver_version"),
    *("year", "month", "family", "tag", "signature", "torch", "cuda", "driver"),
}
EXAMPLE = "fields: {layer: {description: Where the fault lay., values: [driver, library]}}"
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,63}")
_FORMS = {
    "text": "A short text.",
    "number": "A number.",
    "boolean": "true or false.",
    "list": "A list of short texts.",
}


def read_declarations(declared: object) -> tuple[DeclaredField, ...]:
    """Raises ValueError. Every scalar must come as text, so that YAML leaves `no` and `1.10` be."""
    if not isinstance(declared, dict):
        raise ValueError("fields must map each name to its declaration")
    if len(declared) > MOST_FIELDS:
        raise ValueError(f"a prompt may declare {MOST_FIELDS} fields at most")
    if len({name.lower() for name in declared}) < len(declared):
        raise ValueError("two fields differ only in case")
    fields = tuple(_field(name, given) for name, given in declared.items())
    if sum(len(field.values) for field in fields) > MOST_VALUES:
        raise ValueError(f"a prompt may list {MOST_VALUES} values at most")
    return fields


def described(fields: Sequence[DeclaredField]) -> str:
    """The paragraph that tells the model about the fields."""
    lines = ["The JSON object also has these keys. Each is null where the thread does not say:"]
    for field in fields:
        values = [f'"{v}" ({means})' if means else f'"{v}"' for v, means in field.values.items()]
        form = _FORMS.get(field.type) or f"One of {'; '.join(values)}."
        lines.append(" ".join(filter(None, (f"- {field.name}:", field.description, form))))
    return "\n".join(lines)


def _field(name: str, given: object) -> DeclaredField:
    if not _NAME.fullmatch(name):
        raise ValueError(f"the field {name!r} needs a name of letters, digits and underscores")
    if name.lower() in TAKEN:
        raise ValueError(f"the field {name!r} has the name of a built-in one; choose another")
    if not isinstance(given, dict) or "name" in given:
        raise ValueError(f"the field {name!r} needs `values` or a `type`, and a `description`")
    values = given.get("values", {})
    if isinstance(values, list) and all(isinstance(value, str) for value in values):
        if len(set(values)) < len(values):
            raise ValueError(f"the field {name!r} lists a value twice")
        values = dict.fromkeys(values, "")
    try:
        return DeclaredField.model_validate(
            {"type": "values", **given, "name": name, "values": values}
        )
    except ValidationError as error:
        raise ValueError(f"the field {name!r}: {first_fault(error)}") from None
