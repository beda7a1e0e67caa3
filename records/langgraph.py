"""LangGraph's long-term store on a collection. It needs the `langgraph` extra."""

import asyncio
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from datetime import date, datetime, time
from enum import Enum
from itertools import islice, takewhile
from typing import Any
from uuid import UUID

from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
)

from t2a.records import queries
from t2a.records.collection import committed, plain
from t2a.records.model import RECORDS_TOOL, Record
from t2a.records.store import Store
from t2a.records.terms import NAME
from t2a.store.cache.view import View
from t2a.store.errors import InputError
from t2a.store.format.event import Json

_OPERATORS = {"$eq": "=", "$ne": "!=", "$gt": ">", "$gte": ">=", "$lt": "<", "$lte": "<="}


class LangGraphStore(BaseStore):
    """Each item is a record, whose key is `["namespace",...,"key"]` in JSON and whose value is the item's.

    The collection is declared to take any object, unless you have declared it. A put that its schema or a
    check refuses raises Refused. t2a calls no model, so a search's `query` is ignored, as it is by any store
    that has no index.
    """

    def __init__(self, store: Store, collection: str = "langgraph") -> None:
        self._workflow, self._name = store._workflow, collection
        if not self._workflow.read(lambda view: queries.definition(view, collection)):
            store.collection(collection, {"type": "object"})

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """Answer the reads from the store as it was, and then commit the puts as one transaction."""
        listed = list(ops)
        results = self._workflow.read(lambda view: [self._answer(view, op) for op in listed])
        puts = (op for op in listed if isinstance(op, PutOp))
        self._write({_key(*op.namespace, op.key): _as_json(op.value) for op in puts})
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _write(self, values: Json) -> None:
        def propose(view: View, _: object = None) -> Json:
            # Deleting what is not there is no error in LangGraph, and only under the lock is that known.
            changes = [
                {"collection": self._name, "key": key}
                | ({"delete": True} if value is None else {"value": value})
                for key, value in values.items()
                if value is not None or queries.get(view, self._name, key)
            ]
            return {"changes": changes}

        if values and self._workflow.read(propose)["changes"]:
            tool = self._workflow.tools[RECORDS_TOOL]
            committed(self._workflow.direct(tool, f"change {self._name}", propose))

    def _answer(self, view: View, op: Op) -> Result:
        if isinstance(op, GetOp):
            record = queries.get(view, self._name, _key(*op.namespace, op.key))
            return Item(**self._fields(view, record)) if record else None
        if isinstance(op, SearchOp):
            fits = _filter(view, _as_json(op.filter or {}))
            records = queries.newest(view, self._name, _beginning(op.namespace_prefix))
            page = islice((each for each in records if fits(each.value)), op.offset, op.offset + op.limit)
            return [SearchItem(**self._fields(view, record)) for record in page]
        if isinstance(op, ListNamespacesOp):
            records = queries.find(view, self._name, prefix=_beginning(()))
            spaces = {tuple(json.loads(record.key)[:-1]) for record in records}
            for kind, path in op.match_conditions or ():
                step = 1 if kind == "prefix" else -1
                spaces = {space for space in spaces if _begins(space[::step], path[::step])}
            listed = sorted({space[: op.max_depth] for space in spaces}, key=".".join)
            return listed[op.offset : op.offset + op.limit]
        return None

    def _fields(self, view: View, record: Record[Any]) -> Json:
        *namespace, key = json.loads(record.key)
        known = queries.valid_versions(view, self._name, record.key)
        # An item that is made again after a deletion is a new one.
        alive = list(takewhile(lambda version: version.value is not None, reversed(known))) or known[-1:]
        return {
            "namespace": tuple(namespace),
            "key": key,
            "value": record.value,
            "created_at": datetime.fromisoformat(view.stamp_of(alive[-1].event_id)),
            "updated_at": datetime.fromisoformat(view.stamp_of(alive[0].event_id)),
        }


def _key(*parts: str) -> str:
    return json.dumps(parts, ensure_ascii=False, separators=(",", ":"))


def _beginning(namespace: Sequence[str]) -> str:
    """Give what every key in a namespace begins with."""
    return _key(*namespace, "").removesuffix('""]')


def _begins(namespace: Sequence[str], path: Sequence[str]) -> bool:
    pairs = zip(namespace, path, strict=False)
    return len(namespace) >= len(path) and all(wanted in ("*", part) for part, wanted in pairs)


def _as_json(value: Any) -> Any:
    """Copy a value as LangGraph's database stores keep it: dates and ids as text, and NaN as null."""

    def convert(part: Any) -> Any:
        if isinstance(part, date | time):
            return part.isoformat()
        if isinstance(part, UUID):
            return str(part)
        if isinstance(part, Enum):
            return part.value
        return dict(part) if isinstance(part, Mapping) else asdict(part)

    try:
        return json.loads(json.dumps(value, default=convert), parse_constant=lambda _: None)
    except (TypeError, ValueError, RecursionError):
        return plain(value)  # It raises the error that names the value's type.


def _filter(view: View, wanted: Json) -> Callable[[Any], bool]:
    """Make the test of a value. SQLite compares, so mixed types behave as in LangGraph's SQLite store."""
    tests = [test for name, part in wanted.items() for test in _tests(name.split("."), part)]
    db = view.tables_of(NAME)

    def passes(value: Any, path: list[str], operator: str, other: Any) -> bool:
        for name in path:
            value = value.get(name) if isinstance(value, dict) else None
        comparison = f"? {_OPERATORS[operator]} ?"
        if other is None and operator in ("$eq", "$ne"):
            return (value is None) == (operator == "$eq")
        if isinstance(other, int | float) and operator not in ("$eq", "$ne"):
            comparison = f"CAST(? AS REAL) {_OPERATORS[operator]} ?"
        return bool(db.execute(f"SELECT {comparison}", (_scalar(value), _scalar(other))).fetchone()[0])

    return lambda value: all(passes(value, *test) for test in tests)


def _tests(path: list[str], wanted: Any) -> Iterator[tuple[list[str], str, Any]]:
    for name, other in (wanted if isinstance(wanted, dict) else {"$eq": wanted}).items():
        if name in _OPERATORS:
            yield path, name, other
        elif name.startswith("$"):
            raise InputError(f"A filter has no operator {name}. Use {', '.join(_OPERATORS)}.")
        else:
            yield from _tests([*path, name], other)


def _scalar(value: Any) -> Any:
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return float(value) if isinstance(value, int) and abs(value) >= 1 << 63 else value
