"""The projection of collections. Every command imports it, so it must stay light."""

import json
from collections.abc import Iterable

from t2a.records.model import COLLECTION_TOOL, WRITING_TOOLS, text_name
from t2a.records.terms import NAME, terms_of
from t2a.store.cache.projection import Projection
from t2a.store.cache.view import View
from t2a.store.format.event import Event, Json


class RecordsProjection(Projection):
    name = NAME
    version = "5"
    types = ("commit", "merge")
    schema = (
        """CREATE TABLE record_definitions (name TEXT, version INTEGER, depth INTEGER, event_id TEXT,
            PRIMARY KEY (name, version, depth, event_id)) WITHOUT ROWID""",
        # A head is a version that no other is based on. `text` is null if it was purged.
        """CREATE TABLE record_versions (collection TEXT, key TEXT, is_head INTEGER, depth INTEGER,
            event_id TEXT, record_id TEXT, version INTEGER, definition INTEGER, bases TEXT, text BLOB)""",
        "CREATE INDEX record_versions_by_key ON record_versions (collection, key, is_head)",
        "CREATE INDEX record_versions_by_event ON record_versions (depth, record_id)",
        # Versions that were heads side by side when a later one came.
        """CREATE TABLE record_forks (collection TEXT, key TEXT, row INTEGER, event_id TEXT,
            PRIMARY KEY (collection, key, row)) WITHOUT ROWID""",
        # The index of the heads. `terms_of` says what is in it.
        """CREATE TABLE record_terms (collection TEXT, term TEXT, recency TEXT, key TEXT, row INTEGER,
            PRIMARY KEY (collection, term, recency, key, row)) WITHOUT ROWID""",
        # For unreviewed.py.
        "CREATE TABLE record_unreviewed (commit_id TEXT, merge_id TEXT, PRIMARY KEY (commit_id, merge_id))",
    )

    def apply(self, view: View, event: Event) -> None:
        if event.type == "merge":
            from t2a.records.unreviewed import record_merge

            record_merge(view, event)
        elif event.data["tool"] == COLLECTION_TOOL:
            row = event.data["effect"]["collection"], event.data["effect"]["version"], *event.order
            view.tables_of(NAME).execute("INSERT INTO record_definitions VALUES (?, ?, ?, ?)", row)
        elif event.data["tool"] in WRITING_TOOLS:
            _add_versions(view, event)

    def state(self, view: View) -> Iterable[object]:
        from t2a.records import queries

        for definition in queries.definitions(view):
            yield definition
            yield from queries.find(view, definition.name)


def _add_versions(view: View, commit: Event) -> None:
    db, texts = view.tables_of(NAME), view.texts(commit)
    first = db.execute("SELECT coalesce(max(rowid), 0) + 1 FROM record_versions").fetchone()[0]
    versions, terms = [], []
    for row, change in enumerate(commit.data["effect"]["changes"], first):
        collection, record_id, bases = change["collection"], change["record"], change.get("bases", ())
        text = texts.get(text_name(record_id))
        stored = _parsed(text)
        key = stored["key"] if stored else _key_before(view, record_id, bases)
        if key and bases:
            _supersede(view, collection, key, bases)
        place = *commit.order, record_id, change["version"], change["definition"], " ".join(bases)
        versions.append((row, collection, key, *place, text if stored else None))
        if key and stored:
            terms += [(collection, *t, key, row) for t in terms_of(view, key, stored["value"], commit.order)]
    db.executemany(
        """INSERT INTO record_versions (rowid, collection, key, is_head, depth, event_id, record_id, version,
        definition, bases, text) VALUES (?, ?, ?, 1, ?, ?, ?, ?, ?, ?, ?)""",
        versions,
    )
    db.executemany("INSERT INTO record_terms VALUES (?, ?, ?, ?, ?)", terms)


def _parsed(text: bytes | None) -> Json | None:
    """Parse a stored version. A forged one counts as purged, so that other records stay readable."""
    try:
        stored = json.loads((text or b"").decode())
        return {"key": stored["key"], "value": stored["value"]} if stored["key"].encode() else None
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return None


def _key_before(view: View, record_id: str, bases: Iterable[str]) -> str | None:
    """Find a purged version's key in its bases. It must still replace them, or an old value would return."""
    query = "SELECT key FROM record_versions WHERE depth = ? AND event_id = ? AND record_id = ?"
    db = view.tables_of(NAME)
    found = (key for base in view.admitted(bases) for (key,) in db.execute(query, (*base.order, record_id)))
    return next(filter(None, found), None)


def _supersede(view: View, collection: str, key: str, bases: Iterable[str]) -> None:
    query = """SELECT rowid, depth, event_id, text FROM record_versions
        WHERE collection = ? AND key = ? AND is_head = 1"""
    db = view.tables_of(NAME)
    heads = db.execute(query, (collection, key)).fetchall()
    for row, depth, event_id, text in heads:
        if heads[1:]:
            fork = collection, key, row, event_id
            db.execute("INSERT OR IGNORE INTO record_forks VALUES (?, ?, ?, ?)", fork)
        if event_id in bases:
            db.execute("UPDATE record_versions SET is_head = 0 WHERE rowid = ?", (row,))
            terms = terms_of(view, key, text and json.loads(text)["value"], (depth, event_id))
            db.executemany(
                "DELETE FROM record_terms WHERE (collection, term, recency, key, row) = (?, ?, ?, ?, ?)",
                [(collection, *each, key, row) for each in terms],
            )
