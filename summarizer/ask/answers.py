"""What a model must return, and the slips in form that are taken as it meant them.

The schemas stay within the subset that every server accepts, and are part of the cache key. These
classes have no docstrings, since pydantic would put them into the schema.
"""

import functools
import re
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    WithJsonSchema,
    create_model,
    model_validator,
)

from summarizer.declared_fields import DeclaredField
from summarizer.entry import CitedField, Evidence, Status

Offer = Literal["fix", "link", "hint", "guess"]
_VERDICTS = ("fix_is_faithful", "posts_offer_a_fix", "cause_is_faithful", "asker_confirms")
_NOTHING = ("", "null", "none", "n/a", "unknown")
_DECLARED = TypeAdapter(tuple[DeclaredField, ...])
_SCHEMAS: dict[str, dict[str, Any]] = {
    "values": {"type": "string"},
    "text": {"type": "string"},
    "number": {"type": "number"},
    "boolean": {"type": "boolean"},
    "list": {"type": "array", "items": {"type": "string"}},
}


def is_nothing(value: object) -> bool:
    return value is None or str(value).strip().lower().rstrip(".") in _NOTHING


def _statement(value: object) -> object:
    if isinstance(value, list) and all(isinstance(step, str) for step in value):
        value = "\n".join(f"- {step}" for step in value) if len(value) > 1 else "".join(value)
    return None if is_nothing(value) else value.strip() if isinstance(value, str) else value


def _keyword(value: object) -> object:
    return re.sub(r"[\s-]+", "_", value.strip(" .").lower()) if isinstance(value, str) else value


def _null_unless_in(words: object) -> BeforeValidator:
    """An unknown word must not cost the whole check."""
    return BeforeValidator(lambda v: _keyword(v) if _keyword(v) in get_args(words) else None)


def _letters(key: str) -> str:
    return re.sub(r"[\s_-]", "", key).lower()


def _items(value: object) -> list[object]:
    items = value if isinstance(value, list) else [value]
    return [item for item in items if not is_nothing(item)]


def _attempts(value: object) -> object:
    """An attempt may come as an object, such as {"attempt": "…", "post": 3}."""
    return [
        " ".join(part for part in item.values() if isinstance(part, str))
        if isinstance(item, dict)
        else item
        for item in _items(value)
    ]


def _post_numbers(value: object) -> object:
    return _items(value.strip("[]").split(",") if isinstance(value, str) else value)


def _post_number(value: object) -> object:
    return re.sub(r"(?i)^\s*(?:post)?\s*#?", "", value) if isinstance(value, str) else value


def _probability(value: object) -> float | None:
    """A percentage is scaled down. Anything else that is no probability costs only itself."""
    try:
        number = float(str(value).strip().removesuffix("%"))
    except ValueError:
        return None
    # A number above 1 and up to 10 may be a mark out of five or ten, so it is not scaled.
    number = number / 100 if number > 10 or str(value).endswith("%") else number
    return number if 0 <= number <= 1 else None


def _citations(value: object) -> object:
    """Leaves out quotes for anything but the three fields that an entry verifies by them."""
    items = value if isinstance(value, list) else [value]
    return [
        item
        for item in items
        if isinstance(item, dict)
        and _keyword(item.get("field")) in ("fix", "root_cause", "confirmation")
        and not is_nothing(item.get("quote"))
        and not is_nothing(item.get("post"))
    ]


Statement = Annotated[str | None, BeforeValidator(_statement)]
PostNumber = Annotated[int, BeforeValidator(_post_number)]
Probability = Annotated[
    float | None, BeforeValidator(_probability), WithJsonSchema({"type": "number"})
]


class ModelAnswer(BaseModel):
    # Keys that the prompt does not declare are kept, so that the run can say that they are there.
    model_config = ConfigDict(extra="allow", serialize_by_alias=True)

    @model_validator(mode="before")
    @classmethod
    def _unwrapped(cls, data: object) -> object:
        """Finds the object inside a wrapper, and takes "Root Cause" or "rootCause" for its key."""
        names = [field.alias or name for name, field in cls.model_fields.items()]
        keys = {_letters(name): name for name in names}
        while isinstance(data, dict):
            if not keys.keys().isdisjoint(map(_letters, data)):
                return {
                    key if key in names else keys.get(_letters(key), key): value
                    for key, value in data.items()
                }
            inner = (v[0] if isinstance(v, list) and len(v) == 1 else v for v in data.values())
            objects = [value for value in inner if isinstance(value, dict)]
            if len(objects) != 1:
                break
            (data,) = objects
        return data

    @property
    def undeclared(self) -> tuple[str, ...]:
        return tuple(self.model_extra or ())


class GuidedAnswer(ModelAnswer):
    fix: Statement
    root_cause: Statement = None
    confidence: Probability = None


class Citation(BaseModel):
    field: Annotated[Literal["fix", "root_cause", "confirmation"], BeforeValidator(_keyword)]
    post: PostNumber
    quote: str


class FullAnswer(ModelAnswer):
    problem: Annotated[str, BeforeValidator(lambda value: value or "")] = ""
    evidence: Annotated[list[Citation], BeforeValidator(_citations)] = []
    failed_attempts: Annotated[list[str], BeforeValidator(_attempts)] = []
    status: Annotated[Status, BeforeValidator(_keyword)]
    root_cause: Statement = None
    fix: Statement = None
    fix_posts: Annotated[list[PostNumber], BeforeValidator(_post_numbers)] = []
    confidence: Probability = None

    def citations(self, field: CitedField) -> list[Evidence]:
        given = (citation for citation in self.evidence if citation.field == field)
        return [Evidence(field=field, post=item.post, quote=item.quote) for item in given]


class CheckAnswer(ModelAnswer):
    # A model that has to label the thread first is less led by the entry in saying `answered`.
    status: Annotated[Status | None, _null_unless_in(Status)] = None
    answered: Probability = None
    reason: Annotated[str, BeforeValidator(lambda value: value or "")] = ""
    fix_is_faithful: bool | None = None
    offer: Annotated[Offer | None, _null_unless_in(Offer)] = None
    posts_offer_a_fix: bool | None = None
    cause_is_faithful: bool | None = None
    asker_confirms: bool | None = None

    @model_validator(mode="after")
    def _answers_something(self) -> Self:
        if all(getattr(self, name) is None for name in _VERDICTS):
            raise ValueError("it gives none of the verdicts that were asked for")
        return self

    @property
    def faults_everything(self) -> bool:
        """A checker that faults both wording and posts, and grants nothing, may fault anything."""
        grants = self.cause_is_faithful or self.asker_confirms
        return self.fix_is_faithful is False and self.posts_offer_a_fix is False and not grants


def with_declared(base: type[ModelAnswer], fields: tuple[DeclaredField, ...]) -> type[ModelAnswer]:
    """The answer type with a key for each declared field.

    A key takes any value here, because one bad value must not cost the whole answer.
    `DeclaredField.value_of` validates it when the answer is verified.
    """
    return _with_declared(base, _DECLARED.dump_json(fields)) if fields else base


@functools.lru_cache(maxsize=32)
def _with_declared(base: type[ModelAnswer], declarations: bytes) -> type[ModelAnswer]:
    # An alias lets a field have a name that pydantic uses itself, such as `schema`.
    keys: dict[str, Any] = {
        f"declared_{index}": (
            Annotated[Any, WithJsonSchema({"anyOf": [_schema(field), {"type": "null"}]})],
            Field(None, alias=field.name),
        )
        for index, field in enumerate(_DECLARED.validate_json(declarations))
    }
    return create_model(base.__name__, __base__=base, **keys)


def _schema(field: DeclaredField) -> dict[str, Any]:
    return _SCHEMAS[field.type] | ({"enum": list(field.values)} if field.values else {})
