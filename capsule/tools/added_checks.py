"""Checks that other packages install, to guard records and memory."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from t2a.capsule.tools.case import Case, Proposed, Review
from t2a.capsule.tools.rules import Rule
from t2a.constraints.model.violation import Violation
from t2a.store.cache.view import View
from t2a.store.errors import InputError

GROUP = "t2a.record_checks"
PREFIX = "added."
"""Begins the name of each such check's rule."""
MEMORY = "memory"
"""What a check calls memory. No collection may have this name."""
MEMORY_TOOL, RECORDS_TOOL = "t2a-memory", "t2a-records"

Fault = str | tuple[str, str]
"""What to change: a message, or a JSON Pointer and a message."""


class RecordCheck(NamedTuple):
    collections: tuple[str, ...]
    version: str
    run: Callable[[Proposed], Iterable[Fault] | None]


def record_check(
    *collections: str, version: int | str
) -> Callable[[Callable[[Proposed], Iterable[Fault] | None]], RecordCheck]:
    """Make a check of a pure function that yields a fault for each reason to reject a change.

    Name it in the entry-point group `t2a.record_checks`. Raise `version` whenever a verdict can change.
    """
    if not collections or not re.fullmatch(r"[\w.-]{1,32}", str(version), re.ASCII):
        raise InputError(
            'Give the collections to guard and a short version: record_check("tickets", version=1).'
        )
    return lambda function: RecordCheck(collections, str(version), function)


@cache
def installed() -> Mapping[str, RecordCheck]:
    """Load the checks of other packages, by the name of their entry point."""
    from importlib.metadata import entry_points

    checks = {}
    for entry in sorted(entry_points(group=GROUP), key=lambda entry: entry.name):
        try:
            checks[entry.name] = entry.load()
            if not isinstance(checks[entry.name], RecordCheck):
                raise TypeError("it is not a function under @record_check")
            if not re.fullmatch(r"[\w-]{1,64}", entry.name, re.ASCII):
                raise ValueError("its name must be letters, digits, _ and -")
        except Exception as error:
            raise InputError(
                f"The check {entry.name!r} ({entry.value}) failed to load: {error}. "
                "Repair or uninstall the package that provides it."
            ) from error
    return checks


def _checks_for(tool: str) -> dict[str, RecordCheck]:
    """Select the installed checks that guard a tool, by the name of their rule."""
    if tool not in (MEMORY_TOOL, RECORDS_TOOL):
        return {}
    return {
        PREFIX + name: check
        for name, check in installed().items()
        if any((collection == MEMORY) == (tool == MEMORY_TOOL) for collection in check.collections)
    }


def rules_for(tool: str) -> dict[str, Rule]:
    return {name: Rule(c.version, is_heuristic=True, is_added=True) for name, c in _checks_for(tool).items()}


def run(tool: str, case: Case, review: Review, versions: dict[str, str]) -> Review:
    """Run the checks after a review that passed. Add to `versions` each check that saw a change."""
    if review.violations or not (checks := _checks_for(tool)):
        return review
    changes = _memory_changes(case.view, review) if tool == MEMORY_TOOL else review.proposed
    violations: list[Violation] = []
    for rule, check in checks.items():
        for place, change in changes:
            if change.collection in check.collections and rule not in case.excused:
                versions[rule] = check.version
                violations += _violations(rule.removeprefix(PREFIX), check, place, change)
    return review._replace(violations=violations)


def _violations(name: str, check: RecordCheck, place: str, change: Proposed) -> Iterator[Violation]:
    """Run a check on one change. `place` points to that change in the proposal."""
    from copy import deepcopy

    try:
        faults = list(faults_in(name, check.run(deepcopy(change))))
    except Exception as error:  # A guard that breaks must not let the change through.
        yield Violation(name, "check_failed", place, f"{change.key}: the check raised {error!r:.200}.")
        return
    for path, message in faults:
        field = f" {path}" if path else ""
        yield Violation(name, "domain_check", place and place + path, f"{change.key}{field}: {message}")


def faults_in(name: str, found: Any) -> Iterator[tuple[str, str]]:
    """Turn whatever a check returned or yielded into pairs of a JSON Pointer and a message."""
    if isinstance(found, bool):
        raise TypeError(f"The check {name} returned {found}. A check yields a message for each fault.")
    # One fault that was returned, and not yielded, must not be taken apart.
    is_located = isinstance(found, tuple) and len(found) == 2 and str(found[0])[:1] in ("", "/")
    for fault in [found] if isinstance(found, str) or is_located else found or ():
        path, message = ("", fault) if isinstance(fault, str) else fault
        yield path, message


def _memory_changes(view: View, review: Review) -> list[tuple[str, Proposed]]:
    """Read the changes out of a memory commit's effect, whose form docs/format.md gives."""
    changes = []
    for change in review.effect["changes"]:
        memory_id = change["memory"]
        old = _memory_text(view, memory_id, change.get("bases", ()))
        kept = old if change.get("life", "alive") == "alive" else None
        text = review.texts.get(f"{memory_id}.json")
        new = json.loads(text) if text else kept
        changes.append(("", Proposed(MEMORY, memory_id, change["op"], old, new)))
    return changes


def _memory_text(view: View, memory_id: str, bases: Sequence[str]) -> Any:
    name, waiting = f"{memory_id}.json", view.admitted(bases)
    while waiting:
        commit = waiting.pop()
        if name in commit.texts:
            return json.loads(view.text(commit, name) or "null")
        own = (change for change in commit.data["effect"]["changes"] if change["memory"] == memory_id)
        earlier = [base for change in own for base in change.get("bases", ())]
        waiting = view.admitted([*earlier, *(event.id for event in waiting)])
    return None
