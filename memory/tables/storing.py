"""Bring memory's tables up to date with one event."""

import json
from collections.abc import Collection, Iterable
from typing import Any

from t2a.capsule.workflow.acknowledge import AcknowledgeTool
from t2a.memory.model.fields import FACT
from t2a.memory.model.record import has_secret, without_secret
from t2a.memory.model.sameness import sameness_key
from t2a.memory.model.state import (
    ALIVE,
    NO_TEXT,
    PURGED,
    RENEW,
    State,
    Version,
    advance,
    can_advance,
    erased,
    state_from_json,
    state_to_json,
)
from t2a.memory.model.versions import TOOL_NAME, memories_in, versions_in
from t2a.memory.search import index
from t2a.memory.tables import queries, trail, turned_down, unreviewed
from t2a.memory.tables.stored import tables_in
from t2a.store.cache.view import View
from t2a.store.format.event import Event
from t2a.store.progress import counted

_VERSION = "INTO memory_versions VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
_STATE = "INSERT INTO memories VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
_PATH = "INSERT INTO memory_paths VALUES (?, ?, ?)"


def apply(view: View, event: Event) -> None:
    if event.type == "purge":
        # Naming the memory keeps it erased even if another replica changed it meanwhile.
        for memory_id in event.data["effect"].get("memories", []):
            tables_in(view).execute("INSERT OR IGNORE INTO memory_purges VALUES (?)", (memory_id,))
            _store(view, memory_id, queries.resolved(view, memory_id))
    elif event.type == "approval":
        if event.outcome == "denied":
            turned_down.record_denial(view, event)
    elif event.type == "merge":
        mark_unreviewed(view, unreviewed.record_merge(view, event))
    elif event.data["tool"] == AcknowledgeTool.name:
        mark_unreviewed(view)
    elif event.data["tool"] == TOOL_NAME:
        _commit(view, event)
        if "reverts" in event.data["effect"]:
            turned_down.record_revert(view, event)
        # An undo may bear on memories that it does not change.
        mark_unreviewed(view, None if "reverts" in event.data["effect"] else memories_in(event))


def mark_unreviewed(view: View, among: Collection[str] | None = None) -> None:
    """Bring the marks of these memories, or of all, up to date."""
    if not (names := {name for name, _, _ in unreviewed.escapes(view, among)}):
        return
    waiting = {name for each in unreviewed.undecided(view, names).values() for name in each}
    for name in sorted(names):
        if (state := queries.state_of(view, name)) and state.is_unreviewed != (name in waiting):
            _store(view, name, state._replace(is_unreviewed=name in waiting))


def resolve_contested(view: View, memory_ids: Iterable[str]) -> None:
    for memory_id in memory_ids:
        tables_in(view).execute("INSERT OR IGNORE INTO memory_contested VALUES (?)", (memory_id,))
        _store(view, memory_id, queries.resolved(view, memory_id))


def _commit(view: View, commit: Event) -> None:
    is_contested, is_approved = view.is_contested(commit.id), "approval" in commit.data
    count = len(commit.data["effect"]["changes"])
    for version in counted("Storing", versions_in(view, commit), count):
        _change(view, version, is_approved, is_contested)
    if is_contested:  # This commit may have made another void.
        for rival in view.task(commit.task_id or ""):
            if rival.type == "commit" and rival.id in view.void:
                resolve_contested(view, memories_in(rival))


def _change(view: View, version: Version, is_approved: bool, is_contested: bool) -> None:
    db, memory_id, row = tables_in(view), version.memory_id, _version_row(version, is_approved)
    # A REPLACE opens a savepoint, at which FTS5 writes out the terms that it was gathering in memory.
    if not db.execute(f"INSERT OR IGNORE {_VERSION}", row).rowcount:
        db.execute(f"REPLACE {_VERSION}", row)
    if is_contested:
        return resolve_contested(view, [memory_id])
    held = db.execute("SELECT state FROM memories WHERE id = ?", (memory_id,)).fetchone()
    before = state_from_json(held[0]) if held else None
    follows = _follows(before, version)
    if before:  # The trail has no marks, since those depend on what else had arrived.
        stored = state_to_json(before._replace(is_unreviewed=False)) if before.is_unreviewed else held[0]
        trail.extend(db, memory_id, version.event_id, not follows, stored)
    return _store(view, memory_id, advance(before, version) if follows else queries.resolved(view, memory_id))


def _follows(state: State | None, version: Version) -> bool:
    if state is None:
        return not version.bases
    return version.bases == state.heads and state.life != PURGED and can_advance(state, version)


def _store(view: View, memory_id: str, state: State | None) -> None:
    db = tables_in(view)
    held = db.execute("SELECT number FROM memories WHERE id = ?", (memory_id,)).fetchone()
    number: Any = held and held[0]
    if held:  # Not REPLACE, as in `_change`.
        db.execute("DELETE FROM memory_paths WHERE number = ?", (number,))
        db.execute("DELETE FROM memories WHERE number = ?", (number,))
    if state:
        state = erased(state) if state.text == NO_TEXT else state
        state = state._replace(is_clean=not any(map(has_secret, state.texts)))
        number = db.execute(_STATE, (number, *_state_row(state))).lastrowid
        db.executemany(_PATH, [(*path, number) for path in _paths_of(state)])
    if state and state.life != PURGED:
        index.put(db, number, *index.words_of(state))
    elif held:
        index.remove(db, number)


def _version_row(version: Version, is_approved: bool) -> tuple[object, ...]:
    text = version.text
    return (
        version.memory_id,
        version.event_id,
        int(version.op == RENEW),
        sameness_key(text.statement) if text and text != NO_TEXT else None,
        version.depth if text and version.op != "add" else None,
        int(text == NO_TEXT),
        version.depth if is_approved else None,
        json.dumps([*version[:8], bool(text), *version[9:]]),
    )


def _state_row(state: State) -> tuple[object, ...]:
    """Make a row of `memories`, without its number."""
    return (
        state.id,
        state.life,
        state.expiry() if state.life == ALIVE else None,
        int(state.pinned),
        int(bool(state.rivals)),
        state.order[0],
        state.order[2],
        without_secret(state).text.topic,
        int(state.life == ALIVE and state.kind != FACT),
        state_to_json(state),
    )


def _paths_of(state: State) -> set[tuple[str, str]]:
    """List what a memory is recalled for: each path, glob and program, after its kind."""
    keys: set[tuple[str, str]] = set()
    for text in (each.text for each in state.wordings if state.life == ALIVE):
        keys |= {("path", cited.path) for cited in (*text.citations, *text.watched)}
        keys |= {("glob", glob) for glob in text.about}
        if text.ran:
            from t2a.memory.model.commands import programs_in

            keys |= {("program", program) for command in text.ran for program in programs_in(command)}
    return keys
