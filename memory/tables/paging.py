"""List memories from a key on, so that no page costs more in a longer ledger."""

import heapq
from collections.abc import Iterable

from t2a.memory.model.state import State, state_from_json
from t2a.memory.tables import queries
from t2a.memory.tables.stored import tables_in
from t2a.store.cache.points import Moment
from t2a.store.cache.view import View

PageKey = tuple[int, int, int, str]
_DEEPEST = 1 << 62


def after(view: View, shelf: str, start: PageKey) -> Iterable[State]:
    """List a shelf's memories after a key: pinned ones first, then by their latest change."""
    statuses, test = queries.SHELVES[shelf]
    floor, resolved = _unsettled(view)
    again = [s for s in resolved if s.status(view.time) in statuses and key_of(s) < start]
    query = f"""SELECT state FROM memories INDEXED BY memories_by_change WHERE {test} AND +depth < :floor
        AND (pinned, depth, position, id) < (:pinned, :depth, :position, :id)
        ORDER BY pinned DESC, depth DESC, position DESC, id DESC"""
    key = dict(zip(("pinned", "depth", "position", "id"), start, strict=True))
    rows = tables_in(view).execute(query, {"time": view.time, "floor": floor, **key})
    settled = (state_from_json(row) for (row,) in rows)
    return heapq.merge(sorted(again, key=key_of, reverse=True), settled, key=key_of, reverse=True)


def _unsettled(view: View) -> tuple[int, Iterable[State]]:
    """Find the depth from which the table of the present is wrong for a view, and its states from there."""
    if not view.is_past:
        return _DEEPEST, []
    # A commit that is void now may have applied then, and the table keeps no trace of it.
    if not isinstance(view, Moment) or not all(map(view.sees, view.contested())):
        return 0, queries.states(view, by_id=True)
    floor = view.least_hidden_depth() or 0
    later = tables_in(view).execute("SELECT id FROM memories WHERE pinned IN (0, 1) AND depth >= ?", (floor,))
    return floor, filter(None, (queries.resolved(view, memory_id) for (memory_id,) in later))


def key_of(state: State) -> PageKey:
    return int(state.pinned), state.order[0], state.order[2], state.id
