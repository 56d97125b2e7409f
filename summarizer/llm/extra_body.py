"""--extra-body: fields of the user's own that go into every request."""

import functools
import json
from collections.abc import Mapping
from typing import Any

from summarizer.errors import UsageError

LIMIT_NAMES = ("max_tokens", "max_completion_tokens")
NO_THINKING = """--extra-body '{"chat_template_kwargs": {"enable_thinking": false}}'"""


def parse_extra_body(*given: str | Mapping[str, Any] | None) -> str | None:
    """Merges the objects, and gives them in one spelling, so that equal fields have equal cache
    keys."""
    fields: dict[str, Any] = functools.reduce(
        _merged, (_fields(each) for each in given if each is not None), {}
    )
    return json.dumps(fields, sort_keys=True) if fields else None


def _merged(earlier: Any, later: Any) -> Any:
    """Objects are merged at every depth. Of any other two values, the later one wins."""
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return later
    return earlier | {name: _merged(earlier.get(name), value) for name, value in later.items()}


def _fields(given: str | Mapping[str, Any]) -> dict[str, Any]:
    try:
        fields = json.loads(given) if isinstance(given, str) else dict(given)
        json.dumps(fields, sort_keys=True, allow_nan=False)
    except (ValueError, TypeError, RecursionError) as error:
        raise UsageError(f"--extra-body is not JSON: {error}.\nExample: {NO_THINKING}") from None
    if not isinstance(fields, dict):
        raise UsageError(f"--extra-body must be a JSON object.\nExample: {NO_THINKING}")
    for name, value in fields.items():
        if name in ("model", "messages", "n") or (name == "stream" and value is not False):
            raise UsageError(f'--extra-body cannot set "{name}", which summarize decides itself.')
        if name in LIMIT_NAMES and (type(value) is not int or value < 1):
            raise UsageError(f'"{name}" in --extra-body must be a whole number above 0.')
    return fields


def with_extra_body(body: dict[str, Any], extra_body: str | None) -> dict[str, Any]:
    """The user's fields replace ours, but their `provider` object is added to ours."""
    extra = json.loads(extra_body or "{}")
    if any(name in extra for name in LIMIT_NAMES):
        body = {name: value for name, value in body.items() if name not in LIMIT_NAMES}
    if isinstance(extra.get("provider"), dict):
        extra["provider"] = body.get("provider", {}) | extra["provider"]
    return {**body, **extra}
