"""Pass a sound answer to a built-in schema without jsonschema, whose import is a quarter of a cold commit.

It never rejects. A fault, or a keyword that it does not know, leaves the verdict to the library.
"""

from __future__ import annotations

from typing import Any

_DIALECT = "https://json-schema.org/draft/2020-12/schema"
_TYPES = {
    dict: {"object"},
    list: {"array"},
    str: {"string"},
    bool: {"boolean"},
    int: {"integer", "number"},
    float: {"number"},
    type(None): {"null"},
}


def surely_fits(schema: Any, answer: Any) -> bool:
    try:
        definitions = {f"#/$defs/{name}": part for name, part in schema.get("$defs", {}).items()}
        return _fits(schema, answer, definitions)
    except (AttributeError, LookupError, TypeError, RecursionError):  # The library says what is wrong.
        return False


def _fits(schema: Any, value: Any, definitions: Any) -> bool:
    if isinstance(schema, bool):
        return schema
    members = value if isinstance(value, dict) else {}
    for keyword, rule in schema.items():
        match keyword:
            case "title" | "description" | "default" | "$defs":
                continue
            case "type":
                holds = not _TYPES[type(value)].isdisjoint([rule] if isinstance(rule, str) else rule)
            case "const" | "enum":  # Only for strings is Python's equality that of JSON Schema.
                holds = isinstance(value, str) and value in ([rule] if keyword == "const" else list(rule))
            case "properties":
                holds = all(_fits(rule[name], members[name], definitions) for name in members if name in rule)
            case "additionalProperties":
                others = members.keys() - schema.get("properties", ())
                holds = all(_fits(rule, members[name], definitions) for name in others)
            case "propertyNames":
                holds = all(_fits(rule, name, definitions) for name in members)
            case "required":
                holds = members.keys() >= set(rule)
            case "items":
                holds = not isinstance(value, list) or all(_fits(rule, item, definitions) for item in value)
            case "minItems":
                holds = not isinstance(value, list) or len(value) >= rule
            case "maxItems":
                holds = not isinstance(value, list) or len(value) <= rule
            case "anyOf":
                holds = any(_fits(branch, value, definitions) for branch in rule)
            case "$ref":
                holds = _fits(definitions[rule], value, definitions)
            case _:
                holds = (keyword, rule) == ("$schema", _DIALECT)
        if not holds:
            return False
    return True
