"""Gather what a memory's review needs from outside the ledger. The validation records it, by operation."""

import json
from collections.abc import Iterable
from typing import Any

from t2a.capsule.tools.case import Case
from t2a.capsule.tools.task import OBSERVED_TEXT
from t2a.constraints.model.violation import Violation
from t2a.memory.evidence import observe as files
from t2a.memory.evidence.here import Here
from t2a.memory.evidence.project import Project
from t2a.memory.model.versions import IMPORT
from t2a.memory.review import branching
from t2a.memory.review.checks import CHECKOUT, LEFT_OUT, is_repair
from t2a.memory.review.review import review
from t2a.store.cache.view import View
from t2a.store.format.event import Event, Json


def observe(case: Case, operations: list[Any]) -> Json | None:
    if (home := case.view.home) is None:
        return None
    seen: Json = {}
    malformed = _by_operation(case.faults)
    operations = [None if str(at) in malformed else each for at, each in enumerate(operations)]
    if any(map(files.may_concern_files, operations)):
        seen |= files.observe(Project(home), operations, is_import=IMPORT in case.task.input.data) or {}

    def add(name: str, by_operation: Json) -> None:
        for at, found in by_operation.items():
            if found:
                seen.setdefault(at, {})[name] = found

    validations = case.task.of_type("validation", case.proposal)
    if held := next((each for each in validations if each.outcome == "needs_approval"), None):
        # The writer's branch decides what a change replaces, wherever its approver stands.
        recorded = _recorded(case.view, held)
        for name in (CHECKOUT, LEFT_OUT):
            add(name, {at: found.get(name) for at, found in recorded.items()})
    else:
        here, given = Here(), {str(at): each for at, each in enumerate(operations) if isinstance(each, dict)}
        add(CHECKOUT, {at: branching.observe(case.view, here, home, each) for at, each in given.items()})
        if is_repair(case.task):
            rest = case._replace(observed=seen | {at: {LEFT_OUT: why} for at, why in malformed.items()})
            bad = malformed | _by_operation(review(rest).violations)
            add(LEFT_OUT, bad if len(bad) < len(operations) else {})
    return seen or None


def left_out_of(view: View, commit: Event) -> list[str]:
    """Say why each answer that a repair's commit left out was bad."""
    validation = view.event(commit.data["validation"])
    recorded = _recorded(view, validation) if validation else {}
    return [reason for found in recorded.values() for reason in found.get(LEFT_OUT, ())]


def _by_operation(violations: Iterable[Violation]) -> dict[str, list[str]]:
    """Group the reasons for a rejection by the operation that each is about."""
    bad: dict[str, list[str]] = {}
    for violation in violations:
        if violation.path.startswith("/operations/"):
            bad.setdefault(violation.path.split("/")[2], []).append(f"{violation.path}: {violation.message}")
    return bad


def _recorded(view: View, validation: Event) -> Json:
    return dict(json.loads(view.text(validation, OBSERVED_TEXT) or b"{}"))
