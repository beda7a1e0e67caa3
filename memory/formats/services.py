"""The JSON of two memory services: mem0, and the MCP reference memory server."""

import re
from collections.abc import Iterable

from t2a.memory.formats.entries import Parsed, naming, quoted
from t2a.memory.formats.records import JsonRecord
from t2a.memory.model.fields import STRINGS, Shape

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_ID = Shape("a string or a whole number", {}, lambda value: isinstance(value, str | int))
_OBJECT = Shape("an object", {}, lambda value: not value or isinstance(value, dict))
_TOPIC_KEYS = ("topic", "category", "project")


def read_mem0(records: Iterable[JsonRecord], found: Parsed) -> None:
    """Read what mem0's get_all returns, with or without graph relations."""
    records = list(records)
    # mem0 writes "Likes tea" and leaves the subject to user_id, which matters once there are two.
    several_users = len({record.get("user_id", _ID) for record in records} - {""}) > 1
    for record in records:
        with found.record(record.line):
            if "relationship" in record.fields:
                target = "destination" if "destination" in record.fields else "target"
                _add_relation(record, ("source", "relationship", target), found)
            else:
                _memory(record, found, several_users)


def _memory(record: JsonRecord, found: Parsed, several_users: bool) -> None:
    if "memory" not in record.fields:
        raise record.wrong("memory", "a string")
    text, user = record.get("memory"), str(record.get("user_id", _ID))
    categories, metadata = record.get("categories", STRINGS, []), _metadata(record, found)
    # The day itself still counts, and what is no date never expires.
    last_day = str(record.fields.get("expiration_date") or metadata.get("expiration_date"))[:10]
    if _DATE.fullmatch(last_day) and last_day < found.today:
        found.note(record.line, f"skipped a memory that expired after {last_day}")
        return
    topics = [*(metadata[key] for key in _TOPIC_KEYS if key in metadata), *categories, ""]
    prefix = naming(user, text) if user and several_users else ""
    found.add(record.line, text, topics[0], [user, *categories, *metadata.values()], prefix)
    record.note_unused(("memory", "user_id", "categories", "metadata"), found)


def _metadata(record: JsonRecord, found: Parsed) -> dict[str, str]:
    metadata = record.get("metadata", _OBJECT) or {}
    for key, value in metadata.items():
        if not isinstance(value, str | None):
            found.note_once(record.line, f"the metadata {quoted(key)} is not text and is not imported")
    return {key: value for key, value in metadata.items() if isinstance(value, str)}


def read_graph(records: Iterable[JsonRecord], found: Parsed) -> None:
    """Read the MCP reference memory server's entities, with their observations, and its relations."""
    for record in records:
        # The output of read_graph has the same records without "type".
        kind = record.get("type") or ("relation" if "relationType" in record.fields else "entity")
        if kind == "entity":
            _entity(record, found)
        elif kind == "relation":
            _add_relation(record, ("from", "relationType", "to"), found)
        else:
            raise record.wrong("type", "entity or relation")


def _add_relation(record: JsonRecord, keys: tuple[str, str, str], found: Parsed) -> None:
    """Add an edge as a sentence. `keys` name its source, verb and target."""
    source, verb, target = (record.required(key).strip() for key in keys)
    found.add(record.line, f"{source} {verb.replace('_', ' ')} {target}", source)
    record.note_unused(("type", *keys), found)


def _entity(record: JsonRecord, found: Parsed) -> None:
    name, kind = record.required("name").strip(), record.get("entityType")
    observations = record.get("observations", STRINGS, [])
    for observation in observations:
        found.add(record.line, observation, name, [kind], naming(name, observation))
    if not observations and kind:
        found.add(record.line, f"{name} is of type {kind}", name)
    elif not observations:
        found.note(record.line, "skipped an entity with no type and no observations")
    record.note_unused(("type", "name", "entityType", "observations"), found)
