"""An answer type's JSON schema, in the strict subset that every server takes."""

import functools
import json
from typing import Any

from pydantic import BaseModel

# Azure refuses limits, patterns and formats, and OpenAI defaults. pydantic still checks them.
KEPT = frozenset({"type", "enum", "description", "$ref"})


def strict_schema(answer_type: type[BaseModel]) -> dict[str, Any]:
    """The result is shared: do not change it."""
    return _both_forms(answer_type)[0]


def schema_text(answer_type: type[BaseModel]) -> str:
    return _both_forms(answer_type)[1]


@functools.lru_cache(maxsize=256)
def _both_forms(answer_type: type[BaseModel]) -> tuple[dict[str, Any], str]:
    schema = _strict(answer_type.model_json_schema())
    return schema, json.dumps(schema, separators=(",", ":"))


def _strict(node: dict[str, Any]) -> dict[str, Any]:
    if "$ref" in node:
        return {"$ref": node["$ref"]}
    strict = {key: value for key, value in node.items() if key in KEPT}
    if "const" in node:
        strict["enum"] = [node["const"]]
    if "items" in node:
        strict["items"] = _strict(node["items"])
    if "anyOf" in node:
        strict["anyOf"] = [_strict(choice) for choice in node["anyOf"]]
    for group in ("properties", "$defs"):
        if group in node:
            strict[group] = {name: _strict(child) for name, child in node[group].items()}
    if "properties" in node:
        strict |= {"required": list(node["properties"]), "additionalProperties": False}
    return strict
