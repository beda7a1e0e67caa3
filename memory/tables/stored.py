"""Read a memory's stored versions, as far as a view sees them, and resolve them into a state."""

import json
import sqlite3
from collections.abc import Iterable

from t2a.memory.model.decay import Strength
from t2a.memory.model.state import RENEW, State, Version, resolve
from t2a.memory.model.versions import read_text
from t2a.store.cache.view import View

PROJECTION = "memory"


def tables_in(view: View) -> sqlite3.Connection:
    return view.tables_of(PROJECTION)


def versions_of(view: View, memory_id: str) -> list[Version]:
    """List a memory's versions, oldest first."""
    rows = tables_in(view).execute(
        "SELECT event_id, version FROM memory_versions WHERE memory_id = ?", (memory_id,)
    )
    return seen_in(view, rows)


def state_from(view: View, versions: list[Version]) -> State | None:
    """Resolve versions into a state. Return None if a wrong clock put them all before the memory's start."""
    if view.withdrawn and any(version.event_id in view.withdrawn for version in versions):
        left = standing(view, versions)
        state = resolve(left, view.void) if any(v.text and v.strength for v in left) else None
        return state and state._replace(version=sum(version.op != RENEW for version in versions))
    is_begun = any(v.text and v.strength for v in versions)
    return resolve(versions, view.void) if is_begun or (versions and not view.is_past) else None


def standing(view: View, versions: list[Version]) -> list[Version]:
    """Drop the versions that the roster withdrew. Later work stays, as if based on what came before."""
    if not (withdrawn := view.withdrawn):
        return versions
    stands_for: dict[str, list[str]] = {}
    left = []
    for version in versions:
        bases = sorted({each for base in version.bases for each in stands_for.get(base, [base])})
        if version.event_id in withdrawn:
            stands_for[version.event_id] = bases
        else:
            left.append(version._replace(bases=bases))
    return left


def is_purged(view: View, memory_id: str) -> bool:
    """Say whether a purge names the memory. That holds at every point in time."""
    return bool(
        tables_in(view).execute("SELECT 1 FROM memory_purges WHERE memory_id = ?", (memory_id,)).fetchone()
    )


def seen_in(view: View, rows: Iterable[tuple[str, str]]) -> list[Version]:
    """Decode the rows that a view sees, oldest first. An unseen base is replaced by its own bases."""
    stored = dict(rows)
    versions = sorted(
        (_version(view, stored[event_id]) for event_id in filter(view.sees, stored)), key=lambda v: v[:3]
    )
    if len(versions) == len(stored):
        return versions

    def seen_bases(version: Version) -> list[str]:
        reached, pending = set(), list(version.bases)
        while pending:
            if (base := pending.pop()) not in reached:
                reached.add(base)
                if base in stored and not view.sees(base):
                    pending += Version(*json.loads(stored[base])).bases
        return sorted(filter(view.sees, reached))

    return [version._replace(bases=seen_bases(version)) for version in versions]


def _version(view: View, row: str) -> Version:
    version = Version(*json.loads(row))
    return version._replace(
        text=read_text(view, version.event_id, version.memory_id) if version.text else None,
        strength=Strength(*version.strength) if version.strength else None,
    )
