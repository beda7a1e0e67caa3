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


class Annotated:
    def __init__(self, output: bytes | None, violations: Sequence[Violation]) -> None:
        try:
            value = without_secrets(parse_json(output or b""))
        except BadJson:
            value = None
        fields = dict(_fields(value, "", 0)) if isinstance(value, dict | list) else {}
        self.general: list[Violation] = []
        """The violations that concern the whole proposal."""
        for violation in violations:
            path = violation.path
            while path and path not in fields:  # A missing field is reported on the object that lacks it.
                path = path.rpartition("/")[0]
            (fields[path].violations if path else self.general).append(violation)

        shown = [each for n, each in enumerate(fields.values()) if n < _MOST_FIELDS or each.violations]
        self.fields = [each._replace(value=each.value and each.value[:LONGEST_TEXT]) for each in shown]
        text = None if fields or output is None else screened(output)
        self.raw = text and text[:LONGEST_TEXT]
        """The text, in place of fields, if it is no JSON object or list."""
        self.is_cut = self.fields != list(fields.values()) or self.raw != text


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
