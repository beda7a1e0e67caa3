"""What a check is, and the table that the gate runs."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from t2a.constraints.gate.ids import GATE_CHECKS
from t2a.constraints.model.check import Check
from t2a.constraints.model.records import AgentProposal, TaskSpec
from t2a.constraints.model.violation import Violation


class Submission(NamedTuple):
    """All that a check may look at."""

    task: TaskSpec
    proposal: AgentProposal
    workspace: Mapping[str, Any]
    """What `workspace_facts` returned; empty when there is no workspace."""


class Finding(NamedTuple):
    """A violation, before the gate adds the id of the check that found it."""

    code: str
    path: str
    message: str


CheckFunction = Callable[[Submission], Iterable[Finding]]

MAX_VIOLATIONS_PER_CHECK = 20
CHECKS: dict[str, Check[Submission]] = {}


def gate_check(check_id: str, *, version: str = "1") -> Callable[[CheckFunction], CheckFunction]:
    """Add a pure function to the gate. Raise `version` whenever its verdicts change."""
    if not re.fullmatch(r"[a-z][a-z0-9_.]*", check_id):
        raise ValueError(f"{check_id!r} cannot be a check's id: use lower-case letters, digits, _ and dots.")

    def register(function: CheckFunction) -> CheckFunction:
        built_in = function.__module__.startswith(f"{__package__}.")
        if check_id in CHECKS or (check_id in GATE_CHECKS and not built_in):
            raise ValueError(f"A check named {check_id!r} already exists. Choose another id.")
        CHECKS[check_id] = Check(check_id, partial(_run, check_id, function), version, is_heuristic=True)
        return function

    return register


def invariant(check_id: str, *released: CheckFunction) -> Callable[[CheckFunction], CheckFunction]:
    """Add a built-in check whose old verdicts must stand. `released` are its earlier versions, from 1 on."""

    def register(function: CheckFunction) -> CheckFunction:
        *earlier, run = (partial(_run, check_id, each) for each in (*released, function))
        CHECKS[check_id] = Check(check_id, run, str(len(earlier) + 1), earlier=tuple(earlier))
        return function

    return register


def _run(check_id: str, function: CheckFunction, submission: Submission) -> list[Violation]:
    try:
        findings = islice(function(submission), MAX_VIOLATIONS_PER_CHECK)
        return [Violation(check_id, *finding) for finding in findings]
    except Exception as error:  # A broken check must close the gate, not open it or take it down.
        message = f"The check itself failed with {type(error).__name__}. Report this to its author."
        return [Violation(check_id, "check_failed", "", message)]
