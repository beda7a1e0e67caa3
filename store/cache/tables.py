"""The SQLite cache: a copy of the events and their texts, and the projections made from them."""

from __future__ import annotations

import json
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from t2a.store.cache.file import is_corruption, scratch
from t2a.store.cache.projection import Projection
from t2a.store.cache.view import View
from t2a.store.errors import ProjectionFailed, T2AError, WrongCache
from t2a.store.format import admission
from t2a.store.format.event import PERSON_TEXT, Event, StoredEvent, digest, load, unsalted
from t2a.store.format.roots import is_join
from t2a.store.format.upgrade import FEATURES, FORMAT

if TYPE_CHECKING:
    from t2a.store.cache.enrolling import Enrolling

VERSION = " ".join([f"{FORMAT}.6", *FEATURES, *admission.GOVERNING])
"""Holds all that this t2a can read, so that a cache never hands it events that are too new for it."""

_RECENT_EVENTS = 64
# Python binds None and booleans more slowly than text and numbers.
# An event that names no person has its parent's, if one transaction wrote both for one task.
_ADD_EVENT = """INSERT INTO events
    VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, ''), ?, nullif(?, ''), coalesce(nullif(?14, ''),
    (SELECT person FROM events WHERE id = ?9 AND time = ?4 AND actor = ?5 AND task_id = ?6)), ?15)"""
SCHEMA = (
    "CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID",
    # `seq` is the order of arrival here: parents first, but not the ledger's order.
    """CREATE TABLE events (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, depth INTEGER, type TEXT,
        time REAL, actor TEXT, task_id TEXT, outcome TEXT, git_commit TEXT, parents TEXT, era TEXT,
        signer TEXT, continues INTEGER, signature BLOB, person TEXT, raw BLOB)""",
    # An event's era names the governing commits among it and its ancestors, so that no walk is needed.
    "CREATE TABLE eras (era TEXT PRIMARY KEY, commits TEXT) WITHOUT ROWID",
    # With time and actor, filters on them read the index alone.
    "CREATE INDEX events_by_depth ON events (depth, time, actor)",
    "CREATE INDEX events_by_time ON events (time, depth)",
    "CREATE INDEX events_by_task ON events (task_id, depth)",
    "CREATE INDEX events_by_type ON events (type, depth)",
    "CREATE INDEX events_by_outcome ON events (outcome, depth)",
    "CREATE INDEX events_by_signer ON events (signer) WHERE signer IS NOT NULL",
    "CREATE INDEX events_by_person ON events (person) WHERE person IS NOT NULL",
    "CREATE TABLE texts (seq INTEGER, name TEXT, content BLOB, PRIMARY KEY (seq, name))",
    "CREATE TABLE assets (digest TEXT PRIMARY KEY, content BLOB)",
    "CREATE TABLE admitted (seq INTEGER PRIMARY KEY, id TEXT, depth INTEGER, task_id TEXT, tool TEXT)",
    "CREATE INDEX admitted_by_task ON admitted (task_id)",
    "CREATE INDEX admitted_by_tool ON admitted (tool, depth)",
    "CREATE TABLE rivals (id TEXT PRIMARY KEY, depth INTEGER, task_id TEXT)",
    "CREATE TABLE refused (id TEXT PRIMARY KEY, reason TEXT)",
    "CREATE TABLE failures (projection TEXT PRIMARY KEY, id TEXT, error TEXT)",
    "CREATE TABLE purged (id TEXT, name TEXT, PRIMARY KEY (id, name)) WITHOUT ROWID",
    # `reach` is the sum of the ids `beyond` a revocation, and so tells when they have changed.
    "CREATE TABLE roster (id TEXT PRIMARY KEY, depth INTEGER, op TEXT, by TEXT, facts TEXT, reach TEXT)",
    # Commits whose approval a person signed.
    "CREATE TABLE approved (id TEXT PRIMARY KEY, type TEXT, approval TEXT, key TEXT)",
    "CREATE INDEX approved_by_approval ON approved (approval)",
    # What a revocation's keys signed outside the ancestry of its last good point.
    "CREATE TABLE beyond (revocation TEXT, id TEXT, PRIMARY KEY (revocation, id)) WITHOUT ROWID",
    "CREATE INDEX beyond_by_event ON beyond (id)",
    # Events that are neither before the roster's start nor after it, with each merge that brought them in.
    """CREATE TABLE vouched (voucher TEXT, is_approved INTEGER, id TEXT, type TEXT,
        PRIMARY KEY (voucher, is_approved, id)) WITHOUT ROWID""",
    "CREATE INDEX vouched_by_event ON vouched (id)",
)


class Cache:
    """The tables of one connection. The caller owns the SQL transaction."""

    def __init__(self, db: sqlite3.Connection, projections: Sequence[Projection]) -> None:
        self.db = db
        self.projections = projections
        self._recent: dict[str, Event] = {}
        self._last_added = "", ""
        """The id and era of the event that was added last."""
        self._enrolling: Enrolling | None = None

    def create(self) -> None:
        for statement in SCHEMA:
            self.db.execute(statement)
        self.set_meta(version=VERSION, seq=0)
        self.catch_up_projections()

    def meta(self) -> dict[str, object]:
        """Empty for a database that holds no cache."""
        try:
            return dict(self.db.execute("SELECT key, value FROM meta"))
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname != "SQLITE_ERROR":
                raise
            return {}

    def set_meta(self, **values: object) -> None:
        self.db.executemany("REPLACE INTO meta VALUES (?, ?)", values.items())

    def is_compatible(self, meta: dict[str, object]) -> bool:
        return meta.get("version") == VERSION and "seq" in meta

    def is_current(self, head: str | None) -> bool:
        meta = self.meta()
        return (
            self.is_compatible(meta)
            and meta.get("head") == head
            and all(has_caught_up(projection, meta) for projection in self.projections)
        )

    def add(self, record: StoredEvent, git_commit: str = "") -> list[ProjectionFailed]:
        """Take in an event whose parents are here, and project it. Returns what that broke."""
        event = record.event
        row = (event.id, event.depth, event.type, event.time, event.actor, event.task_id, event.outcome)
        place = git_commit, " ".join(event.parents), self._era_of(event)
        signature = "" if record.signature is None else record.signature
        signing = event.signer or "", int(event.continues), signature
        person = unsalted(record.texts.get(PERSON_TEXT, b"")).decode(errors="replace")
        seq = self.db.execute(_ADD_EVENT, (*row, *place, *signing, person, event.raw)).lastrowid
        if record.texts:
            self.db.executemany(
                "INSERT INTO texts VALUES (?, ?, ?)", [(seq, *t) for t in record.texts.items()]
            )
        for name, content in record.assets.items():
            self.db.execute("INSERT OR IGNORE INTO assets VALUES (?, ?)", (event.assets[name], content))
        if len(self._recent) > _RECENT_EVENTS:
            self._recent.clear()
        self._recent[event.id] = event
        if event.type in admission.DECISIVE and not self._admit(event, seq):
            return []
        results = self._enrol(event) if self._is_signed else []
        results += [self._project(projection, event) for projection in self._takers.get(event.type, ())]
        return [failure for failure in results if failure]

    @cached_property
    def _takers(self) -> dict[str, list[Projection]]:
        types = {event_type for projection in self.projections for event_type in projection.types}
        return {each: [p for p in self.projections if each in p.types] for each in types}

    def _enrol(self, event: Event) -> list[ProjectionFailed | None]:
        """Follow the roster, and tell the projections of the commits that it makes void, or no longer so."""
        enrolling = self._enrolled()
        if not enrolling.may_change_roster(event):
            enrolling.note(event)
            return []
        before = View(self.db, 0).void
        enrolling.note(event)
        view = View(self.db, event.time)
        commits = [] if before is view.void else view.admitted(before ^ view.void)
        return [self._project(p, event, commits) for p in self.projections if commits]

    @cached_property
    def _is_signed(self) -> bool:
        return bool(self.db.execute("SELECT 1 FROM roster").fetchone())

    def _enrolled(self) -> Enrolling:
        if self._enrolling is None:
            from t2a.store.cache.enrolling import Enrolling

            self._enrolling, self._is_signed = Enrolling(self.db, self.event), True
        return self._enrolling

    def event(self, event_id: str) -> Event | None:
        """Look up an event. A commit mostly names those just before it, which need not be parsed again."""
        return self._recent.get(event_id) or View(self.db, 0).event(event_id)

    def _era_of(self, event: Event) -> str:
        last, era = self._last_added
        governs = event.type == "commit" and event.data.get("tool") in admission.GOVERNING
        governs |= is_join(event)  # A join settles the policy.
        governs |= event.outcome == "carried"  # It makes the events of some keys void.
        if event.type == "merge" and self._is_signed:  # One that vouches decides which commits count.
            governs |= len({bool(View(self.db, 0).roots_before([parent])) for parent in event.parents}) > 1
        if governs or event.parents != [last]:
            commits = View(self.db, 0).governing_ids(event.parents) | ({event.id} if governs else set())
            listed = " ".join(sorted(commits))
            era = listed and digest(listed.encode())[:16]
            self.db.execute("INSERT OR IGNORE INTO eras VALUES (?, ?)", (era, listed))
        self._last_added = event.id, era
        return era

    def has(self, event_id: str) -> bool:
        return bool(self.db.execute("SELECT 1 FROM events WHERE id = ?", (event_id,)).fetchone())

    def set_aside(self, failure: ProjectionFailed) -> None:
        """Stop a projection until it is rebuilt, by `t2a replay` or for another version of it."""
        row = (failure.projection, failure.event, failure.error)
        self.db.execute("INSERT OR IGNORE INTO failures VALUES (?, ?, ?)", row)
        self._failed.add(failure.projection)

    @cached_property
    def _failed(self) -> set[str]:
        return {name for (name,) in self.db.execute("SELECT projection FROM failures")}

    def mark(self, head: str, head_event: str) -> None:
        """Record that the events added so far are the history of this commit."""
        seq = View(self.db, 0).count()
        progress = {f"{projection.name}.seq": seq for projection in self.projections}
        self.set_meta(head=head, head_event=head_event, seq=seq, **progress)

    def catch_up_projections(self) -> None:
        """Rebuild those of another version, and feed the rest what a program without them added."""
        meta = self.meta()
        for projection in self.projections:
            if has_caught_up(projection, meta):
                continue
            name, done = projection.name, meta.get(f"{projection.name}.seq", 0)
            query = "SELECT 1 FROM roster CROSS JOIN events USING (id) WHERE seq > ?"
            has_missed_roster = self.db.execute(query, (done,)).fetchone()
            if meta.get(f"{name}.version") != projection.version or has_missed_roster:
                self._renew_tables(projection, str(meta.get(f"{name}.tables", "")).split())
                done = 0
            query = "SELECT id, type, raw FROM events WHERE seq > ? AND id NOT IN (SELECT id FROM refused)"
            for event_id, event_type, raw in self.db.execute(query + " ORDER BY seq", (done,)):
                if event_type in projection.types:
                    self._catch_up(projection, load(event_id, raw))
            self.set_meta(**{f"{name}.seq": meta["seq"], f"{name}.version": projection.version})

    def _renew_tables(self, projection: Projection, old_tables: list[str]) -> None:
        for table in reversed(old_tables):
            self.db.execute(f'DROP TABLE IF EXISTS "{table}"')
        self.db.execute("DELETE FROM failures WHERE projection = ?", (projection.name,))
        self._failed.discard(projection.name)
        for statement in projection.schema:
            self.db.execute(statement)
        self.set_meta(**{f"{projection.name}.tables": " ".join(tables_in(projection.schema))})

    def _catch_up(self, projection: Projection, event: Event) -> None:
        if event.type in admission.DECISIVE and projection.refusal(View(self.db, event.time), event):
            raise WrongCache  # A program without this projection admitted it.
        if failure := self._project(projection, event):
            raise_if_corrupt(failure)
            self.set_aside(failure)

    def _project(
        self, projection: Projection, event: Event, reconsidered: Sequence[Event] = ()
    ) -> ProjectionFailed | None:
        if projection.name in self._failed:
            return None
        try:
            if reconsidered:
                projection.reconsider(View(self.db, event.time), reconsidered)
            else:
                projection.apply(View(self.db, event.time), event)
        except (OSError, MemoryError, T2AError):
            raise
        except Exception as error:
            if isinstance(error, sqlite3.OperationalError) and not is_corruption(error):
                raise  # The disk's fault, and not the event's.
            failure = ProjectionFailed(projection.name, event.id, repr(error))
            failure.__cause__ = error
            return failure
        return None

    def _refusal(self, event: Event) -> str | None:
        """Say why a `commit` or `purge` that is here may not apply."""
        view = View(self.db, event.time)
        own_rules = (p.refusal(view, event) for p in self._takers.get(event.type, ()))
        reason = admission.refusal(event, self.event)
        if not reason and (self._is_signed or event.data["tool"] == admission.TRUST_TOOL):
            reason = self._enrolled().refusal(event)
        return reason or next(filter(None, own_rules), None)

    def _admit(self, event: Event, seq: int | None) -> bool:
        if reason := self._refusal(event):
            self.db.execute("INSERT INTO refused VALUES (?, ?)", (event.id, reason))
            return False
        contested = self.db.execute("SELECT 1 FROM admitted WHERE task_id = ?", (event.task_id,)).fetchone()
        self.db.execute(
            "INSERT INTO admitted VALUES (?, ?, ?, ?, ?)",
            (seq, event.id, event.depth, event.task_id, event.data["tool"]),
        )
        if contested:
            self.db.execute(
                "INSERT OR IGNORE INTO rivals SELECT id, depth, task_id FROM admitted WHERE task_id = ?",
                (event.task_id,),
            )
        if event.type == "purge":
            self.db.executemany("INSERT OR IGNORE INTO purged VALUES (?, ?)", admission.purged_texts(event))
        return True


@contextmanager
def empty_cache(projections: Sequence[Projection]) -> Iterator[Cache]:
    """Make a cache in a scratch database, with a transaction open."""
    with closing(scratch()) as db:
        db.execute("BEGIN")
        cache = Cache(db, projections)
        cache.create()
        yield cache


def has_caught_up(projection: Projection, meta: dict[str, object]) -> bool:
    name = projection.name
    return (meta.get(f"{name}.version"), meta.get(f"{name}.seq")) == (projection.version, meta["seq"])


def tables_in(schema: Sequence[str]) -> list[str]:
    return re.findall(r"CREATE (?:VIRTUAL )?TABLE (\w+)", " ".join(schema))


def raise_if_corrupt(failure: ProjectionFailed) -> None:
    """Raise a projection's failure if an old cache's rows may have caused it, so that a replay decides."""
    if is_corruption(failure):
        raise failure


def state_digest(view: View, projections: Sequence[Projection]) -> str:
    """A fingerprint of the commits that apply and of the state projected from them."""
    from hashlib import sha256

    fingerprint, canonical = sha256(), json.JSONEncoder(sort_keys=True).encode
    for (event_id,) in view.db.execute("SELECT id FROM admitted ORDER BY depth, id"):
        if view.sees(event_id) and event_id not in view.void:
            fingerprint.update(event_id.encode())
    for projection in sorted(projections, key=lambda projection: projection.name):
        for row in projection.state(view):
            fingerprint.update(canonical([projection.name, row]).encode())
    return fingerprint.hexdigest()
