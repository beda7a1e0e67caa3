"""Keep the memories of other projects and other branches out of what this checkout is shown."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from t2a.memory.evidence.telling import applies, told
from t2a.memory.model.sameness import sameness_key
from t2a.memory.model.state import ALIVE, State
from t2a.memory.tables import queries, shortlist
from t2a.store.cache.view import View
from t2a.store.home import Home, user_home

if TYPE_CHECKING:
    from t2a.memory.evidence.checkout import Checkout
    from t2a.memory.evidence.project import Project

_FIRST_BATCH = 32


class Here:
    """The checkout around `start`, or the working folder. A home such as the user's may serve several."""

    def __init__(self, start: Path | None = None) -> None:
        self._start = start
        self._checkouts: dict[Path, Checkout] = {}

    @cached_property
    def _project(self) -> Project:
        from t2a.memory.evidence.project import Project

        return Project(user_home(), self._start)

    def shows(self, state: State) -> bool:
        """Say whether a memory belongs here. Outside every project, as in the user's own folder, all do."""
        projects = [citation.project for citation in state.text.citations]
        if not projects or not all(projects):  # A citation without marks is about its home's own project.
            return True
        return not self._project.is_project or any(map(self._project.covers, projects))

    def checkout(self, home: Home) -> Checkout:
        from t2a.memory.evidence.checkout import Checkout

        if home.path not in self._checkouts:
            self._checkouts[home.path] = Checkout(home, self._start)
        return self._checkouts[home.path]

    def told(self, view: View, states: Sequence[State]) -> list[State]:
        """Give each state the text and the findings that it has here."""
        home = any(state.is_watched for state in states) and view.served_home
        return told(self.checkout(home), states) if home else list(states)

    def applying(
        self, view: View, states: Iterable[State], others: dict[str, State] | None = None
    ) -> Iterator[State]:
        """Yield the memories of this project and branch as they are told. `others` gathers the rest by id."""
        rest, size = iter(states), _FIRST_BATCH
        while batch := self.told(view, list(islice(rest, size))):
            if others is not None:
                others |= {s.id: s for s in batch if not (applies(s) and self.shows(s))}
            yield from filter(self.shows, filter(applies, batch))
            size *= 2

    def has_twin(self, view: View, state: State) -> bool:
        """Say whether another active memory says the same here."""
        key = sameness_key(state.text.statement)
        others = (s for s in queries.with_statement(view, key) if s.id != state.id and s.is_active(view.time))
        return any(queries.says(other, key) for other in self.applying(view, others))

    def conflicts(self, view: View) -> Iterator[State]:
        """Yield the active memories that are in conflict here. Sides that hold on other branches are not."""
        return (state for state in self.applying(view, shortlist.conflicted(view)) if state.rivals)

    def search(
        self, view: View, query: str, limit: int, among: str = "active", *, elsewhere: bool = False
    ) -> list[State]:
        """Find the best matches that belong here, looking further when others took their places.

        With `elsewhere`, those of other branches get the places that are left.
        """
        asked = limit
        while True:
            found = queries.search(view, query, asked, among)
            shown = self.told(view, list(filter(self.shows, found)))
            shown = [state for state in shown if state.life == ALIVE or among == "all"]
            others = [state for state in shown if state.life == ALIVE and not applies(state)]
            own = [state for state in shown if state.life != ALIVE or applies(state)]
            if len(own) >= limit or len(found) < asked:
                return (own + others if elsewhere else own)[:limit]
            asked *= 4
