"""Short lists of memories, drawn from the indexes so that their cost does not grow with the store.

They read the tables of the present, and are not for a view of the past.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from sqlite3 import Cursor
from typing import Any, NamedTuple

from t2a.memory.model.decay import DAY
from t2a.memory.model.state import ALIVE, State, state_from_json
from t2a.memory.tables.queries import numbered
from t2a.memory.tables.stored import tables_in
from t2a.store.cache.view import View

FADING_SECONDS = 7 * DAY
"""A memory is fading if it will be pruned within this time."""
_RECENT = """INDEXED BY memories_in_brief WHERE pinned = :pinned AND expiry >= :now
    ORDER BY depth DESC, position"""


class Tally(NamedTuple):
    active: int
    pinned: int
    fading: int
    pruned: int
    cited: int
    """How many paths the active and pruned memories cite or name."""

    def without(self, states: Collection[State], time: float) -> "Tally":
        """Take some of the counted memories out."""
        left = [state.expiry() - time for state in states]
        return self._replace(
            active=self.active - sum(seconds >= 0 for seconds in left),
            pinned=self.pinned - sum(state.pinned for state in states),
            fading=self.fading - sum(0 <= seconds <= FADING_SECONDS for seconds in left),
            pruned=self.pruned - sum(seconds < 0 for seconds in left),
        )


def tally(view: View) -> Tally:
    query = """SELECT (SELECT count(*) FROM memories WHERE expiry >= :now),
        (SELECT count(*) FROM memories INDEXED BY memories_by_change WHERE pinned = 1 AND expiry >= :now),
        (SELECT count(*) FROM memories WHERE expiry BETWEEN :now AND :soon),
        (SELECT count(*) FROM memories WHERE expiry < :now),
        (SELECT count(*) FROM memory_paths WHERE kind = 'path')"""
    return Tally(*_rows(view, query).fetchone())


def recent(view: View, *, pinned: bool) -> Iterator[State]:
    """List active memories by their latest change, newest first, and those of one commit in its order."""
    return _states(view, _RECENT, pinned=pinned)


def pinned_topics(view: View, limit: int) -> list[str]:
    """List each pin's topic, in the order of `recent`."""
    return _column(view, f"SELECT topic FROM memories {_RECENT} LIMIT :limit", pinned=True, limit=limit)


def newest(view: View) -> list[State]:
    """List the active memory that changed last, if there is one."""
    clauses = """INDEXED BY memories_by_change WHERE pinned = :pinned AND expiry >= :now
        ORDER BY depth DESC, position DESC LIMIT 1"""
    last = chain(_states(view, clauses, pinned=False), _states(view, clauses, pinned=True))
    return sorted(last, key=lambda state: state.order)[-1:]


def corrected(view: View) -> Iterator[State]:
    """List active memories whose text was replaced, the latest correction first. One may repeat."""
    query = """SELECT state FROM memory_versions INDEXED BY memory_corrections
        CROSS JOIN memories ON id = memory_id
        WHERE correction IS NOT NULL AND expiry >= :now ORDER BY correction DESC"""
    return (state_from_json(row) for (row,) in _rows(view, query))


def conflicted(view: View) -> Iterator[State]:
    clauses = "INDEXED BY memories_in_conflict WHERE conflicted AND expiry >= :now ORDER BY depth DESC"
    return _states(view, clauses)


def fading(view: View) -> Iterator[State]:
    """List the memories that will be pruned within a week, the soonest first."""
    return _states(view, "WHERE expiry BETWEEN :now AND :soon ORDER BY expiry")


def expiring(view: View, start: float, end: float) -> list[str]:
    """List the ids of the memories that are pruned between two times."""
    query = "SELECT id FROM memories WHERE expiry >= :start AND expiry < :end ORDER BY expiry, id"
    return _column(view, query, start=start, end=end)


def active_statements(view: View) -> dict[int, str]:
    """Map each active memory's number to its statement as the index spells it, newest first."""
    query = """SELECT number, statement FROM memories INDEXED BY memories_by_expiry
        CROSS JOIN search_texts ON search_texts.id = number WHERE expiry >= :now ORDER BY number DESC"""
    return dict(_rows(view, query))


def watched(view: View) -> Iterator[State]:
    """List the active and pruned memories that cite or name a path, oldest first."""
    numbers = "SELECT number FROM memory_paths WHERE kind = 'path'"
    return _states(view, f"WHERE number IN ({numbers}) ORDER BY number")


def cited_paths(view: View, kind: str = "path") -> list[str]:
    return _column(view, "SELECT DISTINCT path FROM memory_paths WHERE kind = :kind", kind=kind)


def about_file(view: View, names: Sequence[str], also: Iterable[str]) -> list[State]:
    """List the active and pruned memories that cite or name a file, newest first. It has had these `names`.

    Then come those that cite a path in `also`, and those whose globs match.
    """
    from t2a.memory.model.globs import matches

    keys = [("path", each) for each in (*names, *also)]
    keys += [("glob", glob) for glob in cited_paths(view, "glob") for name in names if matches(glob, name)]
    query = "SELECT number FROM memory_paths WHERE kind = :kind AND path = :path ORDER BY number"
    found = [_column(view, query, kind=kind, path=path) for kind, path in keys]
    return numbered(view, list(dict.fromkeys(chain(reversed(found[0]), *found[1:]))))


def spelling(view: View, name: str, most: int, beside: str = "") -> list[State]:
    """List the active and pruned memories that spell a name so, or none if over `most` have its words."""
    from t2a.memory.search.terms import terms

    # A compound's last term is its parts joined, which `module.some_name` lacks.
    words = [term for found in (terms(name), terms(beside)) for term in found[:-1] or found]
    query = "SELECT rowid FROM search_postings WHERE search_postings MATCH :words LIMIT :most + 1"
    numbers = _column(view, query, words=" ".join(f'"{word}"' for word in words) or '""', most=most)
    states = numbered(view, numbers) if 0 < len(numbers) <= most else []
    return [s for s in states if s.life == ALIVE and any(name in each.text.statement for each in s.wordings)]


def lasting_under(view: View, topic: str, most: int) -> list[State]:
    """List the decisions and lessons of a topic, or none if it has more than `most`."""
    query = "SELECT number FROM memories WHERE lasts = 1 AND topic = :topic COLLATE NOCASE LIMIT :most + 1"
    numbers = _column(view, query, topic=topic, most=most)
    return numbered(view, numbers) if len(numbers) <= most else []


def one_of_each_topic(view: View, limit: int) -> list[State]:
    """Sample the topics of decisions and lessons, then those of active facts, the largest first."""
    query = """SELECT max(number) FROM memories INDEXED BY memories_by_topic WHERE lasts OR expiry >= :now
        GROUP BY lasts, topic COLLATE NOCASE ORDER BY lasts DESC, count(*) DESC LIMIT :limit"""
    return numbered(view, _column(view, query, limit=limit))


def _rows(view: View, query: str, **values: object) -> Cursor:
    return tables_in(view).execute(query, {"now": view.time, "soon": view.time + FADING_SECONDS, **values})


def _column(view: View, query: str, **values: object) -> list[Any]:
    return [value for (value,) in _rows(view, query, **values)]


def _states(view: View, clauses: str, **values: object) -> Iterator[State]:
    return (state_from_json(row) for (row,) in _rows(view, f"SELECT state FROM memories {clauses}", **values))
