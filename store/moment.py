"""Resolve `--at` to the events that count and the moment for which decay is computed."""

from __future__ import annotations

import re

from t2a.store import clock
from t2a.store.errors import InputError
from t2a.store.event import Event
from t2a.store.view import View


def view_at(present: View, at: str) -> View:
    # `7d` is also hexadecimal. Up to four digits and a unit is an age, since ids are printed longer.
    is_age = re.fullmatch(r"\d{1,4}d", at)
    if not is_age and (event := present.find(at)):
        return after_event(present, event)
    moment = clock.parse_time(at)
    if moment is None:
        raise InputError(
            f"{at!r} is neither an event of this ledger nor a time. Give an id from `t2a log`, "
            "an ISO 8601 time such as 2026-03-01, or an age such as 7d."
        )
    time = moment.timestamp()
    counted: set[str] = set()
    for event_id, parents in present.db.execute(
        "SELECT id, parents FROM events WHERE time <= ? ORDER BY seq", (time,)
    ):
        # Under skewed clocks a child can seem older than its parent; it waits for that parent.
        if counted.issuperset(parents.split()):
            counted.add(event_id)
    return _view(present, time, counted, f"time {clock.stamp(moment)}")


def after_event(present: View, event: Event) -> View:
    """An event and its ancestors, at its time."""
    counted = {event.id}
    query = "SELECT id, parents FROM events WHERE depth <= ? ORDER BY depth DESC"
    for event_id, parents in present.db.execute(query, (event.depth,)):
        if event_id in counted:
            counted.update(parents.split())
    return _view(present, event.time, counted, f"event {event.id[:12]} at {event.at}")


def _view(present: View, time: float, counted: set[str], label: str) -> View:
    total = present.count()
    sees = None if len(counted) == total else counted.__contains__
    return View(present.db, time, sees, f"{label} ({len(counted):,} of {total:,} events)")
