"""Collections: how the time of a read, a write and a batch of 1,000 grows with their size."""

from __future__ import annotations

import random
from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any

from langgraph.store.base import PutOp
from ledgers import Ledgers
from timing import Row, at_most, medians

from t2a.records import Collection, Store
from t2a.records.langgraph import LangGraphStore

_BATCH, _LARGE = 1000, 100_000
_SCHEMA = {
    "type": "object",
    "properties": {
        "title": {"type": "string"},
        "state": {"enum": ["open", "closed"]},
        "owner": {"type": "string"},
    },
    "required": ["title", "state", "owner"],
}


def _ticket(number: int) -> dict[str, str]:
    return {"title": f"The export fails for order {number}", "state": "open", "owner": f"team-{number // 10}"}


class _Tickets:
    def __init__(self, store: Store, size: int) -> None:
        self._store, self._numbers, self._size, self._chance = store, count(), size, random.Random(1)
        self._tickets: Collection[Any] = store.collection("tickets", _SCHEMA)
        for _ in range(size // _BATCH):
            self.batch()

    def batch(self) -> None:
        with self._store.transaction() as transaction:
            for _, number in zip(range(_BATCH), self._numbers, strict=False):
                transaction.put(self._tickets, f"t-{number}", _ticket(number))

    def put(self) -> None:
        number = next(self._numbers)
        self._tickets.put(f"t-{number}", _ticket(number))

    def get(self) -> None:
        assert self._tickets.get(f"t-{self._chance.randrange(self._size)}")

    def find(self) -> None:
        assert len(self._tickets.find(owner=f"team-{self._chance.randrange(self._size // 10)}")) == 10


def at_scale(ledgers: Ledgers) -> Iterator[Row]:
    with (
        ledgers.scratch("few") as few,
        ledgers.scratch("many") as many,
        Store.open(few) as one,
        Store.open(many) as other,
    ):
        small, large = _Tickets(one, _BATCH), _Tickets(other, _LARGE)
        for work, rounds in (("get", 2000), ("find", 500), ("put", 200), ("batch", 7)):
            times = medians({"small": getattr(small, work), "large": getattr(large, work)}, rounds)
            yield at_most(
                f"`{work}` among 100,000 records", times["large"], "among 1,000", times["small"], 1.5
            )


def langgraph_search(ledgers: Ledgers) -> Iterator[Row]:
    def filled(store: Store, size: int) -> LangGraphStore:
        items = LangGraphStore(store)
        for first in range(0, size, _BATCH):
            numbers = range(first, first + _BATCH)
            items.batch([PutOp(("users", f"u{n * 10 // size}"), f"t-{n}", _ticket(n)) for n in numbers])
        return items

    with (
        ledgers.scratch("few") as few,
        ledgers.scratch("many") as many,
        Store.open(few) as one,
        Store.open(many) as other,
    ):
        stores = {"small": filled(one, _BATCH), "large": filled(other, _LARGE)}
        for where, namespace in (("", ("users",)), (", in the oldest namespace", ("users", "u0"))):
            times = medians({size: partial(s.search, namespace, limit=10) for size, s in stores.items()}, 500)
            work = f"LangGraph `search(limit=10)` among 100,000 items{where}"
            yield at_most(work, times["large"], "among 1,000", times["small"], 1.5)
