"""The cache's file: opened for writing, for reading in a read-only home, or replaced by a rebuilt one."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from t2a.store import disk
from t2a.store.errors import StoreError
from t2a.store.home import Home

_SIDE_FILES = ("-wal", "-shm", "-journal")


def connect(location: str | Path, *, uri: bool = False) -> sqlite3.Connection:
    return sqlite3.connect(
        location, timeout=disk.LOCK_TIMEOUT, isolation_level=None, check_same_thread=False, uri=uri
    )


def is_corruption(error: sqlite3.Error) -> bool:
    """Whether the file is at fault, rather than the disk, the permissions or a busy neighbour."""
    name = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")
    if isinstance(error, sqlite3.ProgrammingError):
        return False
    return name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR", "SQLITE_IOERR_SHORT_READ"))


@contextmanager
def sql_transaction(db: sqlite3.Connection, mode: str = "") -> Iterator[None]:
    db.execute(f"BEGIN {mode}")
    try:
        yield
        db.commit()
    finally:
        db.rollback()


class CacheFile:
    def __init__(self, home: Home) -> None:
        self.path = home.cache / "state.sqlite"
        self._db: sqlite3.Connection | None = None
        self._inode: int | None = None

    def existing(self) -> sqlite3.Connection | None:
        """A connection to the file that is there now; another process may have replaced the one we held."""
        try:
            inode = os.stat(self.path).st_ino
        except FileNotFoundError:
            inode = None
        if inode != self._inode:
            self.close()
        if self._db is None and inode is not None:
            db = connect(self.path)
            try:
                # The ledger is the truth, so the cache may lose its last writes; it must only stay whole.
                db.execute("PRAGMA synchronous = NORMAL")
            except sqlite3.Error:
                db.close()
                raise
            self._db, self._inode = db, inode
        return self._db

    def read_only(self) -> sqlite3.Connection | None:
        """A connection that writes nothing, for one read; None if that is not possible."""
        # Without a write-ahead log the file is complete, and SQLite need not create its lock file.
        mode = "mode=ro" if os.path.exists(f"{self.path}-wal") else "immutable=1"
        try:
            return connect(f"{self.path.as_uri()}?{mode}", uri=True) if os.path.exists(self.path) else None
        except sqlite3.Error:
            return None

    @contextmanager
    def draft(self) -> Iterator[sqlite3.Connection]:
        """An empty database to rebuild in, which becomes the cache on success. Needs the writer lock."""
        disk.make_private(self.path.parent)
        path = self.path.with_name("rebuild.sqlite")
        _remove(path)
        try:
            with closing(connect(path)) as db:
                db.execute("PRAGMA journal_mode = MEMORY")
                db.execute("PRAGMA synchronous = OFF")
                db.execute("PRAGMA cache_size = -65536")
                with sql_transaction(db):
                    yield db
                if live := self.existing():
                    # Copying over the live file, not renaming, lets other processes keep their connections.
                    db.backup(live)
                    live.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                    return
                db.execute("PRAGMA synchronous = FULL")
                db.execute("PRAGMA journal_mode = WAL")
            _remove(self.path)
            os.replace(path, self.path)
        finally:
            _remove(path)

    def empty_log(self) -> None:
        """Write the log into the file and cut both to size, so that neither keeps an old page."""
        if (db := self.existing()) and db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            raise StoreError(
                f"Another program keeps reading {self.path}, so its old pages cannot be dropped. "
                "End that program, and run this command again."
            )

    def discard(self) -> None:
        """Needs the writer lock."""
        self.close()
        _remove(self.path)

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db = self._inode = None


def _remove(path: Path) -> None:
    for suffix in (*_SIDE_FILES, ""):
        disk.remove(Path(f"{path}{suffix}"))
