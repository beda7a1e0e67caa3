"""Choose the specialist for a task, and make a fresh one."""

import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

from t2a.agents.files.file_tools import ToolContext
from t2a.agents.firewall.intent_codes import INTENT_CODES, has_marker, intent_codes
from t2a.agents.specialists.base import BaseSpecialist, SpecialistProfile, SpecialistRefused
from t2a.agents.specialists.local import LocalSpecialist
from t2a.constraints.model.records import TaskSpec
from t2a.store.errors import InputError
from t2a.store.format.event import Json

ENTRY_POINT_GROUP = "t2a.specialists"
# The pipeline answers these through a capsule, so no class stands behind them.
CAPSULE_SPECIALISTS = ("host", "command")

Factory = Callable[[], BaseSpecialist]


class _Registration(NamedTuple):
    factory: Factory
    handles_intent: frozenset[str]
    handles_markers: frozenset[str]
    priority: int


class AgentRegistry:
    """Starts with `local`, which handles nothing and so runs only when asked for by name."""

    def __init__(self) -> None:
        self._registered: dict[str, _Registration] = {}
        self.register(LocalSpecialist.profile.specialist_id, LocalSpecialist)

    @property
    def specialist_ids(self) -> tuple[str, ...]:
        return (*CAPSULE_SPECIALISTS, *self._registered)

    def register(
        self,
        specialist_id: str,
        factory: Factory,
        handles_intent: Sequence[str] = (),
        handles_markers: Sequence[str] = (),
        priority: int = 0,
    ) -> None:
        """Add a specialist. `factory`, usually its class, is called for each task."""
        if specialist_id in self.specialist_ids or not specialist_id.strip():
            raise SpecialistRefused(f"The specialist id {specialist_id!r} is taken or blank. Choose another.")
        if not callable(factory):
            raise SpecialistRefused(f"The factory of {specialist_id!r} is not callable. Pass the class.")
        if isinstance(handles_intent, str) or isinstance(handles_markers, str):
            raise SpecialistRefused('Give handles_intent and handles_markers as tuples, like ("refactor",).')
        if unknown := [code for code in handles_intent if code not in INTENT_CODES]:
            raise SpecialistRefused(f"{unknown[0]!r} is not an intent code. Use {', '.join(INTENT_CODES)}.")
        intents, markers = frozenset(handles_intent), frozenset(handles_markers)
        self._registered[specialist_id] = _Registration(factory, intents, markers, priority)

    def load_entry_points(self) -> list[str]:
        """Call each installed `t2a.specialists` function with this registry. Returns the warnings."""
        from importlib.metadata import entry_points

        warnings = []
        for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name):
            before = dict(self._registered)
            try:
                entry.load()(self)
            except Exception as error:  # one broken package must not disable the rest
                self._registered = before
                warnings.append(f"Skipped the specialist plug-in {entry.name} ({entry.value}): {error}")
        return warnings

    def choose(self, task: TaskSpec, named: str | None = None) -> str:
        """Return the specialist that was named, or else the one with the most matching codes and markers.

        Priority, then order, breaks ties. A task that matches none goes to the host.
        """
        if named and named not in self.specialist_ids:
            known = ", ".join(self.specialist_ids)
            raise InputError(f"No specialist is registered as {named!r}. Choose from: {known}.")
        codes = intent_codes(task.objective)

        def fit(specialist_id: str) -> tuple[int, int]:
            entry = self._registered[specialist_id]
            markers = sum(has_marker(task.objective, marker) for marker in entry.handles_markers)
            return len(entry.handles_intent.intersection(codes)) + markers, entry.priority

        best = max(self._registered, key=fit)
        return named or (best if fit(best)[0] else "host")

    def create(
        self, name: str, task: TaskSpec, root: str, cancel: threading.Event, upstream: Sequence[Json] = ()
    ) -> BaseSpecialist:
        """Make a new specialist, with its tools, ready to `run` the task. Raises SpecialistRefused."""
        try:
            specialist = self._registered[name].factory()
        except Exception as error:
            raise SpecialistRefused(f"The factory of {name!r} failed: {error}") from error
        profile = getattr(specialist, "profile", None)
        if not (isinstance(specialist, BaseSpecialist) and isinstance(profile, SpecialistProfile)):
            raise SpecialistRefused(f"The factory of {name!r} must return a BaseSpecialist with a profile.")
        if isinstance(getattr(specialist, "tools", None), ToolContext):
            raise SpecialistRefused(f"{name!r} has already served a task. Its factory must make a new one.")
        specialist.tools = ToolContext(root, profile.admit(task), tools=profile.tools, upstream=upstream)
        specialist.cancel = cancel
        return specialist
