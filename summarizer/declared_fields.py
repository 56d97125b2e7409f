"""The fields that a prompt declares and every entry then carries, and the values they take."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    ConfigDict,
    FiniteFloat,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from summarizer.entry import FieldValue, Frozen

# The `full` prompt declares these three, and articles, pages and reports know them by name.
CAUSE_KIND = "cause_kind"
FIX_KIND = "fix_kind"
DIAGNOSIS = "diagnosis"  # The steps that showed the cause.

FieldType = Literal["values", "text", "number", "boolean", "list"]
_EXPECTED = {
    "text": "text",
    "number": "a number",
    "boolean": "true or false",
    "list": "a list of texts",
}
_Text = Annotated[str, BeforeValidator(lambda v: str(v) if type(v) in (int, float) else v)]
_ADAPTERS: dict[str, TypeAdapter[Any]] = {
    "text": TypeAdapter(_Text),
    "number": TypeAdapter(FiniteFloat),
    "boolean": TypeAdapter(bool),
    "list": TypeAdapter(tuple[_Text, ...]),
}


class DeclaredField(Frozen):
    model_config = ConfigDict(extra="forbid")

    name: str
    description: str = ""
    type: FieldType
    values: dict[str, str] = {}  # Each value with its definition, which may be empty.
    # The text that the field describes. If verification takes that text out, the field goes too.
    about: Literal["fix", "root_cause"] | None = None

    @model_validator(mode="after")
    def _values_are_usable(self) -> Self:
        if (self.type == "values") != bool(self.values):
            raise ValueError("give either a list of values or a type")
        if len({_plain(value) for value in self.values} - {""}) < len(self.values):
            raise ValueError("its values must differ, and none may be empty")
        return self

    def value_of(self, given: object) -> FieldValue:
        """The value that a model, a label or a form means by `given`. Raises ValueError.

        Case and the choice between a space, a hyphen and an underscore do not matter in a listed
        value. A list may come as text with one item a line.
        """
        if given is None or (isinstance(given, str) and not given.strip()):
            return None
        if self.type == "values":
            listed = {_plain(value): value for value in self.values}
            if (value := listed.get(_plain(str(given)))) is None:
                raise ValueError(f"{self.name} must be one of: {', '.join(self.values)}")
            return value
        if isinstance(given, str):
            given = given.splitlines() if self.type == "list" else given.strip()
        try:
            parsed: FieldValue = _ADAPTERS[self.type].validate_python(given)
        except ValidationError:
            raise ValueError(f"{self.name} must be {_EXPECTED[self.type]}") from None
        if isinstance(parsed, tuple):
            return tuple(item.strip() for item in parsed if item.strip()) or None
        return int(parsed) if isinstance(parsed, float) and parsed.is_integer() else parsed


def _plain(value: str) -> str:
    return re.sub(r"[\s_-]+", " ", value).strip().casefold()
