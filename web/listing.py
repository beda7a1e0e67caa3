"""Pages of the dashboard's lists. Each continues from a key, so that none costs more in a longer ledger."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import islice
from typing import Any, Generic, NamedTuple, TypeVar

from t2a.agents.ask.report import RUN_STATES
from t2a.capsule.reading.escaped import escaped
from t2a.capsule.tools.credit import is_credited
from t2a.capsule.tools.registry import Registry
from t2a.capsule.tools.task import load_task
from t2a.capsule.workflow.approvals import Held, held_in
from t2a.memory.model.state import State
from t2a.memory.tables import paging, queries
from t2a.store.cache.view import View
from t2a.store.format.admission import DECISIVE
from t2a.store.format.event import Event
from t2a.web.tasks import STATES, Summary

T = TypeVar("T")
PAGE = 25
SHELVES = {"in_use": "active", "pruned": "pruned", "removed": "removed", "all": "all"}
"""The lists of memories, by their names in an address."""

Row = tuple[Event, Summary | None]
"""The latest event that matches, which gives the row its place and time, and its task if it has one."""


class Page(NamedTuple, Generic[T]):
    items: list[T]
    next: str | None
    """Where the next page starts; None on the last."""


class Wanted(NamedTuple):
    """All but the times are about a whole task."""

    outcome: str = ""
    actor: str = ""
    type: str = ""
    since: float | None = None
    until: float | None = None

    def narrowing(self) -> dict[str, Any]:
        """Filters for `View.events` that at least one event of each wanted task passes."""
        if self.outcome == "committed":
            return {"types": DECISIVE}
        if self.outcome in ("pending", *RUN_STATES):
            return {"types": ["input"], "committed": False}
        if self.outcome:
            return {"outcome": self.outcome, "committed": False if self.outcome in STATES else None}
        types = [self.type] if self.type else []
        return {"by": self.actor} if self.actor else {"types": types}

    def places(self, view: View, event: Event) -> bool:
        """The same filters, and the times, for an event in hand."""
        test = self.narrowing()
        return (
            event.type in (test.get("types") or [event.type])
            and test.get("outcome", event.outcome) == event.outcome
            and ("by" not in test or view.is_by(event, self.actor))
            and (self.until is None or event.time <= self.until)
        )

    def takes(self, view: View, event: Event, summary: Summary | None) -> bool:
        return (
            (self.outcome not in STATES or bool(summary and summary.state == self.outcome))
            and (not self.actor or is_credited(view, summary.work if summary else event, self.actor))
            and self.type in ("", *(each.type for each in (summary.task.events if summary else [event])))
        )


def timeline(tools: Registry, view: View, cursor: str, wanted: Wanted) -> Page[Row]:
    """List each task once, the latest first by the clock."""
    key = _event_key(cursor)
    last = view.event(key[1]) if key else None
    task_named = lru_cache(PAGE)(partial(load_task, view))

    def rows() -> Iterator[Row]:
        start = _timed(last) if last else None
        for event in view.events(
            by_time=True, before=start, since=wanted.since, until=wanted.until, **wanted.narrowing()
        ):
            task = task_named(event.task_id or "")
            if task and max(filter(partial(wanted.places, view), task.events), key=_timed).id != event.id:
                continue
            summary = Summary(tools, view, task) if task else None
            if wanted.takes(view, event, summary):
                yield event, summary

    return _first(rows(), lambda row: row[0].order)


def events(view: View, cursor: str, *, outcome: str) -> Page[Event]:
    return _first(view.events(outcome=outcome, before=_event_key(cursor)), lambda event: event.order)


def held(view: View, cursor: str, size: int = PAGE) -> Page[Held]:
    """Return a page of held proposals. The first begins with changes that escaped review."""
    page = _first(waiting(view, cursor), lambda held: held.validation.order, size)
    return page if cursor else Page([*escaped(view)[:size], *page.items], page.next)


def waiting(view: View, cursor: str = "") -> Iterator[Held]:
    """Yield the held proposals, newest first."""
    for validation in view.events(outcome="needs_approval", before=_event_key(cursor), committed=False):
        task = load_task(view, validation.task_id or "")
        if task and (found := held_in(view, task)) and found.validation.id == validation.id:
            yield found


def memories(view: View, shelf: str, cursor: str) -> Page[State]:
    """Pinned ones first, then by their latest change."""
    given = re.fullmatch(r"([01])\.([0-9]{1,15})\.([0-9]{1,15})\.(m-[0-9a-f]+)", cursor)
    start = (int(given[1]), int(given[2]), int(given[3]), given[4]) if given else (2, 0, 0, "")
    return _first(paging.after(view, SHELVES[shelf], start), paging.key_of)


def matches(view: View, shelf: str, words: str, skip: int) -> Page[State]:
    """Best first. A rank is no key, so these pages are counted. An id finds its memory on any shelf."""
    if named := queries.named_by(view, words):
        return sliced([named], skip)
    return sliced(queries.search(view, words, skip + PAGE + 1, SHELVES[shelf]), skip)


def sliced(items: Iterable[T], skip: int, size: int = PAGE) -> Page[T]:
    return _first(islice(items, skip, None), lambda _: [skip + size], size)


def _first(items: Iterable[T], key: Callable[[T], Iterable[object]], size: int = PAGE) -> Page[T]:
    found = list(islice(items, size + 1))
    return Page(found[:size], ".".join(map(str, key(found[size - 1]))) if found[size:] else None)


def _timed(event: Event) -> tuple[float, int, str]:
    return event.time, *event.order


def _event_key(cursor: str) -> tuple[int, str] | None:
    given = re.fullmatch(r"([0-9]{1,15})\.([0-9a-f]{64})", cursor)
    return (int(given[1]), given[2]) if given else None
