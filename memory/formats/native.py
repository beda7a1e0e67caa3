"""Our own JSON Lines. It is read strictly and never reshaped, so that an export comes back intact."""

from collections.abc import Iterable
from typing import Any

from t2a.memory.formats.entries import DEFAULT_TOPIC, ImportEntry, Parsed, UnreadableImport, quoted
from t2a.memory.formats.records import JsonRecord
from t2a.memory.model.fields import CITATIONS, CITED, FIELDS, STRING, Shape, renamed

_STRENGTH = {
    "confidence": Shape("a number from 0 to 1", {}, lambda n: type(n) in (int, float) and 0 <= n <= 1),
    "pinned": Shape("true or false", {}, lambda value: isinstance(value, bool)),
}
_OBSERVED = ("id", "version", "status", "unreviewed", "evidence", "watched", "project")
"""What a listing, an export or a statement that `repair` set aside also has. An import makes these anew."""
_LIVE = ("active", "pruned", "conflict")
_RETIRED = ("forgotten", "superseded", "purged")


def read(records: Iterable[JsonRecord], found: Parsed) -> None:
    for record in records:
        with found.record(record.line):
            status = record.get("status") or "active"
            if status in _LIVE:
                found.entries.append(_entry(record._replace(fields=renamed(record.fields))))
            elif status in _RETIRED:
                found.note(record.line, f"skipped a {status} memory")
            else:
                raise record.wrong("status", "one of " + ", ".join(_LIVE + _RETIRED))


def _entry(record: JsonRecord) -> ImportEntry:
    record.required("statement")
    if unknown := sorted(record.fields.keys() - {*FIELDS, *_STRENGTH, *_OBSERVED}):
        remedy = f"Remove it, or rename it to one of {', '.join([*FIELDS, *_STRENGTH])}"
        raise UnreadableImport(record.line, f"the field {quoted(unknown[0])} is unknown", remedy)
    fields = {name: value for name in FIELDS if name in record.fields and (value := _value(record, name))}
    fields |= {name: value for name in _STRENGTH if (value := record.get(name, _STRENGTH[name])) != ""}
    statement, topic = fields.pop("statement"), fields.pop("topic", "").strip() or DEFAULT_TOPIC
    return ImportEntry(statement, topic, record.line, fields)


def _value(record: JsonRecord, name: str) -> Any:
    field, value = FIELDS[name], record.get(name, FIELDS[name].shape)
    if field.choices and record.fields[name] not in (None, *field.choices):
        raise record.wrong(name, "one of " + ", ".join(field.choices))
    if field.shape is STRING and len(value) > field.longest:
        cause = f'"{name}" has {len(value):,} characters'
        raise UnreadableImport(record.line, cause, f"Shorten it to {field.longest:,}")
    if field.shape is CITATIONS:
        return [{part: each[part] for part in (*CITED, "rule") if part in each} for each in value]
    return value
