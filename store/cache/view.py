"""Read events from the cache, as of the head or as of some earlier point."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from t2a.store import clock
from t2a.store.cache.file import StandIn, home_behind
from t2a.store.errors import InputError, ProjectionFailed
from t2a.store.format.event import Event, is_fingerprint, load, name_of, unsalted
from t2a.store.home import Home

if TYPE_CHECKING:
    from t2a.store.format.roster import Roster

MIN_PREFIX = 4
_FINGERPRINT = len("SHA256:") + 43
_MAYBE_BY = """(actor IN (?, ?) OR +signer IN (SELECT value FROM json_each(?)) OR +type = 'approval'
    OR +person IN (SELECT value FROM json_each(?)))"""
_OR_PROPOSED = """({0} OR seq IN (SELECT admitted.seq FROM events INDEXED BY events_by_depth
    CROSS JOIN admitted USING (task_id) WHERE {0} AND type = 'proposal'))"""


class View:
    """The events that count, and the moment for which decay is computed.

    A view is valid only inside the `Ledger.read` or `Ledger.write` call that made it.
    """

    def __init__(
        self, db: sqlite3.Connection, time: float, sees: Callable[[str], bool] | None = None, label: str = ""
    ) -> None:
        self.db = db
        """For the store alone. Other layers use the methods, and `tables_of` for their own tables."""
        self.time = time
        self.is_past = sees is not None
        """True if some events do not count, so that projections' tables of the present do not hold."""
        self.sees: Callable[[str], bool] = sees or (lambda event_id: True)
        self.label = label
        """How `--at` was resolved, in words."""

    @cached_property
    def void(self) -> frozenset[str]:
        """Commits that lost to an earlier one of the same task, and all that is `withdrawn`."""
        tasks: set[str] = set()
        losers = set()
        for event_id, task_id in self.db.execute("SELECT id, task_id FROM rivals ORDER BY depth, id"):
            if self.sees(event_id) and event_id not in self.withdrawn:
                if task_id in tasks:
                    losers.add(event_id)
                tasks.add(task_id)
        return self.withdrawn | losers if losers else self.withdrawn

    @cached_property
    def withdrawn(self) -> frozenset[str]:
        """Events of any type that the roster makes void. It may name some that this view does not see."""
        # Starting and enrolling withdraw nothing, and a read should load no more than it must.
        rows = self.db.execute("SELECT id FROM roster WHERE op NOT IN ('start', 'enrol')").fetchall()
        if not (rows and any(self.sees(event_id) for (event_id,) in rows) and self.roster):
            return frozenset()
        from t2a.store.cache.roster import withdrawn

        return withdrawn(self.db, self.roster, self.sees)

    @cached_property
    def roster(self) -> Roster | None:
        rows = self.db.execute("SELECT id, op, by, facts FROM roster ORDER BY depth, id")
        seen = [row for row in rows if self.sees(row[0])]
        if not any(row[1] == "start" for row in seen):
            return None
        from t2a.store.cache.roster import roster_in

        return roster_in(self.db, seen)

    def roots_before(self, event_ids: Iterable[str]) -> set[str]:
        """Return the commits that start a roster, among these events and their ancestors."""
        roots = {root for (root,) in self.db.execute("SELECT id FROM roster WHERE op = 'start'")}
        return roots and roots & self.governing_ids(event_ids)

    @cached_property
    def key_names(self) -> dict[str, str]:
        """Return the name of each key that was ever enrolled, by fingerprint, unless that name was purged."""
        roster = View(self.db, 0).roster
        keys = roster.keys.values() if roster else ()
        names = ((key.fingerprint, self.stored_text(key.enrolment, "name.txt")) for key in keys)
        return {fingerprint: unsalted(name).decode(errors="replace") for fingerprint, name in names if name}

    def key_of(self, event: Event) -> str | None:
        """Return the fingerprint of the device that signed it; for a signed approval, that of the person."""
        if event.signer and event.type == "approval":
            row = self.db.execute("SELECT key FROM approved WHERE approval = ?", (event.id,)).fetchone()
            return str(row[0]) if row else event.signer
        return event.signer

    def signer_of(self, event: Event) -> str | None:
        """The roster's name for the key that signed it, or else that key's fingerprint. None if unsigned."""
        key = self.key_of(event)
        return key and self.key_names.get(key, key)

    def voucher_of(self, event: Event) -> str | None:
        """Name the signer under whose signature an unsigned event came into a ledger with a roster."""
        if event.signer or not self.roster or self.roots_before([event.id]):
            return None
        query = """SELECT by FROM roster WHERE id = ? OR id IN (SELECT voucher FROM vouched WHERE id = ?)
            ORDER BY op = 'start', depth, id"""
        key = self.db.execute(query, (self.roster.root, event.id)).fetchone()[0]
        return self.key_names.get(key, key) or None

    def person_of(self, event: Event) -> str | None:
        """Return the Git identity under which an event was written, unless it had none or that was purged."""
        row = self.db.execute("SELECT person FROM events WHERE id = ?", (event.id,)).fetchone()
        return row[0] if row else None

    def people_named(self, name: str) -> list[str]:
        """List the Git identities on record that have this name or email address, in any case."""
        return [person for person in self._people if _is_called(person, name)]

    @cached_property
    def _people(self) -> list[str]:
        return [row[0] for row in self.db.execute("SELECT DISTINCT person FROM events WHERE person NOTNULL")]

    def is_by(self, event: Event, by: str) -> bool:
        """Whether `by` is its claimed actor or person, or its signer's name or fingerprint.

        `SIGNER/ACTOR` asks for both, and `SIGNER/` for the signer alone. No claim can imitate either.
        `ACTOR for PERSON` asks for both claims. In double quotes it is a claimed actor alone.
        """
        keys, actor = self._signers_meant(by)
        agent, _, name = by.partition(" for ")
        person = self.person_of(event) or ""
        is_claim = event.actor in (by, _unquoted(by)) or _is_called(person, by)
        if is_claim and not (keys and "/" in by):
            return True
        if _is_called(person, _unquoted(name)) and self.is_by(event, agent):
            return True
        return self.key_of(event) in keys and actor in ("", event.actor)

    def _signers_meant(self, by: str) -> tuple[list[str], str]:
        if is_fingerprint(by[:_FINGERPRINT]) and by[_FINGERPRINT : _FINGERPRINT + 1] in ("", "/"):
            return [by[:_FINGERPRINT]], by[_FINGERPRINT + 1 :]
        signer, _, actor = by.partition("/")
        return [key for key, name in self.key_names.items() if name == signer], actor

    @cached_property
    def _failures(self) -> dict[str, tuple[str, str, str]]:
        return {row[0]: row for row in self.db.execute("SELECT projection, id, error FROM failures")}

    def tables_of(self, projection: str) -> sqlite3.Connection:
        """A connection for a projection's own tables. Raises ProjectionFailed if they do not hold."""
        if failure := self._failures.get(projection):
            raise ProjectionFailed(*failure)
        return self.db

    @property
    def home(self) -> Home | None:
        """Return the home whose cache this is, or None for a replay elsewhere."""
        return home_behind(self.db)

    @property
    def served_home(self) -> Home | None:
        """`home`, or the one whose cache cannot be used and is replayed in memory."""
        return self.db.home if isinstance(self.db, StandIn) else self.home

    def governing_ids(self, event_ids: Iterable[str]) -> set[str]:
        query = "SELECT commits FROM events JOIN eras USING (era) WHERE id = ?"
        rows = (row for event_id in event_ids for row in self.db.execute(query, (event_id,)))
        return {commit for (commits,) in rows for commit in commits.split()}

    def governing(self, event: Event) -> View:
        """A view of nothing but the commits of `admission.GOVERNING` in an event's past."""
        return View(self.db, event.time, self.governing_ids(event.parents).__contains__)

    def contested(self) -> set[str]:
        """Void commits and those that make them so. A view that sees them all has the present's `void`."""
        query = """SELECT id FROM rivals
            UNION SELECT id FROM roster
            WHERE EXISTS (SELECT 1 FROM roster WHERE op NOT IN ('start', 'enrol'))"""
        return {event_id for (event_id,) in self.db.execute(query)} | View(self.db, 0).withdrawn

    def is_contested(self, commit_id: str) -> bool:
        is_rival = self.db.execute("SELECT 1 FROM rivals WHERE id = ?", (commit_id,)).fetchone()
        return bool(is_rival) or commit_id in self.withdrawn

    def head_id(self) -> str | None:
        """Return the newest event's id without parsing the event, which may be a whole import."""
        rows = self.db.execute("SELECT id FROM events ORDER BY depth DESC, id DESC")
        return next((event_id for (event_id,) in rows if self.sees(event_id)), None)

    def head(self) -> Event | None:
        return next(self.events(limit=1), None)

    def count(self) -> int:
        if self.is_past:
            return sum(self.sees(event_id) for (event_id,) in self.db.execute("SELECT id FROM events"))
        return int(self.db.execute("SELECT coalesce(max(seq), 0) FROM events").fetchone()[0])

    def event(self, event_id: str) -> Event | None:
        row = self.db.execute("SELECT raw FROM events WHERE id = ?", (event_id,)).fetchone()
        return load(event_id, row[0]) if row and self.sees(event_id) else None

    def find(self, prefix: str) -> Event | None:
        """Return the event with this id or unique prefix of one."""
        prefix = prefix.lower()
        if len(prefix) < MIN_PREFIX or prefix.strip("0123456789abcdef"):
            return None
        query = "SELECT id FROM events WHERE id >= ? AND id < ? LIMIT 2"
        matches = [event_id for (event_id,) in self.db.execute(query, (prefix, prefix + "g"))]
        if len(matches) > 1:
            raise InputError(f"Several events begin with {prefix}. Give more of the id.")
        return self.event(matches[0]) if matches else None

    def stamp_of(self, event_id: str) -> str:
        """Return an event's `at` without parsing the event, which may be a whole import."""
        return clock.stamp(self.db.execute("SELECT time FROM events WHERE id = ?", (event_id,)).fetchone()[0])

    def git_commit(self, event_id: str | None) -> str | None:
        row = self.db.execute("SELECT git_commit FROM events WHERE id = ?", (event_id,)).fetchone()
        return str(row[0]) if row else None

    def stored_text(self, event_id: str, name: str) -> bytes | None:
        """A text with its salt; None if it was purged or withheld."""
        query = "SELECT content FROM texts JOIN events USING (seq) WHERE id = ? AND name = ?"
        row = self.db.execute(query, (event_id, name)).fetchone()
        return row[0] if row else None

    def text(self, event: Event, name: str) -> bytes | None:
        """One of an event's texts or assets; None if it has no such file, or it was purged."""
        if name in event.assets:
            query = "SELECT content FROM assets WHERE digest = ?"
            return bytes(self.db.execute(query, (event.assets[name],)).fetchone()[0])
        stored = self.stored_text(event.id, name) if name in event.texts else None
        return None if stored is None else unsalted(stored)

    def texts(self, event: Event) -> dict[str, bytes]:
        """Return those of an event's texts that were not purged, by name."""
        query = "SELECT name, content FROM texts JOIN events USING (seq) WHERE id = ?"
        return {name: unsalted(stored) for name, stored in self.db.execute(query, (event.id,))}

    def all_texts(self) -> Iterator[tuple[str, str, str | None, str, bytes]]:
        """Yield each text that has not been purged, after its event's id, type and task, and its name."""
        query = "SELECT id, type, task_id, name, content FROM texts JOIN events USING (seq)"
        for event_id, event_type, task_id, name, content in self.db.execute(query):
            if self.sees(event_id):
                yield event_id, event_type, task_id, name, unsalted(content)

    def types_of(self, event_ids: Collection[str]) -> dict[str, str]:
        """Return the type of each of these events that is here, in order."""
        query = "SELECT id, type FROM events WHERE id IN (SELECT value FROM json_each(?)) ORDER BY depth, id"
        return dict(self.db.execute(query, (json.dumps(list(event_ids)),)))

    def task_ids(self, prefix: str, limit: int = -1) -> list[str]:
        """List the ids of the tasks that begin with a prefix."""
        query = "SELECT DISTINCT task_id FROM events WHERE task_id >= ? AND task_id < ? LIMIT ?"
        return [row[0] for row in self.db.execute(query, (_storable(prefix), _storable(prefix + "~"), limit))]

    def task(self, task_id: str) -> list[Event]:
        """A task's events, oldest first."""
        return list(self.events(task_id=task_id, oldest_first=True))

    def events(
        self,
        *,
        types: Sequence[str] = (),
        task_id: str | None = None,
        actor: str | None = None,
        by: str | None = None,
        or_proposed: bool = False,
        outcome: str | None = None,
        since: float | None = None,
        until: float | None = None,
        before: tuple[int, str] | tuple[float, int, str] | None = None,
        naming: str | None = None,
        committed: bool | None = None,
        oldest_first: bool = False,
        by_time: bool = False,
        limit: int | None = None,
    ) -> Iterator[Event]:
        """Events in order, newest first. `before` takes an event's `order`, for paging.

        `naming` is an id or key that the event holds. `committed` is about its task, as of the head.
        `by_time` orders by the clocks, which a sync does not interleave; `before` then begins with a time.
        `by` is as for `is_by`. `or_proposed` adds the commits that it proposed, and may add other events.
        """
        signers = self._signers_meant(by)[0] if by else []
        people = self.people_named(by) + self.people_named(_unquoted(by.partition(" for ")[2])) if by else []
        claims = [by, by and _unquoted(by)]
        others = [json.dumps(signers), json.dumps(people)] if signers or people else []
        by_test, by_values = _MAYBE_BY if others else "actor IN (?, ?)", [*claims, *others]
        # "+" keeps SQLite off an index where a task's is better, or the one that holds the actors.
        hint = "+" if task_id is not None or (by and not others) else ""
        keys = ("time", "depth", "id") if by_time else ("depth", "id")
        tests: list[tuple[str, Sequence[object]]] = [
            (f"{'+' if by_time else hint}type IN ({','.join('?' * len(types))})", types or [None]),
            ("task_id = ?", [task_id]),
            ("actor = ?", [actor]),
            (_OR_PROPOSED.format(by_test), by_values * 2) if or_proposed else (by_test, by_values),
            (f"{hint}outcome = ?", [outcome]),
            ("time >= ?", [since]),
            ("time <= ?", [until]),
            (f"({','.join(keys)}) < ({','.join('?' * len(keys))})", before or [None]),
            ("instr(raw, CAST(? AS BLOB))", [naming and json.dumps(naming)]),
            ("EXISTS (SELECT 1 FROM admitted a WHERE a.task_id = events.task_id) = ?", [committed]),
        ]
        chosen = [(test, values) for test, values in tests if values[0] is not None]
        where = " AND ".join(test for test, _ in chosen) or "1"
        order = ", ".join(key if oldest_first else f"{key} DESC" for key in keys)
        rows = self.db.execute(
            f"SELECT id, raw FROM events WHERE {where} ORDER BY {order}",
            [_storable(value) for _, values in chosen for value in values],
        )
        events = (load(event_id, raw) for event_id, raw in rows if self.sees(event_id))
        if by and others and not or_proposed:
            events = (event for event in events if self.is_by(event, by))
        return islice(events, limit)

    def commits(self, tool: str | None = None, *, oldest_first: bool = True) -> Iterator[Event]:
        """Return the `commit` and `purge` events that apply, of one tool or of all."""
        direction = "" if oldest_first else "DESC"
        query = (
            f"SELECT e.id, raw FROM admitted a JOIN events e USING (seq) {'WHERE tool = ?' if tool else ''} "
            f"ORDER BY a.depth {direction}, a.id {direction}"
        )
        for event_id, raw in self.db.execute(query, [tool] if tool else []):
            if self.sees(event_id) and event_id not in self.void:
                yield load(event_id, raw)

    def commit_of(self, task_id: str) -> Event | None:
        """Return the event that closed a task: the first admitted one, in order, a withdrawn one last."""
        query = "SELECT id FROM admitted WHERE task_id = ? ORDER BY depth, id"
        closing = [event_id for (event_id,) in self.db.execute(query, (task_id,)) if self.sees(event_id)]
        standing = [event_id for event_id in closing if event_id not in self.withdrawn] if closing[1:] else []
        return self.event((standing or closing)[0]) if closing else None

    def admitted(self, event_ids: Iterable[str]) -> list[Event]:
        """Return those of these events that are admitted commits, void or not, in order."""
        query = """SELECT e.id, raw FROM events e JOIN admitted USING (seq)
            WHERE e.id IN (SELECT value FROM json_each(?)) ORDER BY e.depth, e.id"""
        return [load(*row) for row in self.db.execute(query, (json.dumps(list(event_ids)),))]

    def refusal_of(self, event_id: str) -> str | None:
        row = self.db.execute("SELECT reason FROM refused WHERE id = ?", (event_id,)).fetchone()
        return row[0] if row else None

    def refused(self) -> dict[str, str]:
        """Say why each `commit` or `purge` that was not admitted changes nothing, by event id."""
        return {
            row[0]: row[1] for row in self.db.execute("SELECT id, reason FROM refused") if self.sees(row[0])
        }


def _is_called(person: str, name: str) -> bool:
    email = person.rpartition(" <")[2].removesuffix(">")
    return bool(name) and name.casefold() in map(str.casefold, (person, name_of(person), email))


def _unquoted(name: str) -> str:
    return name[1:-1] if name.startswith('"') and name.endswith('"') else name


def _storable(value: object) -> object:
    """Make invalid Unicode match nothing, rather than fail in SQLite."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value
