"""The ledger of one home: read it through its cache, and append to it durably."""

from __future__ import annotations

import os
import sqlite3
from _thread import RLock
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

from t2a.store import clock, disk
from t2a.store.cache.file import explained, failure_behind, is_corruption, sql_transaction
from t2a.store.cache.follower import Follower
from t2a.store.cache.in_memory import InMemoryCache
from t2a.store.cache.projection import Projection
from t2a.store.cache.tables import Cache
from t2a.store.cache.view import View
from t2a.store.errors import HeadMoved, InputError, Locked, StoreError, UnfinishedPurge
from t2a.store.git import refs, shield
from t2a.store.home import Home, is_checkout

if TYPE_CHECKING:
    from t2a.store.git.objects import Objects
    from t2a.store.ledger.transaction import Screen, Transaction

T = TypeVar("T")
_ATTEMPTS = 5
READER_PATIENCE = 3.0
"""How long a read waits for a writer to update the cache, before it catches up in memory."""
_CANNOT_WRITE = (OSError, sqlite3.OperationalError)
_writing_long: ContextVar[Ledger | None] = ContextVar("writing_long", default=None)


class Ledger:
    """Safe to share between threads, and to open from any number of processes.

    `read` and `write` take a function, because they run it again after a corrupt cache or a lost race.
    It must have no effect other than on the transaction, and must not call `read` or `write` itself.
    """

    def __init__(
        self, home: Home, projections: Sequence[Projection] = (), screen: Screen | None = None
    ) -> None:
        self.home = home
        self.projections = projections
        self._screen = screen
        self._follower = Follower(home, projections)
        self._file = self._follower.file
        self._in_memory = InMemoryCache(self._follower)
        self._threads = RLock()
        self._is_locked = False
        self._is_shielded = False
        # Joining paths took a quarter of a short read.
        self._purge_marker, self._ledger_folder = str(home.purge_marker), str(home.path / "ledger.git")
        self._lock_file = home.path / "writer.lock"

    def read(self, reader: Callable[[View], T], at: str | None = None) -> T:
        """Run `reader` on one consistent view: of the head, or as of an event id or a time."""

        def run(db: sqlite3.Connection) -> T:
            view = View(db, clock.now().timestamp())
            if at is not None:
                from t2a.store.cache.points import view_at

                view = view_at(view, at)
            return reader(view)

        def from_cache() -> T:
            if db := self._file.existing():
                head = self.git_head()
                with sql_transaction(db):
                    if Cache(db, self.projections).is_current(head):
                        return run(db)
            with self.locked(READER_PATIENCE):
                db = self._follower.refreshed().db
                db.execute("BEGIN")  # Takes the snapshot, so that the lock need not be held for the read.
                db.execute("SELECT count(*) FROM meta").fetchone()
            try:
                return run(db)
            finally:
                db.rollback()

        with self._threads, explained(self.home):
            if os.path.isdir(self._ledger_folder) and not self._in_memory.is_current():
                self._shield()
                try:
                    self.finish_purge(READER_PATIENCE)
                    result = self._retrying(from_cache)
                except (*_CANNOT_WRITE, Locked, UnfinishedPurge):
                    self._file.close()  # A read-only, full or busy home can still be read.
                else:
                    self._in_memory.close()
                    return result
            return self._in_memory.read(run)

    def write(self, writer: Callable[[Transaction], T], actor: str) -> T:
        """Run `writer` under the writer lock. When this returns, all that it appended is durable."""
        from t2a.store.ledger.writing import Write

        write = Write(self._follower, writer, actor, self._screen)
        # A first write runs on a copy too, so that a dry run or a call that fails makes no home.
        is_first = not (os.path.isdir(self._ledger_folder) or os.path.exists(self._file.path))
        if (is_long := _writing_long.get() is self) or is_first:
            with suppress(HeadMoved), explained(self.home):
                return write.on_a_copy(self.read, self.exclusive, may_merge=is_long)
        with self.exclusive():
            self.finish_purge()
            result = self._retrying(write.in_place)
            self.finish_purge()
            return result

    @contextmanager
    def long_write(self, actor: str) -> Iterator[None]:
        """Let this thread's writes take the writer lock only to publish. Long writes take turns."""
        # A write that came meanwhile would otherwise begin a ledger of its own.
        self.write(lambda transaction: transaction.begin_ledger(), actor)
        token = _writing_long.set(self)
        try:
            with explained(self.home), disk.exclusive_lock(self.home.cache / "long-write.lock"):
                yield
        finally:
            _writing_long.reset(token)

    def finish_purge(self, timeout: float | None = None) -> None:
        """Erase what an approved purge names, if that is still to do. Otherwise it costs one `stat`."""
        if not os.path.exists(self._purge_marker):
            return
        from t2a.store.git.rewrite import rewrite
        from t2a.store.ledger import erasure

        def attempt() -> None:
            view = View(self._follower.refreshed().db, 0)
            erasure.remove_outside_git(self.home, view)
            if head := self.git_head():
                rewrite(self.objects, head, erasure.purged_texts(view))
            # Deleting rows would leave their bytes in free pages, the search index and the log.
            self._rebuild(self._follower.last_seen())
            self._file.empty_log()

        try:
            with self.locked(timeout):
                if os.path.exists(self._purge_marker):
                    self._retrying(attempt)
                    disk.remove(self.home.purge_marker)
        except _CANNOT_WRITE as error:
            self._file.close()
            with self._threads, closing(InMemoryCache(self._follower)) as cache:
                if not cache.read(lambda db: erasure.announced(self.home, View(db, 0))):
                    raise
            raise UnfinishedPurge(self.home.path, failure_behind(error, self.home)) from error

    def compact_cache(self) -> None:
        with self.exclusive():
            self._retrying(lambda: self._follower.refreshed().db.execute("VACUUM"))
            self._file.empty_log()

    def create(self) -> None:
        """Make the home and an empty repository, if they are not there."""
        with self.exclusive():
            pass

    def rebuild(self, *, accept_rollback: bool = False) -> bool:
        """Make the cache again from Git alone. False if it could be kept only in this process's memory."""
        if not self.home.has_ledger:
            return True
        with self._threads, explained(self.home):
            self._shield()
            with suppress(*_CANNOT_WRITE), self.locked():
                if accept_rollback and self._follower.last_seen() and refs.has_lost_branch(self.home.git_dir):
                    self._begin_anew()
                self._rebuild(None if accept_rollback else self._follower.last_seen())
                return True
            self._in_memory.replay(None if accept_rollback else self._follower.last_seen())
            return False

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Hold the writer lock on a home that has a repository, with failures explained. It nests."""
        with self._threads, explained(self.home):
            if not os.path.isdir(self._ledger_folder):
                if is_checkout(self.home.path):
                    raise InputError(
                        f"{self.home.path} is a Git checkout, whose next `git add` would take in the ledger. "
                        "Run `t2a init` there to make a home that Git ignores."
                    )
                disk.make_private(self.home.path)
                if not os.listdir(self.home.path):
                    os.chmod(self.home.path, 0o700)
            with self.locked():
                if not os.path.exists(f"{self._ledger_folder}/HEAD") and refs.is_unmade(self.home.git_dir):
                    refs.create_repository(self.home.git_dir)
                    self._is_shielded = False
                self._shield()
                yield

    @contextmanager
    def locked(self, timeout: float | None = None) -> Iterator[None]:
        with self._threads:
            if self._is_locked:
                yield
                return
            with disk.exclusive_lock(self._lock_file, timeout):
                self._is_locked = True
                try:
                    yield
                finally:
                    self._is_locked = False
                    self._follower.close_packs()

    @property
    def objects(self) -> Objects:
        return self._follower.objects

    def git_head(self) -> str | None:
        return self._follower.git_head()

    @contextmanager
    def follower(self) -> Iterator[Follower]:
        """Give access to the cache as it is, which `read` would first bring up to date."""
        with self._threads:
            yield self._follower

    def close(self) -> None:
        with self._threads:
            self._in_memory.close()
            self._follower.close()

    def _shield(self) -> None:
        if not self._is_shielded and not refs.is_unmade(self.home.git_dir):
            shield.protect(self.home)
            self._is_shielded = True

    def _begin_anew(self) -> None:
        """Set aside a repository whose branch is gone. Left in place, its events would pass for damage."""
        from t2a.store.ledger.erasure import new_set_aside

        self.objects.close()
        os.replace(self.home.path / "ledger.git", new_set_aside(self.home, "rollback") / "ledger.git")
        self.create()

    def _rebuild(self, last_seen: str | None) -> None:
        self._in_memory.close()
        self._follower.rebuild(last_seen)

    def _retrying(self, attempt: Callable[[], T]) -> T:
        was_rebuilt = False
        for _ in range(_ATTEMPTS):
            try:
                return attempt()
            except HeadMoved:
                continue
            except Exception as error:
                # A cursor that someone still holds, through a traceback say, pins its connection to the past.
                is_pinned = getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY_SNAPSHOT"
                if not is_pinned and (was_rebuilt or not is_corruption(error)):
                    raise
            self._file.close()
            if not is_pinned:
                with self.locked():
                    self._rebuild(self._follower.last_seen())
                was_rebuilt = True
        raise StoreError(
            f"Another program keeps moving the branch of {self.home.git_dir}. Stop it and try again."
        )
