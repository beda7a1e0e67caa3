"""Read JSON Lines, a JSON array or an object of arrays as records that know their line."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import nullcontext
from typing import Any, NamedTuple

from t2a.capsule.protocol.json_text import BadJson, parse_json
from t2a.memory.formats.entries import Parsed, UnreadableImport, quoted
from t2a.memory.model.fields import STRING, Shape

_COLLECTIONS = ("results", "memories", "entities", "relations")
_DECODER = json.JSONDecoder()
_START = re.compile(r"[^\s,:]")
_SURROGATE = re.compile("[\ud800-\udfff]")


class JsonRecord(NamedTuple):
    """One JSON object. Its readers refuse a field of the wrong type."""

    line: int
    fields: dict[str, Any]

    def get(self, key: str, shape: Shape = STRING, default: Any = "") -> Any:
        if (value := self.fields.get(key)) is not None and not shape.fits(value):
            raise self.wrong(key, shape.description)
        return default if value is None else value

    def required(self, key: str) -> str:
        if not (isinstance(value := self.fields.get(key), str) and value.strip()):
            raise self.wrong(key, "a non-empty string")
        return value

    def wrong(self, key: str, expected: str) -> UnreadableImport:
        fault = "is wrong" if key in self.fields else "is missing"
        return UnreadableImport(self.line, f'"{key}" {fault}', f"Give {expected}, or remove the record")

    def note_unused(self, used: Collection[str], found: Parsed) -> None:
        for key, value in self.fields.items():
            if key not in used and value is not None:
                found.note_once(self.line, f"the field {quoted(key)} is not imported, here or below")


def records(text: str, found: Parsed) -> Iterator[JsonRecord]:
    line, start, end = 1, 0, 0
    while following := _START.search(text, end):
        line, start = line + text.count("\n", start, following.start()), following.start()
        # In JSON Lines, and only there, the next record can be found after a broken one.
        end = text.find("\n", start) + 1 or len(text)
        is_own_line = text[start] == "{" and text[end - 2] != "[" and text[end : end + 1] in ("{", "")
        try:
            _, end = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError):
            if text[start] in "[{" and not is_own_line:  # The fault may be on any later line.
                end = len(text)
        with found.record(line) if is_own_line else nullcontext():
            yield from _records_in(text[start:end].rstrip(), line, found)


def _records_in(text: str, line: int, found: Parsed) -> Iterator[JsonRecord]:
    """Read one JSON value, which is a record, an array of records or an object of such arrays."""
    try:
        value = parse_json(text, line)
    except BadJson as error:
        raise UnreadableImport(line, f"broken JSON ({error.cause})", "Correct it, or export again") from None
    if isinstance(value, list):
        yield from (_record(at, element) for at, _, element in _members(text, line))
    elif _holds_records(value):
        members = _members(text, line)
        for (_, _, key), (at, member_text, member) in zip(members, members, strict=True):
            if key in _COLLECTIONS and isinstance(member, list):
                yield from _records_in(member_text, at, found)
            elif key == "next" and member:
                found.note(at, "this is one page of a longer export; import the next ones too")
            elif member is not None:
                found.note_once(at, f"the field {quoted(key)} is not imported")
    else:
        yield _record(line, value)


def _holds_records(value: object) -> bool:
    if not isinstance(value, dict) or value.keys() & {"statement", "memory", "entityType"}:
        return False
    return any(isinstance(value.get(key), list) for key in _COLLECTIONS)


def _members(text: str, line: int) -> Iterator[tuple[int, str, Any]]:
    """Give the line, text and value of each element of a valid array, or each key and value of an object."""
    start, end = 0, 1
    while (following := _START.search(text, end)) and following[0] not in "]}":
        line, start = line + text.count("\n", start, following.start()), following.start()
        value, end = _DECODER.raw_decode(text, start)
        yield line, text[start:end], value


def _record(line: int, value: object) -> JsonRecord:
    if not isinstance(value, dict):
        raise UnreadableImport(line, "this is not a JSON object", 'Write each memory as {"statement": "..."}')
    if _SURROGATE.search(json.dumps(value, ensure_ascii=False)):
        raise UnreadableImport(line, "a \\u escape is half of a surrogate pair", "Complete or remove it")
    return JsonRecord(line, value)
