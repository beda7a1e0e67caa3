"""The record store of one home."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from functools import reduce
from typing import TYPE_CHECKING, Any, Self, TypeVar, overload

from t2a.capsule.protocol.verdict import Verdict
from t2a.capsule.workflow.workflow import Closing, Workflow
from t2a.records import feed, queries
from t2a.records.collection import Collection, committed, define, rules_of, write
from t2a.records.feed import Change, Feed, Snapshot
from t2a.store.errors import InputError
from t2a.store.format.event import Json
from t2a.store.home import HomeLike

if TYPE_CHECKING:
    from pydantic import BaseModel


T = TypeVar("T")
M = TypeVar("M", bound="BaseModel")
Schema = Mapping[str, Any] | bool | None


class RecordTransaction:
    """Changes that are committed together when the `with` block ends. Reads do not see them until then."""

    def __init__(self) -> None:
        self._changes: list[Json] | None = []

    def put(self, collection: Collection[T], key: str, value: T, *, expect: int | None = None) -> None:
        self._open().append(collection._change(key, value, expect))

    def delete(self, collection: Collection[Any], key: str, *, expect: int | None = None) -> None:
        self._open().append(collection._addressed(key, expect, delete=True))

    def _open(self) -> list[Json]:
        if self._changes is None:
            raise InputError("This transaction has ended. Make the change inside its `with` block.")
        return self._changes


class Store(Closing):
    """The collections of one home. Safe to share between threads, and to open from many processes."""

    def __init__(self, workflow: Workflow) -> None:
        self._workflow = workflow

    @classmethod
    def open(cls, home: HomeLike | None = None, *, actor: str | None = None) -> Self:
        """Open a home's store. Without `home`, use the one that the commands would."""
        return cls(Workflow(home, actor))

    def close(self) -> None:
        self._workflow.close()

    @overload
    def collection(self, name: str, model: type[M], *, transitions: Schema = None) -> Collection[M]: ...

    @overload
    def collection(
        self, name: str, model: Schema = None, *, transitions: Schema = None
    ) -> Collection[Any]: ...

    def collection(self, name: str, model: Any = None, *, transitions: Schema = None) -> Collection[Any]:
        """Open a collection. A pydantic model or a JSON Schema declares it, if it is not declared so yet.

        Transitions that are not given stay as they are. A change of definition waits for approval, and
        raises Refused until it has that.
        """
        typed = model if isinstance(model, type) else None
        if typed and not hasattr(typed, "model_json_schema"):
            raise InputError(f"{typed.__name__} is no pydantic model. Give one, or a JSON Schema as a dict.")
        if model is None:
            self._workflow.read(lambda view: queries.require_definition(view, name))
        if model is not None or transitions is not None:
            now = self._workflow.read(lambda view: rules_of(view, name))
            given = model.model_json_schema() if typed else model
            schema = now.get("schema") if given is None else given
            rules = now.get("transitions") if transitions is None else transitions
            if verdict := define(self._workflow, name, schema, rules):
                committed(verdict)
        return Collection(self._workflow, name, typed)

    @contextmanager
    def transaction(self) -> Iterator[RecordTransaction]:
        """Collect changes, and commit them together. If the block raises or one is refused, none is made."""
        transaction = RecordTransaction()
        changes = transaction._open()
        try:
            yield transaction
        finally:
            transaction._changes = None
        if changes:
            committed(write(self._workflow, changes))

    def commit(self, task_dir: str | os.PathLike[str]) -> Verdict:
        """Check and commit the answer in a capsule that `Collection.ask` issued. Calling it again is safe."""
        from t2a.capsule.workflow.submit_folder import submit_folder

        return submit_folder(self._workflow, task_dir)

    def changes(self, after: str | None = None, *, collection: str | None = None) -> Feed:
        """List the committed changes since the cursor `after`, with the cursor to go on from."""
        return self._workflow.read(lambda view: feed.read(view, after, collection))

    def project(
        self,
        fold: Callable[[T, Change], T],
        initial: T,
        *,
        collection: str | None = None,
        since: Snapshot[T] | None = None,
    ) -> Snapshot[T]:
        """Fold the changes into a state of your own, which is the same on every replica.

        `since` is an earlier result to go on from. After a purge, a revocation, or a sync that brings earlier
        changes, the fold starts again from `initial`.
        """
        found = self.changes(since.cursor if since else None, collection=collection)
        if since and not found.is_continuation:
            return self.project(fold, initial, collection=collection)
        if since and not found.changes:
            return Snapshot(since.state, found.cursor)
        changes = (change for change in found.changes if change.op != "purged")
        return Snapshot(reduce(fold, changes, deepcopy(since.state if since else initial)), found.cursor)
