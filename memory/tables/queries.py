"""Read memory through a view: from the tables of the present, or from the versions that a past view sees."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from t2a.memory.model.sameness import sameness_key
from t2a.memory.model.state import NO_TEXT, PURGED, State, Version, erased, state_from_json
from t2a.memory.tables.stored import is_purged, state_from, tables_in, versions_of
from t2a.store.cache.view import View
from t2a.store.errors import InputError

STATUSES = ("active", "conflict", "pruned", "superseded", "forgotten", "purged")
SHELVES = {
    "active": (("active", "conflict"), "expiry >= :time"),
    "pruned": (("pruned",), "expiry < :time"),
    "alive": (("active", "conflict", "pruned"), "expiry IS NOT NULL"),
    "known": (("active", "conflict", "pruned"), "(expiry >= :time OR lasts)"),
    "removed": (("forgotten", "superseded", "purged"), "expiry IS NULL"),
    "all": (STATUSES, "1"),
}
"""Groups of statuses, each with the SQL condition that selects the same memories."""


def state_of(view: View, memory_id: str) -> State | None:
    if not memory_id.isascii():
        return None
    if view.is_past:
        return _from_trail(view, memory_id) or resolved(view, memory_id)
    row = tables_in(view).execute("SELECT state FROM memories WHERE id = ?", (memory_id,)).fetchone()
    return state_from_json(row[0]) if row else None


def _from_trail(past: View, memory_id: str) -> State | None:
    from t2a.memory.tables import trail
    from t2a.store.cache.points import Moment

    if isinstance(past, Moment):  # One that goes by the clocks may leave out an ancestor.
        return None
    state = trail.state_in(tables_in(past), past, memory_id)
    return erased(state) if state and is_purged(past, memory_id) else state


def find(view: View, name: str) -> State:
    """Find the memory with this id, or with a unique prefix of it."""
    prefix = "m-" + name.strip().lower().removeprefix("m-")
    matches = []
    if len(prefix) >= 6 and prefix.isascii():
        query = "SELECT id FROM memories WHERE id >= ? AND id < ? LIMIT 2"
        matches = tables_in(view).execute(query, (prefix, prefix + "~")).fetchall()
    if len(matches) > 1:
        raise InputError(f"Several memories begin with {prefix}. Give more of the id.")
    if matches and (state := state_of(view, matches[0][0])):
        return state
    raise InputError(f"This home has no memory {name!r}. `t2a-memory read --all` lists the ids.")


def named_by(view: View, query: str) -> State | None:
    """Find the memory whose id is the whole of a search's query."""
    if re.fullmatch("m-[0-9a-f]+|[0-9a-f]{12}", query.strip().lower()):
        with suppress(InputError):
            return find(view, query)
    return None


def commit_of_version(view: View, memory_id: str, number: int) -> str | None:
    """Return the commit after which a memory's `version` was this number. It reads no renewal."""
    query = """SELECT event_id FROM memory_versions INDEXED BY memory_changes
        WHERE memory_id = ? AND NOT is_renewal ORDER BY json_extract(version, '$[0]'), event_id LIMIT ?"""
    rows = tables_in(view).execute(query, (memory_id, number)).fetchall()
    return rows[-1][0] if rows else None


def version_count(view: View, memory_id: str) -> int:
    if view.is_past and (state := _from_trail(view, memory_id)):
        return state.version
    query = "SELECT event_id FROM memory_versions WHERE memory_id = ? AND NOT is_renewal"
    return sum(view.sees(event_id) for (event_id,) in tables_in(view).execute(query, (memory_id,)))


def was_approved_as_pinned(view: View, memory_id: str) -> bool:
    query = "SELECT event_id FROM memory_versions WHERE memory_id = ? AND json_type(version, ?) = 'array'"
    rows = tables_in(view).execute(query, (memory_id, f"$[{Version._fields.index('words')}]"))
    return any(view.sees(event_id) for (event_id,) in rows)


def has_lost_text(view: View, memory_id: str) -> bool:
    query = "SELECT event_id FROM memory_versions INDEXED BY memory_losses WHERE memory_id = ? AND is_erased"
    lost = tables_in(view).execute(query, (memory_id,))
    return any(view.sees(event_id) for (event_id,) in lost) or is_purged(view, memory_id)


def all_versions(view: View) -> Iterator[tuple[str, str]]:
    """List the commit and the memory of every version."""
    return tables_in(view).execute("SELECT event_id, memory_id FROM memory_versions")


def resolved(view: View, memory_id: str) -> State | None:
    state = state_from(view, versions_of(view, memory_id))
    if state is None:
        return None
    if state.text == NO_TEXT or is_purged(view, memory_id):
        return erased(state)
    if view.is_past and view.label:  # Only a reader names a point, and an audit needs no marks.
        from t2a.memory.tables.unreviewed import undecided

        return state._replace(is_unreviewed=bool(undecided(view, [memory_id])))
    return state


def states(view: View, *, by_id: bool = False, needed_at: float | None = None) -> Iterator[State]:
    """List every memory, by id or in the order of their latest change.

    With `needed_at` it may skip removed memories, and facts about no file that are pruned by that time.
    """
    if not view.is_past:
        order = "id" if by_id else "depth, position, id"
        query = f"""SELECT state FROM memories WHERE :time IS NULL OR expiry >= :time OR lasts
            OR number IN (SELECT number FROM memory_paths) ORDER BY {order}"""
        for (row,) in tables_in(view).execute(query, {"time": needed_at}):
            yield state_from_json(row)
        return
    rows = tables_in(view).execute("SELECT DISTINCT memory_id FROM memory_versions ORDER BY memory_id")
    known = filter(None, (resolved(view, memory_id) for (memory_id,) in rows))
    yield from known if by_id else sorted(known, key=lambda state: (state.order[0], state.order[2], state.id))


def with_statement(view: View, sameness: int) -> Iterator[State]:
    """List the memories that hold, or once held, a statement with this `sameness_key`."""
    query = "SELECT memory_id, event_id FROM memory_versions WHERE sameness = ?"
    rows = tables_in(view).execute(query, (sameness,))
    holders = sorted({memory_id for memory_id, event_id in rows if view.sees(event_id)})
    return filter(None, (state_of(view, memory_id) for memory_id in holders))


def says(state: State, sameness: int) -> bool:
    """Say whether a memory holds such a statement now, on either side of a conflict."""
    return any(sameness_key(text.statement) == sameness for text in (state.text, *state.rivals))


def search(view: View, query: str, limit: int, among: str = "active") -> list[State]:
    """Search one of the SHELVES, best first. `known` is what is active, and pruned decisions and lessons."""
    from t2a.memory.search import index

    statuses, condition = SHELVES[among]
    if view.is_past:
        past = enumerate(state for state in states(view) if state.life != PURGED)
        return index.ranked_apart({n: s for n, s in past if s.status(view.time) in statuses}, query, limit)
    where = f"(SELECT {condition} FROM memories WHERE number = hit)"
    return numbered(view, index.ranked(tables_in(view), query, limit, where, time=view.time))


def numbered(view: View, numbers: list[int]) -> list[State]:
    query = "SELECT state FROM json_each(?) CROSS JOIN memories ON number = value"
    return [state_from_json(row) for (row,) in tables_in(view).execute(query, (str(numbers),))]


def counts(view: View) -> dict[str, int]:
    """Count the memories of each status, and the active ones that are pinned."""
    totals = dict.fromkeys([*STATUSES, "pinned"], 0)
    groups: Iterable[tuple[str, bool, int]]
    if view.is_past:
        groups = ((state.status(view.time), state.pinned, 1) for state in states(view, by_id=True))
    else:
        groups = tables_in(view).execute(
            """SELECT CASE WHEN expiry IS NULL THEN life WHEN expiry < ? THEN 'pruned'
                WHEN conflicted THEN 'conflict' ELSE 'active' END, pinned, count(*)
                FROM memories GROUP BY 1, 2""",
            (view.time,),
        )
    for status, is_pinned, count in groups:
        totals[status] += count
        totals["pinned"] += count if is_pinned and status in ("active", "conflict") else 0
    return totals
