"""The values that a model gives to the fields that its prompt declares."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from summarizer.ask.answers import ModelAnswer, is_nothing
from summarizer.ask.drafting import Draft, with_warning
from summarizer.ask.step import Verified
from summarizer.declared_fields import DeclaredField
from summarizer.entry import Doubt, Entry, FieldValue
from summarizer.verify.verifier import Verifier


def with_values(
    verified: Verified[Draft],
    answer: ModelAnswer,
    fields: Sequence[DeclaredField],
    verifier: Verifier,
) -> Verified[Draft]:
    """A value that is refused costs its own field, or its own item of a list."""
    draft, given = verified.result, answer.model_dump()
    entry, refusals = draft.entry, verified.refusals
    values: dict[str, FieldValue] = {}
    for field in fields:
        values[field.name], reasons, doubts = _verified(field, given[field.name], verifier)
        if reasons:
            what = f"What the model gave for {field.name}"
            entry = with_warning(entry, f"{what} failed verification and is left out.")
        entry, refusals = entry.but(doubts=entry.doubts + doubts), refusals + reasons
    lost = [name for name in ("fix", "root_cause") if given[name] and not getattr(entry, name)]
    lost += ["fix"] if draft.fell_back else []
    entry = without_values_about(lost, entry.but(fields=values), fields)
    return Verified(replace(draft, entry=entry), refusals)


def values_given(answer: ModelAnswer, fields: Sequence[DeclaredField]) -> dict[str, FieldValue]:
    """Before verification. A value of the wrong type is null."""
    values: dict[str, FieldValue] = dict.fromkeys(field.name for field in fields)
    given = answer.model_dump()
    for field in fields:
        with suppress(ValueError):
            values[field.name] = field.value_of(given[field.name])
    return values


def without_values_about(
    lost: Sequence[str], entry: Entry, fields: Sequence[DeclaredField]
) -> Entry:
    """The kind of a fix that was refused is the kind of something that the thread never said."""
    return entry.but(fields=entry.fields | {f.name: None for f in fields if f.about in lost})


def _verified(
    field: DeclaredField, given: object, verifier: Verifier
) -> tuple[FieldValue, tuple[str, ...], tuple[Doubt, ...]]:
    try:
        value = field.value_of(given)
    except ValueError as error:
        return None, () if is_nothing(given) else (str(error),), ()
    if field.type not in ("text", "list") or value is None:
        return value, (), ()
    texts = value if isinstance(value, tuple) else (str(value),)
    items = [verifier.verify(field.name, t) for t in texts if not is_nothing(t)]
    kept = tuple(item.text for item in items if item.text)
    return (
        (kept if field.type == "list" else "".join(kept)) or None,
        tuple(f"in {field.name}, {reason}" for item in items for reason in item.refusals),
        tuple(dict.fromkeys(doubt for item in items for doubt in item.doubts)),
    )
