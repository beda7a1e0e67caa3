"""The answer of the workflow to a proposal."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from t2a.constraints.model.violation import Violation
from t2a.store.errors import T2AError

Status = Literal["accepted", "committed", "rejected", "pending", "needs_approval"]


class Verdict(NamedTuple):
    status: Status
    task_id: str
    violations: tuple[Violation, ...] = ()
    """Why it was rejected, or why it is held for approval."""
    details: Mapping[str, Any] = MappingProxyType({})
    """Further fields of the JSON form: a commit's `event_id`, and what its tool reports."""

    @property
    def exit_code(self) -> int:
        if self.status == "rejected":
            return 2 if any(violation.check == "limit" for violation in self.violations) else 1
        # A committed answer may have put proposals of its own before a person.
        return 3 if self.status in ("pending", "needs_approval") or self.details.get("waiting") else 0

    def with_details(self, **details: Any) -> "Verdict":
        return self._replace(details={**self.details, **details})

    def to_json(self) -> dict[str, Any]:
        violations = [violation.to_json() for violation in self.violations]
        return {"status": self.status, "task_id": self.task_id, "violations": violations, **self.details}


class Refused(T2AError):
    """Raised by a call that has a result other than a verdict, when there is only a verdict to give."""

    def __init__(self, verdict: Verdict) -> None:
        reasons = " ".join(f"{v.path}: {v.message}" if v.path else v.message for v in verdict.violations)
        super().__init__(f"Task {verdict.task_id} is {verdict.status}. {reasons}".rstrip())
        self.verdict = verdict
        self.exit_code = verdict.exit_code
