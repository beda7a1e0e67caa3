"""Lay a proposal out field by field, with each violation beside the field that it points to."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from t2a.capsule.protocol.json_text import BadJson, parse_json
from t2a.capsule.protocol.screening import without_secrets
from t2a.capsule.reading.describe import screened
from t2a.constraints.model.violation import Violation, pointer

LONGEST_TEXT = 20_000
_MOST_FIELDS = 200
_DEEPEST_INDENT = 4


class AnswerField(NamedTuple):
    depth: int
    name: str
    value: str | None
    """None for an object or a list, whose members follow."""
    violations: list[Violation]


class Annotated(NamedTuple):
    general: list[Violation]
    """Those that concern the whole proposal."""
    fields: list[AnswerField]
    raw: str | None
    """The text, in place of fields, if it is no JSON object or list."""
    is_cut: bool


def annotate(output: bytes | None, violations: Sequence[Violation]) -> Annotated:
    try:
        value = without_secrets(parse_json(output or b""))
    except BadJson:
        value = None
    if not (value and isinstance(value, dict | list)):
        text = None if output is None else screened(output)
        return Annotated(list(violations), [], text and text[:LONGEST_TEXT], len(text or "") > LONGEST_TEXT)
    fields = dict(_fields(value, "", 0))
    general: list[Violation] = []
    for violation in violations:
        path = violation.path
        while path and path not in fields:  # A missing field is reported on the object that lacks it.
            path = path.rpartition("/")[0]
        (fields[path].violations if path else general).append(violation)
    shown = [field for place, field in enumerate(fields.values()) if place < _MOST_FIELDS or field.violations]
    bounded = [field._replace(value=field.value and field.value[:LONGEST_TEXT]) for field in shown]
    return Annotated(general, bounded, None, len(shown) < len(fields) or bounded != shown)


def _fields(container: Any, path: str, depth: int) -> Iterator[tuple[str, AnswerField]]:
    for key, value in container.items() if isinstance(container, dict) else enumerate(container):
        here, name = path + pointer(key), key if isinstance(key, str) else f"[{key}]"
        indent = min(depth, _DEEPEST_INDENT)
        if isinstance(value, list) and len(value) == 1 and isinstance(value[0], str):
            yield here, AnswerField(indent, name, json.dumps(value, ensure_ascii=False), [])
        elif value and isinstance(value, dict | list):
            yield here, AnswerField(indent, name, None, [])
            yield from _fields(value, here, depth + 1)
        else:
            text = value if value and isinstance(value, str) else json.dumps(value)
            yield here, AnswerField(indent, name, text, [])
