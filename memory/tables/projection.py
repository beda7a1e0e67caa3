"""Memory as a projection of checked commits: every version, and the present state of each memory."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence

from t2a.memory.model.sameness import sameness_key
from t2a.memory.model.state import NO_TEXT, PURGED, State, Version, advance, erased, state_to_json
from t2a.memory.model.versions import TOOL_NAME, memories_in, versions_in
from t2a.memory.search import tables
from t2a.memory.tables import queries
from t2a.memory.tables.queries import tables_in
from t2a.store.cache.projection import Projection
from t2a.store.cache.view import View
from t2a.store.format.event import Event
from t2a.store.progress import counted


class MemoryProjection(Projection):
    name = queries.PROJECTION
    version = f"8.{tables.INDEX_VERSION}"
    types = ("commit", "purge", "approval")
    schema = (
        # `version` holds the Version with `true` in place of its text, which the commit has.
        # `correction` is the commit's depth if the version replaced a text; `approved`, if a person agreed.
        """CREATE TABLE memory_versions (memory_id TEXT, event_id TEXT, sameness INTEGER, version TEXT,
            correction INTEGER, is_erased INTEGER, approved INTEGER,
            PRIMARY KEY (memory_id, event_id)) WITHOUT ROWID""",
        "CREATE INDEX memory_versions_by_sameness ON memory_versions (sameness) WHERE sameness IS NOT NULL",
        "CREATE INDEX memory_corrections ON memory_versions (correction) WHERE correction IS NOT NULL",
        "CREATE INDEX memory_losses ON memory_versions (memory_id) WHERE is_erased",
        # `expiry` is the last moment at which a memory is active, and NULL for one that is not alive.
        """CREATE TABLE memories (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, life TEXT, expiry REAL,
            pinned INTEGER, conflicted INTEGER, depth INTEGER, position INTEGER, pin_topic TEXT,
            state TEXT)""",
        "CREATE INDEX memories_by_expiry ON memories (expiry, conflicted, pinned, life)",
        "CREATE INDEX memories_by_change ON memories (pinned, depth, position, expiry, pin_topic)",
        "CREATE INDEX memories_in_conflict ON memories (depth) WHERE conflicted",
        "CREATE TABLE memory_purges (memory_id TEXT PRIMARY KEY) WITHOUT ROWID",
        """CREATE TABLE memory_paths (is_glob INTEGER, path TEXT, number INTEGER,
            PRIMARY KEY (is_glob, path, number)) WITHOUT ROWID""",
        "CREATE INDEX memory_paths_by_number ON memory_paths (number)",
        # For trail.py.
        # A `fork` is a version that is not simply based on all before it.
        """CREATE TABLE memory_trail (memory_id TEXT, n INTEGER, next TEXT, is_fork INTEGER, state TEXT,
            UNIQUE (memory_id, n))""",
        "CREATE INDEX memory_forks ON memory_trail (memory_id, n, next) WHERE is_fork",
        # Those with a version that is void, or once was. What is void differs from one past to the next.
        "CREATE TABLE memory_contested (memory_id TEXT PRIMARY KEY) WITHOUT ROWID",
        # For turned_down.py.
        """CREATE TABLE memory_turned_down (sameness INTEGER, depth INTEGER, decision TEXT, how TEXT,
            task_id TEXT, event_id TEXT, text_name TEXT,
            PRIMARY KEY (sameness, depth, decision, event_id, text_name)) WITHOUT ROWID""",
        *tables.SCHEMA,
    )

    def apply(self, view: View, event: Event) -> None:
        if event.type == "purge":
            # Naming the memory keeps it erased even if another replica changed it meanwhile.
            for memory_id in event.data["effect"].get("memories", []):
                tables_in(view).execute("INSERT OR IGNORE INTO memory_purges VALUES (?)", (memory_id,))
                _store(view, memory_id, queries.resolved(view, memory_id))
        elif event.type == "approval":
            if event.outcome == "denied":
                from t2a.memory.tables import turned_down

                turned_down.record_denial(view, event)
        elif event.data["tool"] == TOOL_NAME:
            self._commit(view, event)
            if "reverts" in event.data["effect"]:
                from t2a.memory.tables import turned_down

                turned_down.record_revert(view, event)

    def reconsider(self, view: View, commits: Sequence[Event]) -> None:
        for memory_id in sorted({name for commit in commits for name in memories_in(commit)}):
            _mark_contested(view, memory_id)
            _store(view, memory_id, queries.resolved(view, memory_id))

    def state(self, view: View) -> Iterable[object]:
        return map(state_to_json, queries.states(view, by_id=True))

    def _commit(self, view: View, commit: Event) -> None:
        is_contested = view.is_contested(commit.id)
        for version in counted("Storing", versions_in(view, commit), len(commit.data["effect"]["changes"])):
            _record(view, version, "approval" in commit.data)
            before = queries.state_of(view, version.memory_id)
            follows = _follows(before, version)
            if is_contested:
                _mark_contested(view, version.memory_id)
            elif before:
                from t2a.memory.tables import trail

                trail.extend(tables_in(view), version.memory_id, commit.id, not follows)
            if follows and not is_contested:
                after: State | None = advance(before, version)
            else:
                after = queries.resolved(view, version.memory_id)
            _store(view, version.memory_id, after)
        if is_contested:  # This commit may have made another void.
            for rival in view.task(commit.task_id or ""):
                if rival.type == "commit" and rival.id in view.void and rival.data["tool"] == TOOL_NAME:
                    for change in rival.data["effect"]["changes"]:
                        _mark_contested(view, change["memory"])
                        _store(view, change["memory"], queries.resolved(view, change["memory"]))


def _mark_contested(view: View, memory_id: str) -> None:
    tables_in(view).execute("INSERT OR IGNORE INTO memory_contested VALUES (?)", (memory_id,))


def _follows(state: State | None, version: Version) -> bool:
    if state is None:
        return not version.bases
    return version.bases == state.heads and state.life != PURGED


def _record(view: View, version: Version, is_approved: bool) -> None:
    text = version.text
    sameness = sameness_key(text.statement) if text and text != NO_TEXT else None
    row = (
        version.memory_id,
        version.event_id,
        sameness,
        json.dumps([*version[:8], bool(text), *version[9:]]),
        version.depth if text and version.op != "add" else None,
        text == NO_TEXT,
        version.depth if is_approved else None,
    )
    # A REPLACE opens a savepoint, at which FTS5 writes out the terms that it was gathering in memory.
    if (
        not tables_in(view)
        .execute("INSERT OR IGNORE INTO memory_versions VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        .rowcount
    ):
        tables_in(view).execute("REPLACE INTO memory_versions VALUES (?, ?, ?, ?, ?, ?, ?)", row)


def _store(view: View, memory_id: str, state: State | None) -> None:
    from t2a.memory.search import index

    db = tables_in(view)
    held = db.execute("SELECT number, state FROM memories WHERE id = ?", (memory_id,)).fetchone()
    if held:
        db.execute("DELETE FROM memory_paths WHERE number = ?", held[:1])
    if state is None:
        if held:
            db.execute("DELETE FROM memories WHERE number = ?", held[:1])
            index.remove(db, held[0])
        return
    if state.text == NO_TEXT:
        state = erased(state)
    expiry = state.expiry() if state.life == "alive" else None
    columns = (state.life, expiry, state.pinned, bool(state.rivals), state.order[0], state.order[2])
    if held:  # Not REPLACE, as in `_record`.
        db.execute("DELETE FROM memories WHERE number = ?", held[:1])
    row, pin_topic = state_to_json(state), state.text.topic if state.pinned else None
    number = db.execute(
        "INSERT INTO memories VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (held[0] if held else None, memory_id, *columns, pin_topic, json.dumps(row)),
    ).lastrowid
    if state.life == "alive" and any((text := state.text)[3:]):
        paths = {(False, c.path) for c in (*text.citations, *text.watched)} | {(True, g) for g in text.globs}
        for is_glob, path in paths:
            db.execute("INSERT INTO memory_paths VALUES (?, ?, ?)", (is_glob, path, number))
    if held:
        if json.loads(held[1])[1:3] == row[1:3]:
            return
        index.remove(db, held[0])
    if number and state.life != PURGED:
        queries.index_state(db, number, state)
