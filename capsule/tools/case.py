"""What a record type is given to decide on, and what it answers."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from t2a.capsule.tools.task import Task
from t2a.store.cache.view import View
from t2a.store.format.event import Event, Json

if TYPE_CHECKING:
    from t2a.constraints.model.check import Check
    from t2a.constraints.model.policy import Policy
    from t2a.constraints.model.violation import Violation

T = TypeVar("T")

_NOTHING: Mapping[str, Any] = MappingProxyType({})


class Case(NamedTuple):
    """All that a review may depend on, so that `verify` can make it again."""

    view: View
    """The past of the validation, at its time."""
    task: Task
    proposal: Event
    output: Any
    """The parsed proposal. After a handoff, it has passed the output schema."""
    policy: Policy
    observed: Any = None
    """What `RecordType.observe` returned when the validation was made."""
    versions: Mapping[str, str] = _NOTHING
    """For a decision that is made again: the version of each rule that it recorded."""
    excused: Collection[str] = ()
    """Rules whose recorded verdict stands, and which are therefore not run."""
    faults: Sequence[Violation] = ()
    """How the output breaks its schema, where `RecordType.can_leave_out` let it through."""

    def skips(self, family: str, check_id: str) -> bool:
        return self.policy.disables(family, check_id) or f"{family}.{check_id}" in self.excused

    def read_when_held(self) -> Json | None:
        """Return the `read` of the validation that first held this proposal: what its approver was shown."""
        held = (v for v in self.task.of_type("validation", self.proposal) if v.outcome == "needs_approval")
        return next((dict(validation.data.get("read", {})) for validation in held), None)

    def chosen(self, family: str, checks: Iterable[Check[T]], *, required: bool = False) -> list[Check[T]]:
        """Select the checks to run, each in the version that applies. Policy cannot skip required ones."""
        return [
            check.at(self.versions.get(f"{family}.{check.id}"))
            for check in checks
            if not (f"{family}.{check.id}" in self.excused if required else self.skips(family, check.id))
        ]


class Proposed(NamedTuple):
    """A change that has passed the built-in checks. `old` and `new` are None where there is no value."""

    collection: str
    key: str
    op: str
    old: Any
    new: Any


class Review(NamedTuple):
    violations: Sequence[Violation] = ()
    holds: Sequence[Violation] = ()
    """Reasons that a person must approve it."""
    effect: Mapping[str, Any] = _NOTHING
    """The structural data of the commit. It must not depend on the time of the review."""
    texts: Mapping[str, bytes] = _NOTHING
    """The erasable texts of the commit."""
    read: Mapping[str, Any] = _NOTHING
    """Structural facts that the decision rested on, such as versions."""
    proposed: Sequence[tuple[str, Proposed]] = ()
    """For the checks that other packages add: each change, after its place in the proposal."""
