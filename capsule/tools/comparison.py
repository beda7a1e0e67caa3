"""Two points of history, and the terms in which a record type says what differs between them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from t2a.store.cache.points import Moment
from t2a.store.cache.view import View
from t2a.store.format.event import Event, Json


class DiffStep(NamedTuple):
    """A commit that applies at one of the two points and not at the other."""

    commit_id: str
    task_id: str
    tool: str
    at: str
    actor: str
    """Who proposed it."""
    approved_by: str | None
    input_id: str | None
    source: str | None
    """The start of the text that led to it; None if there was none, or it was purged."""
    summary: str
    memories: int
    """How many records it changed. Undoing it undoes them all."""
    applies: bool
    """False if it counts at the first point only: the second is earlier, or on another branch."""
    undo: str | None
    """Set on the steps that can now be undone together, and whose entry's `undo` does so."""
    signer: str | None = None
    undone_by: str | None = None
    is_minor: bool = False
    """Whether it only confirms what others wrote."""
    leaves: str | None = None
    """On the last step that has `undo`: what undoing them all would leave, in words."""
    is_void: bool = False
    person: str | None = None


def undo_of(steps: Sequence[DiffStep]) -> list[str]:
    """Write one command that undoes all these steps, so that it is done wholly or not at all."""
    offered = [step for step in reversed(steps) if step.undo]
    return [" ".join([offered[0].undo or "", *(step.task_id for step in offered[1:])])] if offered else []


def latest_undo(steps: Sequence[DiffStep]) -> list[str]:
    """List the tasks of the last real change and of the minor ones on top of it, newest first."""
    offered = [step for step in reversed(steps) if step.undo]
    last = next((place for place, step in enumerate(offered) if not step.is_minor), len(offered))
    return [step.task_id for step in offered[: last + 1]]


def telling(steps: Sequence[DiffStep], most: int) -> list[DiffStep]:
    """Choose the steps to show where not all fit: the latest real changes, and only then minor ones."""
    chosen = sorted(range(len(steps)), key=lambda place: (steps[place].is_minor, -place))[:most]
    return [steps[place] for place in sorted(chosen)]


class Comparison(NamedTuple):
    present: View
    first: Moment
    second: Moment
    unsettled: list[Event]
    """In order: the commits that either point leaves out, or that have a rival from another replica."""
    steps: dict[str, DiffStep]
    """Of those that apply at one point only, by id."""


class DiffEntry(Protocol):
    """What became of one record."""

    @property
    def name(self) -> str: ...

    @property
    def label(self) -> str: ...

    @property
    def lines(self) -> list[tuple[str, str]]:
        """Each after "-", "+" or a space. A purged one is empty."""

    @property
    def steps(self) -> list[DiffStep]: ...

    @property
    def undo(self) -> list[str]:
        """Commands, in the order to run them."""

    def to_json(self) -> Json: ...


class Deferred:
    """Stands in for a change whose two sides are not read until it is shown. It needs its view to be open."""

    def __init__(self, name: str, steps: list[DiffStep], read: Callable[[str], DiffEntry]) -> None:
        self.name, self.steps, self.read = name, steps, read

    def __getattr__(self, attribute: str) -> Any:
        return getattr(self.read(self.name), attribute)


def in_full(changes: Sequence[DiffEntry]) -> list[DiffEntry]:
    """Read the deferred changes, so that all can be used once their view is closed."""
    return [change.read(change.name) if isinstance(change, Deferred) else change for change in changes]


class Foreseen(DiffEntry, Protocol):
    @property
    def fate(self) -> str:
        """How it leaves its record, in a few words such as `forgotten`."""


class Section(NamedTuple):
    name: str
    title: str
    changes: Sequence[DiffEntry]
    json_name: str = ""
    """The list that it joins in JSON, if not one of its own name."""
