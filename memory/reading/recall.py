"""What `read` and `search` find, over every home that the caller sees."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from t2a.memory.evidence.here import Here
from t2a.memory.model.citation import ELSEWHERE
from t2a.memory.model.fields import FACT
from t2a.memory.model.record import MemoryRecord, record_of
from t2a.memory.model.state import ALIVE, State
from t2a.memory.reading import evidence
from t2a.memory.reading.homes import FromHome, Homes
from t2a.memory.tables import queries
from t2a.store.cache.view import View

_PRUNED_SHOWN = 3
_CLOSE_MATCHES = 3
_COMPARED = 12
_CLOSE_ENOUGH = 0.4


class Recalled(NamedTuple):
    memories: list[MemoryRecord]
    as_of: str = ""
    """How `at` was resolved, in words."""
    pruned: Sequence[MemoryRecord] = ()
    """Pruned memories that match better than any that the search found."""
    has_faded: bool = False
    """Whether `read` left out pruned decisions or lessons that are still recalled."""

    def to_json(self) -> dict[str, Any]:
        extras = {"as_of": self.as_of, "pruned_matches": [memory.id for memory in self.pruned]}
        return {
            "memories": [memory.to_json() for memory in self.memories],
            **{name: value for name, value in extras.items() if value},
        }


def listed(view: View) -> list[State]:
    """List one home's active memories, as this checkout is told them."""
    states = Here().told(view, list(queries.states(view, needed_at=view.time)))
    return [state for state in states if state.is_active(view.time)]


def read(
    homes: Homes, topic: str | None, at: str | None, every_status: bool, by: str | None = None
) -> Recalled:
    here = Here()

    def chosen(view: View) -> list[State]:
        states = here.told(view, list(queries.states(view, needed_at=None if every_status else view.time)))
        states = [s for s in states if every_status or s.is_active(view.time) or _outlasts_decay(s)]
        if topic is not None:
            states = [s for s in states if s.text.topic.casefold() == topic.strip().casefold()]
        if homes.user or not every_status:  # All of one home is its inventory, whatever the project.
            states = list(filter(here.shows, states))
        return states if by is None else _worded_by(view, states, by)

    readings = homes.read(chosen, at)
    found = [memory for reading in readings for memory in evidence.records(homes, reading, here)]
    shown = [memory for memory in found if every_status or memory.status != "pruned"]
    has_faded = not every_status and any(memory.faded and memory.is_recalled for memory in found)
    return Recalled(evidence.doubted_last(shown), readings[0].as_of, has_faded=has_faded)


def _outlasts_decay(state: State) -> bool:
    return state.life == ALIVE and state.kind != FACT


def _worded_by(view: View, states: list[State], by: str) -> list[State]:
    """Keep the memories that still say what this actor wrote. Reinforcing or reverting is not writing."""
    from t2a.capsule.tools.credit import commits_by
    from t2a.memory.model.versions import TOOL_NAME, versions_in

    commits = (commit for commit in commits_by(view, by, TOOL_NAME) if "reverts" not in commit.data["effect"])
    versions = (version for commit in commits for version in versions_in(view, commit))
    said = {(version.memory_id, version.text.statement) for version in versions if version.text}
    return [s for s in states if any((s.id, text.statement) in said for text in (s.text, *s.rivals))]


def search(homes: Homes, query: str, limit: int, at: str | None, every_status: bool) -> Recalled:
    here = Here()

    def matches(view: View) -> list[State]:
        if (named := queries.named_by(view, query)) and (every_status or named.life == ALIVE):
            return [named] if here.shows(named) else []
        best = here.search(view, query, limit, "all" if every_status else "alive", elsewhere=True)
        if every_status or len(best) < limit or all(state.is_active(view.time) for state in best):
            return best
        # Pruned facts took places, which go to the next best if those are not shown.
        known = here.search(view, query, limit, "active" if view.is_past else "known", elsewhere=True)
        return list({state.id: state for state in (*best, *known)}.values())

    readings = homes.read(matches, at)
    ranked = sorted(_merged(homes, query, readings, here), key=lambda memory: memory.evidence == ELSEWHERE)
    shown = [memory for memory in ranked if every_status or memory.status != "pruned" or memory.faded][:limit]
    better = ranked[: ranked.index(shown[0])] if shown else ranked
    return Recalled(shown, readings[0].as_of, better[:_PRUNED_SHOWN])


def alike(homes: Homes, memory_id: str, statement: str) -> list[MemoryRecord]:
    """Find other active memories that say much the same, or its opposite, the closest first."""
    from t2a.memory.search.similar import similarity

    def is_close(state: State) -> bool:
        return any(similarity(statement, text.statement) >= _CLOSE_ENOUGH for text in state.texts)

    def closest(view: View) -> list[State]:
        others = (state for state in queries.search(view, statement, _COMPARED) if state.id != memory_id)
        return list(Here().applying(view, filter(is_close, others)))

    found = [record_of(state, each.time, each.home) for each in homes.read(closest) for state in each.result]
    return sorted(found, key=lambda memory: -similarity(statement, memory.statement))[:_CLOSE_MATCHES]


def _merged(
    homes: Homes, query: str, readings: list[FromHome[list[State]]], here: Here
) -> list[MemoryRecord]:
    """Merge the homes' matches. Scores from two indexes do not compare, so they are ranked again together."""
    lists = [evidence.records(homes, reading, here) for reading in readings if reading.result]
    if len(lists) < 2:
        return lists[0] if lists else []
    from heapq import merge

    from t2a.memory.search.index import ranked_apart

    states = [state for reading in readings for state in reading.result]
    # These rowids make none a neighbour of another, and let the earlier win a tie.
    apart = {-10 * place: state for place, state in enumerate(states)}
    rank = {state.id: place for place, state in enumerate(ranked_apart(apart, query, len(states)))}
    return list(merge(*lists, key=lambda memory: rank.get(memory.id, len(states))))
