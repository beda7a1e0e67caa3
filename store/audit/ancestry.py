"""Answer "is this event in that one's past?" in constant time, for a history with few concurrent lines."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from t2a.store.cache.points import outside_past_of
from t2a.store.git.history import Link


class _Position(NamedTuple):
    chain: int
    depth: int
    reach: dict[int, int]
    """The deepest ancestor on each other chain. Events share it until a fork or a merge."""


class Ancestry:
    """Vector clocks over chains, where each event of a chain descends from the one before."""

    def __init__(self, *, has_base: bool = False) -> None:
        """With a base, every event that was not added counts as an ancestor."""
        self._has_base = has_base
        self._positions: dict[str, _Position] = {}
        self._tips: list[int] = []

    @classmethod
    def before(cls, new: Sequence[Link], links: Mapping[str, Link], db: sqlite3.Connection) -> Ancestry:
        """Prepare for the `new` commits, without loading their shared past. `links` has their parents."""
        joints = {parent for link in new for parent in link.parents} - {link.commit for link in new}
        has_base = bool(joints) and all(link.parents for link in new)
        pasts = [[links[joint].event_id] for joint in joints] if has_base else [[]]
        loose: dict[str, tuple[int, list[str]]] = {}
        for past in pasts:
            loose |= outside_past_of(db, past)
        ancestry = cls(has_base=has_base)
        for event_id, place in sorted(loose.items(), key=lambda item: item[1]):
            ancestry.add(event_id, *place)
        return ancestry

    def add(self, event_id: str, depth: int, parents: Sequence[str]) -> None:
        """Parents must have been added, or be of the base."""
        if event_id in self._positions:
            return
        above = [self._positions[p] for p in parents if not self._has_base or p in self._positions]
        if len(above) == 1 and self._tips[above[0].chain] == above[0].depth:
            chain, reach = above[0].chain, above[0].reach
        else:
            reach = {}
            for parent in above:
                for other, deepest in (*parent.reach.items(), (parent.chain, parent.depth)):
                    reach[other] = max(deepest, reach.get(other, -1))
            chain = next((c for c, deepest in reach.items() if self._tips[c] == deepest), len(self._tips))
            if chain == len(self._tips):
                self._tips.append(depth)
        self._tips[chain] = depth
        self._positions[event_id] = _Position(chain, depth, reach)

    def past_of(self, event_id: str) -> Callable[[str], bool]:
        """A test for the event's proper ancestors."""
        positions, has_base = self._positions, self._has_base
        own = positions[event_id]

        def is_ancestor(other_id: str) -> bool:
            other = positions.get(other_id)
            if other is None:
                return has_base
            if other.chain == own.chain:
                return other.depth < own.depth
            return other.depth <= own.reach.get(other.chain, -1)

        return is_ancestor
