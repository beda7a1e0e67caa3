"""Write the proposal of a direct command such as `add`, and check its shape."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from t2a.constraints.model.violation import Violation, pointer
from t2a.memory.model.fields import CITED, FIELDS, OPTIONAL, STRING, STRINGS, Shape, list_of, renamed
from t2a.memory.review.operations import OPERATIONS, REVERT
from t2a.store.format.event import Json
from t2a.store.home import Home

_DIRECT = tuple(op for op in OPERATIONS if op != "merge")
_INTEGER = Shape("a whole number", {}, lambda value: type(value) is int)
_OF_A_RULE = ("rule", "section", "file_digest")
_CITATION_PARTS = {**dict.fromkeys((*CITED, *_OF_A_RULE), STRING), "line": _INTEGER, "last_line": _INTEGER}


def _is_citation(value: Any) -> bool:
    has_path = isinstance(value, dict) and STRING.fits(value.get("path"))
    if not (has_path and value.keys() <= _CITATION_PARTS.keys()):
        return False
    return all(part is None or _CITATION_PARTS[name].fits(part) for name, part in value.items())


_SHAPES = {
    **{name: field.shape for name, field in FIELDS.items()},
    "citations": list_of(
        Shape("a citation", {}, _is_citation), "a list of objects, each with a path, and a quote or a line"
    ),
    **dict.fromkeys(("op", "task_id", "by", "memory_id"), STRING),
    **dict.fromkeys(("version", "expect"), _INTEGER),
    "with_tasks": STRINGS,
    "confidence": Shape("a number", {}, lambda value: type(value) in (int, float)),
    **dict.fromkeys(("pinned", "here"), Shape("true or false", {}, lambda value: isinstance(value, bool))),
}
_NULLABLE = {*OPTIONAL, "confidence", "pinned"}


def as_proposed(home: Home, given: Mapping[str, Any]) -> Json:
    """Drop what is None, fill in cited lines, and make paths relative to the project's top."""
    fields = {name: value for name, value in given.items() if value is not None}
    for name, field in FIELDS.items():
        value = fields.get(name)
        if field.shape is STRINGS and isinstance(value, Iterable | os.PathLike):
            items = [value] if isinstance(value, str | os.PathLike) else value
            fields[name] = [os.fspath(each) if isinstance(each, os.PathLike) else each for each in items]
    if fields.get("citations") or fields.get("about"):
        from t2a.memory.evidence.observe import quoted
        from t2a.memory.evidence.project import Project

        project = Project(home)
        if isinstance(fields.get("citations"), list | tuple):
            fields["citations"] = [quoted(project, each) for each in fields["citations"]]
        if STRINGS.fits(fields.get("about")):
            fields["about"] = [_from_top(project.top, each) for each in fields["about"]]
    return fields


def lines_at(place: str) -> Json | None:
    """Parse PATH:LINE or PATH:LINE-LINE into a citation. Return None if it is neither."""
    parts = re.fullmatch(r"(.+):([0-9]{1,9})(?:-([0-9]{1,9}))?", place)
    return parts and {"path": parts[1], "line": int(parts[2]), "last_line": int(parts[3] or parts[2])}


def _from_top(top: Path, pattern: str) -> str:
    """Leave a path outside the project as it is, for the check `field` to reject."""
    if os.path.isabs(pattern) and "\0" not in pattern:
        real = Path(os.path.realpath(pattern))
        if real == top:
            return "**"
        if real.is_relative_to(top):
            return real.relative_to(top).as_posix() + ("/" if pattern.endswith(("/", os.sep)) else "")
    return pattern.replace(os.sep, "/")


def check_shape(proposal: object) -> list[Violation]:
    operations = proposal.get("operations") if isinstance(proposal, dict) else None
    if not isinstance(operations, list):
        return [Violation("schema", "type", "/operations", "give a list of operations.")]
    faults = []
    for position, fields in enumerate(operations):
        if not isinstance(fields, dict) or fields.get("op") not in _DIRECT:
            message = f"give an object whose op is one of {', '.join(_DIRECT)}."
            faults.append(Violation("schema", "type", pointer("operations", position), message))
        elif fields["op"] == REVERT and len(operations) > 1:
            faults.append(Violation("schema", "fields", "/operations", "a revert must stand alone."))
        else:
            faults += _faults_in(position, renamed(fields))
    return faults


def _faults_in(position: int, fields: dict[str, Any]) -> Iterator[Violation]:
    kind = OPERATIONS[fields["op"]]
    allowed = {*kind.required, *kind.optional, *(["expect"] if "memory_id" in kind.required else [])}
    if not set(kind.required) <= fields.keys() <= {"op", *allowed}:
        message = f"{fields['op']} takes {', '.join(sorted(allowed))}."
        yield Violation("schema", "fields", pointer("operations", position), message)
        return
    for name, value in fields.items():
        if not (_SHAPES[name].fits(value) or (value is None and name in _NULLABLE)):
            message = f"it must be {_SHAPES[name].description}."
            yield Violation("schema", "type", pointer("operations", position, name), message)
