"""Run every check on a task and a proposal."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from t2a.constraints.gate import content, files, identity  # noqa: F401  They register.
from t2a.constraints.gate.ids import GATE_CHECKS
from t2a.constraints.gate.registry import CHECKS, MAX_VIOLATIONS_PER_CHECK, Submission
from t2a.constraints.model.check import Check, violations_in
from t2a.constraints.model.parsing import read_proposal, read_task, walk
from t2a.constraints.model.violation import Violation, pointer
from t2a.constraints.secrets.scan import find_secret


def check(
    task: object,
    proposal: object,
    *,
    disabled: Collection[str] = (),
    workspace: Mapping[str, Any] | None = None,
) -> list[Violation]:
    """List every reason to reject a proposal. An empty list accepts it.

    The task and proposal are records or any JSON values, and `workspace` is what `workspace_facts`
    returned. A malformed record or a secret is rejected whatever is `disabled`.
    """
    enabled = [each for each in all_checks() if each.id not in disabled]
    return run_checks(task, proposal, enabled, workspace)


def run_checks(
    task: object, proposal: object, enabled: Sequence[Check[Submission]], workspace: Mapping[str, Any] | None
) -> list[Violation]:
    spec, task_faults = read_task(task)
    answer, faults = read_proposal(proposal)
    violations = task_faults + faults
    if spec and answer:
        malformed = {_field(fault) for fault in faults}
        submission = Submission(spec, answer, workspace or {})
        found = violations_in(submission, enabled)
        violations += [violation for violation in found if _field(violation) not in malformed]
    if secrets := list(islice(_secrets(task, proposal), MAX_VIOLATIONS_PER_CHECK)):
        violations = secrets + [_without_excerpts(violation) for violation in violations]
    return list(_bounded(violations))


def check_ids() -> tuple[str, ...]:
    """List the ids of the built-in checks, and then of those that other packages have added."""
    return GATE_CHECKS + tuple(sorted(CHECKS.keys() - set(GATE_CHECKS)))


def all_checks() -> list[Check[Submission]]:
    """List the checks except the scan for secrets, which runs apart because it also reads malformed input."""
    return [CHECKS[name] for name in check_ids() if name in CHECKS]


def _field(violation: Violation) -> str:
    return violation.path[1:].partition("/")[0]


def _secrets(task: object, proposal: object) -> Iterator[Violation]:
    """Scan the values as given, since a malformed or unknown field is recorded too."""
    for record, root in ((proposal, ()), (task, ("task",))):
        for at, value in walk(record, root):
            name = at[-1] if at and isinstance(at[-1], str) else ""
            if kind := find_secret(f"{name}: {value}" if isinstance(value, str) else name):
                path = "" if any(find_secret(str(key)) for key in at) else pointer(*at)
                message = f"This holds {kind}. Remove it, name where it is kept instead, and rotate it."
                yield Violation("secret", "secret", path, message)


def _without_excerpts(violation: Violation) -> Violation:
    """Remove what a violation quotes of the proposal, since that might be part of the secret."""
    path = "/metadata" if _field(violation) == "metadata" else violation.path
    return violation._replace(path=path, message="Remove the secret and check again to see the details.")


def _bounded(violations: list[Violation]) -> Iterator[Violation]:
    seen: Counter[str] = Counter()
    for violation in violations:
        seen[violation.check] += 1
        if seen[violation.check] <= MAX_VIOLATIONS_PER_CHECK:
            yield violation
