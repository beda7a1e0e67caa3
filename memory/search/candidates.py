"""Find a small pool of memories worth scoring, however many match.

FTS5's own ranking scores every match, which is slow for common terms. Here only rare terms have all their
matches read. Common terms are intersected inside FTS5, which stops after the newest few.
"""

import sqlite3
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import islice

from t2a.memory.search.query import Term

Keep = Callable[[list[int]], Container[int]]

_POSTINGS_BUDGET = 1000
_MOST_INTERSECTED = 8
# Callers bind a batch as SQL variables, of which SQLite once allowed 999.
_LARGEST_BATCH = 900
_NEWEST_FIRST = "SELECT rowid FROM search_postings WHERE search_postings MATCH ? ORDER BY rowid DESC"


class Candidates:
    """The eligible matches of one search. `keep` is asked about each rowid at most once."""

    def __init__(self, db: sqlite3.Connection, keep: Keep, size: int) -> None:
        self._db = db
        self._keep = keep
        self._size = size
        self._verdicts: dict[int, bool] = {}

    def pool(self, terms: Sequence[Term]) -> set[int]:
        """At least `size` promising matches, or all that there are."""
        weights: dict[int, float] = {}
        common = []
        budget = _POSTINGS_BUDGET
        for term in terms:
            if term.matches > budget:
                common.append(term)
                continue
            budget -= term.matches
            for (rowid,) in self._db.execute(_NEWEST_FIRST, (term.expression,)).fetchall():
                weights[rowid] = weights.get(rowid, 0.0) + term.weight
        newest_first = sorted(weights, reverse=True)
        pool = set(self.eligible(sorted(newest_first, key=weights.__getitem__, reverse=True)))
        if not common:
            return pool
        if len(pool) == self._size:
            # Some rare matches were cut without a look at which common terms they hold.
            pool.update(self._holding_most(terms))
        pool.update(self._holding_most(common))
        for term in common:
            if len(pool) < self._size:
                pool.update(self._newest(term.expression))
        return pool

    def eligible(self, rowids: Iterable[int]) -> list[int]:
        """The first `size` of `rowids` that the caller keeps."""
        source = iter(rowids)
        found: list[int] = []
        batch_size = min(self._size, _LARGEST_BATCH)
        while len(found) < self._size and (batch := list(islice(source, batch_size))):
            if unknown := [rowid for rowid in batch if rowid not in self._verdicts]:
                kept = self._keep(unknown)
                self._verdicts.update((rowid, rowid in kept) for rowid in unknown)
            found += filter(self._verdicts.__getitem__, batch)
            batch_size = min(2 * batch_size, _LARGEST_BATCH)
        return found[: self._size]

    def _holding_most(self, terms: Sequence[Term]) -> list[int]:
        """Require one term after another, passing over any that leaves nothing, until few matches remain."""
        required: list[str] = []
        wider: list[int] = []
        narrowest: list[int] = []
        for term in terms[:_MOST_INTERSECTED]:
            if found := self._newest(" AND ".join([*required, term.expression])):
                required.append(term.expression)
                wider, narrowest = narrowest, found
                if len(found) < self._size:
                    return narrowest + wider
        return narrowest

    def _newest(self, expression: str) -> list[int]:
        with closing(self._db.execute(_NEWEST_FIRST, (expression,))) as rows:
            rowids: Iterator[int] = (row[0] for row in rows)
            return self.eligible(rowids)
