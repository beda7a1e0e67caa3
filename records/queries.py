"""Read definitions and records, as of any view."""

import json
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from heapq import merge
from itertools import groupby, takewhile
from typing import Any, NamedTuple

from t2a.capsule.protocol.json_text import canonical
from t2a.capsule.tools.task import require_text
from t2a.records.model import DEFINITION_TEXT, Record
from t2a.records.terms import ANY, NAME, recency, term
from t2a.store.cache.view import View
from t2a.store.errors import InputError
from t2a.store.format.event import Event, Json

_COLUMNS = "depth, event_id, collection, key, record_id, version, definition, bases, text"
_OF_KEY = "collection = ? AND key = ?"
DEFERRED = "deferred"
"""The outcome of a note by which a definition yields to one that reached the remote first."""
_PROBED = 200
_ABSENT = object()
_decode = json.JSONDecoder().raw_decode


class Definition(NamedTuple):
    name: str
    version: int
    event_id: str


class RecordVersion(NamedTuple):
    depth: int
    event_id: str
    collection: str
    key: str
    record_id: str
    number: int
    definition: int
    bases: str
    text: bytes | None

    @property
    def value(self) -> Any:
        """Parse the value. It is None for a deletion, and once it is purged."""
        return self.text and _decode(self.text.decode())[0]["value"]


def _select(view: View, condition: str, *values: object) -> Iterator[RecordVersion]:
    query = f"SELECT {_COLUMNS} FROM record_versions WHERE {condition}"
    return map(RecordVersion._make, view.tables_of(NAME).execute(query, values))


def _counts(view: View, event_id: str) -> bool:
    return view.sees(event_id) and event_id not in view.void


def definition(view: View, name: str) -> Definition | None:
    return next(iter(ranked_definitions(view, name)), None)


def ranked_definitions(view: View, name: str) -> list[Definition]:
    """List the definitions of a name, the one in force first: highest, then latest, deferred ones last."""
    query = """SELECT name, version, event_id FROM record_definitions WHERE name = ?
        ORDER BY version DESC, depth DESC, event_id DESC"""
    rows = view.tables_of(NAME).execute(query, (_storable(name),)).fetchall()
    found = [Definition(*row) for row in rows if _counts(view, row[2])]
    notes = view.events(outcome=DEFERRED) if found[1:] else ()
    named = [str(note.data.get("definition")) for note in notes if note.id not in view.void]
    deferred = {commit.id for commit in view.admitted(named) if can_be_deferred(commit)}
    return sorted(found, key=lambda each: each.event_id in deferred)


def can_be_deferred(definition: Event) -> bool:
    """Tell whether a note may demote a definition. No writer's note overrules an approver's signature."""
    return not (definition.signer and "approval" in definition.data)


def definitions(view: View) -> list[Definition]:
    names = view.tables_of(NAME).execute("SELECT DISTINCT name FROM record_definitions ORDER BY name")
    return [found for (name,) in names.fetchall() if (found := definition(view, name))]


def require_definition(view: View, name: str) -> Definition:
    if found := definition(view, name):
        return found
    query = "SELECT event_id FROM record_definitions WHERE name = ?"
    if any(view.sees(event_id) for (event_id,) in view.tables_of(NAME).execute(query, (_storable(name),))):
        raise InputError(
            f"The definition of {name} is void, as `t2a verify` shows. Its other records are kept: "
            f"`t2a collection add {name} SCHEMA.json` declares it again."
        )
    raise InputError(
        f"There is no collection {name!r:.80}. `t2a collection list` names those there are, and "
        "`t2a collection add NAME SCHEMA.json` declares one."
    )


def rules_in(view: View, defined: Definition) -> Json:
    """Read a definition's `schema` and `transitions`. Raises Erased."""
    commit = view.event(defined.event_id)
    assert commit
    return dict(json.loads(require_text(view, commit, DEFINITION_TEXT)))


def versions(view: View, collection: str, key: str) -> list[RecordVersion]:
    """List all of a record's admitted versions in order, whether or not the view counts them."""
    return sorted(_select(view, _OF_KEY, collection, _storable(key)))


def heads(view: View, collection: str, key: str) -> list[RecordVersion]:
    """List the versions of a record that no other replaces, in order."""
    return _as_of(view, list(_select(view, f"{_OF_KEY} AND is_head = 1", collection, _storable(key))))


def get(view: View, collection: str, key: str) -> Record[Any] | None:
    return record_of(heads(view, collection, key))


def _as_of(view: View, latest: list[RecordVersion]) -> list[RecordVersion]:
    if not (view.is_past or view.void) or all(_counts(view, version.event_id) for version in latest):
        return sorted(latest)
    if alone := _last_seen(view, latest):
        return [alone]
    found: list[RecordVersion] = []
    replaced: set[str] = set()
    for version in reversed(versions(view, latest[0].collection, latest[0].key)):
        if version.event_id not in replaced:
            if not _counts(view, version.event_id):
                continue
            found.insert(0, version)
        replaced.update(version.bases.split())
    return found


def _last_seen(past: View, latest: list[RecordVersion]) -> RecordVersion | None:
    """Find the one head in a past view by bisection, so that an audit stays fast. Return None if unsure."""
    from t2a.store.cache.points import Moment

    # One that goes by the clocks may leave out an ancestor.
    if isinstance(past, Moment) or any(past.sees(version.event_id) for version in latest):
        return None
    db, name = past.tables_of(NAME), (latest[0].collection, latest[0].key)
    replaced = "FROM record_versions WHERE collection = ? AND key = ? AND is_head = 0"

    def is_unseen(row: int) -> bool:
        query = f"SELECT event_id {replaced} AND rowid >= ? ORDER BY rowid"
        found = db.execute(query, (*name, row)).fetchone()
        return not (found and past.sees(found[0]))

    end = db.execute(f"SELECT max(rowid) {replaced}", name).fetchone()[0] or 0
    row = bisect_left(range(end + 1), True, key=is_unseen) - 1
    forks = db.execute(f"SELECT event_id FROM record_forks WHERE {_OF_KEY} AND row >= ?", (*name, row))
    # Any other later version is based on the one before it, and so is unseen too.
    if row < 0 or any(past.sees(event_id) for (event_id,) in forks):
        return None
    (version,) = _select(past, "rowid = ?", row)
    return None if version.event_id in past.void else version


def void_after(view: View, collection: str, key: str, number: int) -> list[RecordVersion]:
    """List a record's void versions that have a higher number, in order."""
    later = _select(view, f"{_OF_KEY} AND version > ?", collection, key, number) if view.void else ()
    return sorted(v for v in later if v.event_id in view.void and view.sees(v.event_id))


def sides_of(latest: Sequence[RecordVersion]) -> list[Any]:
    """List the distinct values of some heads. The first is shown: the latest that is no deletion."""
    if len(latest) == 1:
        return [latest[0].value]
    values = {canonical(value): value for value in (version.value for version in reversed(latest))}
    return sorted(values.values(), key=lambda value: value is None)


def shown_of(latest: Sequence[RecordVersion]) -> RecordVersion:
    """Pick the version whose value is shown: the latest in order that is no deletion, if there is one."""
    return next((version for version in reversed(latest) if version.value is not None), latest[-1])


def number_of(latest: Sequence[RecordVersion], sides: Sequence[Any]) -> int:
    """Give a record's version. A conflict raises it, so that an `expect` from either side fails."""
    return max([version.number for version in latest]) + len(sides) - 1 if latest else 0


def record_of(latest: Sequence[RecordVersion]) -> Record[Any] | None:
    sides = sides_of(latest)
    if not sides or sides[0] is None:
        return None
    return Record(latest[0].key, sides[0], number_of(latest, sides), tuple(sides[1:]))


def find(
    view: View, collection: str, where: Mapping[str, Sequence[Any]] | None = None, prefix: str = ""
) -> Iterator[Record[Any]]:
    """Yield records by key. `where` gives the values that each field may have; `a.b` is a nested field."""
    wanted = {field: set(map(canonical, values)) for field, values in (where or {}).items()}
    for latest in _candidates(view, collection, where or {}, prefix):
        record = record_of(latest)
        if record and all(_holds(record.value, field, values) for field, values in wanted.items()):
            yield record


def heads_in(view: View, collection: str, prefix: str = "") -> Iterator[list[RecordVersion]]:
    """Yield the heads of each record whose key begins with a prefix, by key."""
    condition = "collection = ? AND key >= ? AND is_head = 1 ORDER BY key"
    rows = _select(view, condition, collection, _storable(prefix))
    for _, latest in groupby(takewhile(lambda v: v.key.startswith(prefix), rows), lambda v: v.key):
        yield _as_of(view, list(latest))


def count(view: View, collection: str) -> int:
    """Count a collection's records. The head versions tell, unless the view leaves some commits out."""
    if view.is_past or view.void:
        return sum(1 for _ in find(view, collection))
    query = """SELECT count(DISTINCT key) FROM record_versions
        WHERE collection = ? AND is_head = 1 AND json_type(CAST(text AS TEXT), '$.value') != 'null'"""
    return int(view.tables_of(NAME).execute(query, (collection,)).fetchone()[0])


def newest(view: View, collection: str, namespace: str) -> Iterator[Record[Any]]:
    """Yield the records in a namespace, such as `["a",`, the last to be written first."""
    query = """SELECT recency, key FROM record_terms WHERE collection = ? AND term = ?
        ORDER BY recency DESC, key DESC"""
    keys = (key for key in _void_keys(view) if key.startswith(namespace))
    uncovered = (version for key in keys for version in heads(view, collection, key))
    missing = sorted(((recency(view, v.depth, v.event_id), v.key) for v in uncovered), reverse=True)
    with closing(view.tables_of(NAME).execute(query, (collection, _storable(namespace)))) as indexed:
        for (written, key), _ in groupby(merge(indexed, missing, reverse=True)):
            latest = heads(view, collection, key)
            if (record := record_of(latest)) and written.endswith(shown_of(latest).event_id):
                yield record


def _candidates(
    view: View, collection: str, where: Mapping[str, Sequence[Any]], prefix: str
) -> Iterator[list[RecordVersion]]:
    """Yield the heads of the records that may match. The index serves the present, and plain fields."""
    indexed = [
        json.dumps([ANY, *(term(field, value) for value in values)])
        for field, values in where.items()
        if "." not in field and not any(isinstance(value, dict | list) for value in values)
    ]
    if view.is_past or not indexed:
        return heads_in(view, collection, prefix)

    def keys_with(terms: str, limit: int = -1) -> list[str]:
        query = """SELECT key FROM record_terms
            WHERE collection = ? AND term IN (SELECT value FROM json_each(?)) LIMIT ?"""
        return [key for (key,) in view.tables_of(NAME).execute(query, (collection, terms, limit))]

    rarest = min(indexed, key=lambda terms: len(keys_with(terms, _PROBED))) if indexed[1:] else indexed[0]
    keys = sorted({*keys_with(rarest), *_void_keys(view)})
    return (heads(view, collection, key) for key in keys if key.startswith(prefix))


def _void_keys(view: View) -> set[str]:
    """Find the keys that void commits wrote. The index lacks the earlier versions that this uncovers."""
    commits = view.admitted(view.void) if view.void else ()
    return {version.key for commit in commits for version in written_by(view, commit) if version.key}


def _holds(value: Any, field: str, wanted: set[str]) -> bool:
    for name in [field] if isinstance(value, dict) and field in value else field.split("."):
        value = value.get(name, _ABSENT) if isinstance(value, dict) else _ABSENT
    return value is not _ABSENT and canonical(value) in wanted


def conflicted(view: View) -> set[tuple[str, str]]:
    query = """SELECT collection, key FROM record_versions WHERE is_head = 1 AND key IS NOT NULL
        GROUP BY collection, key HAVING count(*) > 1"""
    return {row for row in view.tables_of(NAME).execute(query).fetchall() if sides_of(heads(view, *row))[1:]}


def written_by(view: View, commit: Event) -> list[RecordVersion]:
    """List the versions that a commit wrote, in the order of its changes."""
    return list(_select(view, "depth = ? AND event_id = ? ORDER BY rowid", *commit.order))


def bases_of(view: View, version: RecordVersion) -> list[RecordVersion]:
    """List the versions that a version replaced, in order."""
    bases = json.dumps(version.bases.split())
    condition = f"{_OF_KEY} AND event_id IN (SELECT value FROM json_each(?))"
    return sorted(_select(view, condition, version.collection, version.key, bases))


def valid_versions(view: View, collection: str, key: str) -> list[RecordVersion]:
    """List a record's versions that the view sees and that are not void, in order."""
    return [version for version in versions(view, collection, key) if _counts(view, version.event_id)]


def record_ids(view: View, collection: str, keys: Iterable[str]) -> list[str]:
    """List the ids behind some keys. A key has several if replicas created it at the same time."""
    found: set[str] = set()
    for key in keys:
        if not (known := versions(view, collection, key)):
            require_definition(view, collection)
            raise InputError(f"{collection} never had a record {key!r:.80}, or it was purged already.")
        found.update(version.record_id for version in known)
    return sorted(found)


def owners(view: View) -> dict[tuple[str, str], tuple[str, str | None]]:
    """Map the commit and record id of every version to its collection and key."""
    rows = view.tables_of(NAME).execute("SELECT event_id, record_id, collection, key FROM record_versions")
    return {row[:2]: row[2:] for row in rows}


def is_intact(view: View, depth: int, event_id: str, record_id: str) -> bool | None:
    """Tell whether a version still has its text. Return None if the view holds no such version."""
    query = "SELECT text IS NOT NULL FROM record_versions WHERE depth = ? AND record_id = ? AND event_id = ?"
    row = view.tables_of(NAME).execute(query, (depth, record_id, event_id)).fetchone()
    return bool(row[0]) if row and view.sees(event_id) else None


def _storable(text: str) -> str | bytes:
    """Replace text that is not valid Unicode by a value that matches nothing, as SQLite would fail on it."""
    return text if text.isascii() or text.encode(errors="replace").decode() == text else b""
