"""Run a transaction and publish its events: in the home's cache, or on a copy of that cache."""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing, suppress
from typing import Generic, NamedTuple, TypeVar, cast

from t2a.store.cache import replay
from t2a.store.cache.file import scratch, sql_transaction
from t2a.store.cache.follower import Follower
from t2a.store.cache.tables import Cache
from t2a.store.cache.view import View
from t2a.store.errors import HeadMoved, InputError
from t2a.store.format.event import StoredEvent
from t2a.store.git import history, pack_writer
from t2a.store.git.objects import Objects
from t2a.store.git.pack_tiers import merge_small_packs
from t2a.store.git.publish import append, publish
from t2a.store.home import SHARE_FILE
from t2a.store.ledger import erasure
from t2a.store.ledger.transaction import Screen, Transaction, new_merge

T = TypeVar("T")
Read = Callable[[Callable[[View], object]], object]
Exclusive = Callable[[], AbstractContextManager[None]]


class Write(NamedTuple, Generic[T]):
    follower: Follower
    writer: Callable[[Transaction], T]
    actor: str
    screen: Screen | None

    def in_place(self) -> T:
        """Write in the home's own cache. Needs the writer lock."""
        cache, objects = self.follower.refreshed(), self.follower.objects
        with sql_transaction(cache.db, "IMMEDIATE"):
            result, transaction, head = self._run(cache)
            if not (records := transaction.records):
                return result
            if purges := [record.event.id for record in records if record.event.type == "purge"]:
                erasure.announce(self.follower.home, purges)
            commits = append(objects, head, records)
            with suppress(sqlite3.Error):  # The events are durable, and the next call catches the cache up.
                _commit(cache, records, commits)
            cache.db.rollback()
        merge_small_packs(objects)
        return result

    def on_a_copy(self, read: Read, exclusive: Exclusive, *, may_merge: bool) -> T:
        """Write on a copy of the cache, and lock or create the home only to publish.

        Raises HeadMoved if others wrote meanwhile, unless `may_merge` and no purge or change of rules came.
        """
        with closing(scratch()) as db, closing(Objects(self.follower.home.git_dir)) as objects:
            read(lambda view: view.db.backup(db))
            db.execute("BEGIN")
            cache = Cache(db, self.follower.projections)
            result, transaction, base = self._run(cache)
            if not transaction.records:
                return result
            with exclusive():
                if (head := self.follower.git_head()) == base:
                    commits = append(objects, head, transaction.records)
                elif may_merge and base and head:
                    commits = _merge(objects, cache, transaction, base, head)
                else:
                    raise HeadMoved
                with suppress(sqlite3.Error, OSError):  # As above, the next call catches up.
                    _commit(cache, transaction.records, commits)
                    self.follower.replace_with(db)
        return result

    def _run(self, cache: Cache) -> tuple[T, Transaction, str | None]:
        """Return the writer's result, its sealed transaction, and the Git commit that this follows."""
        home, head = self.follower.home, cast("str | None", cache.meta().get("head"))
        transaction = Transaction(cache, self.actor, self.screen, home)
        result = self.writer(transaction)
        if transaction.sealed() and head is None and home.is_shared:
            raise InputError(
                f"This project has team memory ({SHARE_FILE}) that is missing here, so nothing was written. "
                "Run `t2a init` to fetch it, and try again. For your personal memory, add --user."
            )
        return result, transaction, head


def _merge(objects: Objects, cache: Cache, transaction: Transaction, base: str, head: str) -> list[str]:
    """Publish a transaction that began at `base`, with a merge of it and `head`. Returns their commits."""
    pack_writer.recover(objects.git_dir)
    footing = _rules_and_purges(transaction, transaction.records[0].event.parents[0])
    if not replay.extend(cache, objects, head):  # A purge has rewritten the history, `base` included.
        raise HeadMoved
    start, theirs = history.read_link(objects, base), history.read_link(objects, head)
    if _rules_and_purges(transaction, theirs.event_id) != footing:
        raise HeadMoved
    records = transaction.records
    parents = [records[-1].event.order, theirs[:2]]
    records.append(new_merge(parents, transaction.actor, is_signed=bool(transaction.device)))
    cache.add(records[-1])
    tips = publish(objects, records, {link.event_id: link.tip for link in (start, theirs)}, head).tips
    return [tips[record.event.id].commit for record in records]


def _rules_and_purges(view: View, head: str) -> set[str]:
    return view.governing_ids([head]) | {purge.id for purge in view.events(types=["purge"])}


def _commit(cache: Cache, records: Sequence[StoredEvent], commits: Sequence[str]) -> None:
    """Note the Git commit of each published event, and end the cache's SQL transaction."""
    published = [(commit, record.event.id) for commit, record in zip(commits, records, strict=True)]
    cache.db.executemany("UPDATE events SET git_commit = ? WHERE id = ?", published)
    cache.mark(*published[-1])
    cache.db.commit()
