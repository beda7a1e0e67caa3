"""Find a small pool of memories worth scoring, however many match.

FTS5's own ranking scores every match, which is slow for common terms. Here only rare terms have all their
matches read. Common terms are intersected inside FTS5, which stops after the newest few.
"""

import json
import sqlite3
from collections.abc import Mapping, Sequence

from t2a.memory.search.query import Term

_POSTINGS_BUDGET = 600
_MOST_INTERSECTED = 8


class Candidates:
    """The matches for which `where` holds: an SQL condition on the rowid `hit`, with named `values`."""

    def __init__(self, db: sqlite3.Connection, where: str, values: Mapping[str, object], size: int) -> None:
        self._db, self._where, self._values, self._size = db, where, values, size

    def pool(self, terms: Sequence[Term]) -> set[int]:
        """Find at least `size` promising matches, or all that there are."""
        rare, common = _split_by_budget(terms)
        weights = self._heaviest(rare, common) if rare else {}
        pool = set(weights)
        weakest = min(weights.values()) if len(pool) == self._size else 0.0
        if sum(term.weight for term in common) > weakest:
            pool.update(self._holding_most(common))
        for term in common:
            if len(pool) < self._size:
                pool.update(self._newest(term.expression))
        return pool

    def _heaviest(self, rare: list[Term], common: list[Term]) -> dict[int, float]:
        """Sum, for each memory that has a rare term, the weights of all its terms. Keep the highest sums."""
        any_rare = " OR ".join(term.expression for term in rare)
        searches = {term.expression: term.weight for term in rare}
        searches |= {f"{t.expression} AND ({any_rare})": t.weight for t in common[:_MOST_INTERSECTED]}
        # The inner LIMIT makes SQLite sort first, and then test no more rows than it needs.
        query = f"""SELECT * FROM (SELECT search_postings.rowid AS hit, sum(value) AS weight
                FROM json_each(:searches) CROSS JOIN search_postings WHERE search_postings MATCH key
                GROUP BY hit ORDER BY weight DESC, hit DESC LIMIT -1)
            WHERE {self._where} LIMIT {self._size}"""
        return dict(self._db.execute(query, {**self._values, "searches": json.dumps(searches)}))

    def _holding_most(self, terms: Sequence[Term]) -> list[int]:
        """Require one term after another, passing over any that leaves nothing, until few matches remain."""
        required: list[str] = []
        narrowest: list[int] = []
        for term in terms[:_MOST_INTERSECTED]:
            if found := self._newest(" AND ".join([*required, term.expression])):
                required.append(term.expression)
                narrowest = found
                if len(found) < self._size:
                    break
        return narrowest

    def _newest(self, expression: str) -> list[int]:
        query = f"""SELECT rowid AS hit FROM search_postings
            WHERE search_postings MATCH :expression AND {self._where} ORDER BY hit DESC LIMIT {self._size}"""
        return [hit for (hit,) in self._db.execute(query, {**self._values, "expression": expression})]


def _split_by_budget(terms: Sequence[Term]) -> tuple[list[Term], list[Term]]:
    """Split terms into the rare, whose matches together fit the budget, and the common."""
    rare: list[Term] = []
    common: list[Term] = []
    budget = _POSTINGS_BUDGET
    for term in terms:
        if term.matches <= budget:
            budget -= term.matches
            rare.append(term)
        else:
            common.append(term)
    return rare, common
