"""The states that each memory has passed through, so that an audit need not resolve all its versions anew.

Row `n` holds the state just before the version `next` arrived. A past that sees exactly the versions before
that one has that state, and bisection finds the row.
"""

import json
import sqlite3
from bisect import bisect_left

from t2a.memory.model.state import State, state_from_json
from t2a.store.cache.view import View

_LENGTH = "SELECT coalesce(max(n) + 1, 0) FROM memory_trail WHERE memory_id = :id"


def extend(db: sqlite3.Connection, memory_id: str, commit_id: str, is_fork: bool, before: str) -> None:
    """Record the state, as it was stored, that a memory had `before` a commit."""
    (length,) = db.execute(_LENGTH, {"id": memory_id}).fetchone()
    row = memory_id, length, commit_id, is_fork, before
    db.execute("INSERT INTO memory_trail VALUES (?, ?, ?, ?, ?)", row)


def state_in(db: sqlite3.Connection, past: View, memory_id: str) -> State | None:
    """Find a memory's state in a past that sees every ancestor of what it sees. None if no row has it."""
    query = f"""SELECT ({_LENGTH}), state FROM memories
        WHERE id = :id AND id NOT IN (SELECT memory_id FROM memory_contested)"""
    length, stored = db.execute(query, {"id": memory_id}).fetchone() or (0, None)
    if stored is None or (past.void and _has_void(db, past, memory_id)):
        return None

    def column(name: str, n: int) -> str:
        query = f"SELECT {name} FROM memory_trail WHERE memory_id = ? AND n = ?"
        return str(db.execute(query, (memory_id, n)).fetchone()[0])

    n = bisect_left(range(length), True, key=lambda n: not past.sees(column("next", n)))
    if n < length:
        # Any other later version is based on the one before it, and so is unseen too.
        forks = db.execute(
            "SELECT next FROM memory_trail INDEXED BY memory_forks WHERE memory_id = ? AND n > ? AND is_fork",
            (memory_id, n),
        )
        if any(past.sees(fork) for (fork,) in forks):
            return None
        stored = column("state", n)
    state = state_from_json(stored)
    return state if all(map(past.sees, state.heads)) else None


def _has_void(db: sqlite3.Connection, past: View, memory_id: str) -> bool:
    query = """SELECT 1 FROM memory_versions
        WHERE memory_id = ? AND event_id IN (SELECT value FROM json_each(?))"""
    return bool(db.execute(query, (memory_id, json.dumps(list(past.void)))).fetchone())
