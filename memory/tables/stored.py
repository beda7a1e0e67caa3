"""Read a memory's stored versions, as far as a view sees them, and resolve them into a state."""

import json
import sqlite3
from collections.abc import Collection

from t2a.memory.model.decay import Strength
from t2a.memory.model.state import RENEW, State, Version, resolve
from t2a.memory.model.versions import read_text
from t2a.store.cache.view import View

PROJECTION = "memory"


def tables_in(view: View) -> sqlite3.Connection:
    return view.tables_of(PROJECTION)


def versions_of(view: View, memory_id: str) -> list[Version]:
    """List the versions of a memory that a view sees, oldest first."""
    rows = tables_in(view).execute("SELECT version FROM memory_versions WHERE memory_id = ?", (memory_id,))
    versions = sorted((Version(*json.loads(row)) for (row,) in rows), key=lambda version: version[:3])
    unseen = {version.event_id for version in versions if not view.sees(version.event_id)}
    return [_completed(view, version) for version in _dropping(unseen, versions)]


def state_from(view: View, versions: list[Version]) -> State | None:
    """Resolve versions into a state. Return None if a wrong clock put them all before the memory's start."""
    if view.withdrawn and any(version.event_id in view.withdrawn for version in versions):
        left = standing(view, versions)
        state = resolve(left, view.void) if any(v.text and v.strength for v in left) else None
        return state and state._replace(version=sum(version.op != RENEW for version in versions))
    is_begun = any(v.text and v.strength for v in versions)
    return resolve(versions, view.void) if is_begun or (versions and not view.is_past) else None


def standing(view: View, versions: list[Version]) -> list[Version]:
    """Drop the versions that the roster withdrew."""
    return _dropping(view.withdrawn, versions)


def _dropping(commits: Collection[str], versions: list[Version]) -> list[Version]:
    """Drop the versions that these commits made. Later work stays, as if based on what came before."""
    if not commits:
        return versions
    stands_for: dict[str, list[str]] = {}
    left = []
    for version in versions:
        bases = sorted({each for base in version.bases for each in stands_for.get(base, [base])})
        if version.event_id in commits:
            stands_for[version.event_id] = bases
        else:
            left.append(version._replace(bases=bases))
    return left


def is_purged(view: View, memory_id: str) -> bool:
    """Say whether a purge names the memory. That holds at every point in time."""
    query = "SELECT 1 FROM memory_purges WHERE memory_id = ?"
    return bool(tables_in(view).execute(query, (memory_id,)).fetchone())


def _completed(view: View, version: Version) -> Version:
    return version._replace(
        text=read_text(view, version.event_id, version.memory_id) if version.text else None,
        strength=Strength(*version.strength) if version.strength else None,
    )
