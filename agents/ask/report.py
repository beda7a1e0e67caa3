"""One `ask` task for a page to show: what the firewall kept and dropped, and the verdict check by check."""

import json
import os
from collections.abc import Iterable
from typing import Any

from t2a.agents.ask.records import CLOSED, FIREWALL_TEXT, OPENED, find_ask, objective_of, specialist_of
from t2a.agents.ask.running import is_running
from t2a.capsule.protocol.verdict import Verdict
from t2a.capsule.tools.task import INPUT_TEXT, OBSERVED_TEXT, OUTPUT_TEXT, Task, find_task, load_task
from t2a.capsule.workflow.approvals import held_in, violations_of
from t2a.constraints.gate.ids import GATE_CHECKS
from t2a.constraints.model.policy import Policy
from t2a.store.cache.view import View
from t2a.store.format.event import Event, Json

RUN_STATES = ("launch_held", "launch_denied", "running", "failed", "interrupted")


def task_report(view: View, name: str, validation_id: str = "") -> Json:
    """Describe a task for its user. The report holds the request as typed, so no specialist may see it.

    `state` is pending, accepted, rejected, committed or cancelled. What was purged is null or empty.
    The verdict is that of `validation_id`; by default the one that committed, or else the last.
    """
    task = find_ask(view, name)
    commit = view.commit_of(task.id)
    newest_first = (v for v in reversed(task.of_type("validation")) if v.data.get("layer") != "core")
    last = view.event(commit.data["validation"]) if commit else next(newest_first, None)
    shown = next((v for v in task.of_type("validation") if v.id == validation_id), last)
    request = view.text(task.input, INPUT_TEXT)
    return {
        "task_id": task.id,
        "state": _state(task, commit, last),
        "request": None if request is None else request.decode(),
        "objective": objective_of(view, task),
        "pressure": [],
        "assertions": [],
        **_json(view, task.input, FIREWALL_TEXT, {}),
        "task": None,
        "workspace": None,
        **_json(view, task.handoff, "input.json", {}),
        "specialist": specialist_of(view, task),
        "validation": shown and shown.id,
        "verdict": shown and ("committed" if commit and shown == last else shown.outcome),
        "checks": check_by_check(view, shown) if shown else [],
        "patch": _json(view, shown, OBSERVED_TEXT, {}).get("patch"),
    }


def validation_behind(view: View, verdict: Verdict, output: bytes | None = None) -> str:
    """Find the validation that gave a verdict. A repeated answer adds none, so it may not be the last."""
    if verdict.status == "committed":
        return ""
    task = find_task(view, verdict.task_id)
    sent = {p.id for p in task.of_type("proposal") if output and view.text(p, OUTPUT_TEXT) == output}
    reasons = [{"check": found.check, "code": found.code} for found in verdict.violations]
    alike = [v for v in task.of_type("validation") if v.data.get("violations", []) == reasons]
    violations = list(verdict.violations)
    alike.sort(key=lambda v: (v.data.get("proposal") in sent, violations_of(view, v) == violations))
    return alike[-1].id if alike else ""


def run_state(view: View, task: Task) -> str | None:
    """Say which of RUN_STATES an open task's last run is in. None if it answered, or there was no run."""
    if task.handoff is None or view.commit_of(task.id) or task.is_cancelled:
        return None
    if view.home and is_running(view.home, task.id):
        return "running"
    turns = [n for n in task.of_type("note") if n.outcome in (OPENED, CLOSED) or "request" in n.data]
    if not turns or turns[-1].data.get("specialist") == "host":
        return None
    last = turns[-1]
    if last.outcome == OPENED:  # Nothing closed it, and its process is gone.
        return "interrupted"
    if any(validation.depth > last.depth for validation in task.of_type("validation")):
        return None
    if request := load_task(view, str(last.data.get("request"))):
        if held_in(view, request):
            return "launch_held"
        return None if view.commit_of(request.id) else "launch_denied"
    if last.data.get("result") in ("rejected", "accepted", "needs_approval", "replaced"):
        return None
    return "interrupted" if last.data.get("result") == "interrupted" else "failed"


def check_by_check(view: View, validation: Event) -> list[Json]:
    """List each check with its `state`: passed, failed, disabled, or not_run if the gate never ran."""
    violations = violations_of(view, validation)
    policy = validation.data.get("policy")
    disabled = Policy(tuple(policy["disabled_checks"]) if policy else ())
    rows, unless_failed = [], "passed" if policy else "not_run"
    for check in dict.fromkeys([*GATE_CHECKS, *(violation.check for violation in violations)]):
        own = [violation.to_json() for violation in violations if violation.check == check]
        state = "disabled" if disabled.disables("gate", check) else unless_failed
        rows.append({"check": check, "state": "failed" if own else state, "violations": own})
    return rows


def _state(task: Task, commit: Event | None, validation: Event | None) -> str:
    if commit or task.is_cancelled:
        return "committed" if commit else "cancelled"
    return validation.outcome if validation else "pending"


def _json(view: View, event: Event | None, name: str, default: Any) -> Any:
    text = view.text(event, name) if event else None
    return default if text is None else json.loads(text)


def missing_scopes(workspace: str, scopes: Iterable[str]) -> list[str]:
    """List the scopes that do not exist. The task may create one, but it is more often a typing error."""
    paths = (scope for scope in scopes if not set(scope) & set("*?{["))
    return [path for path in paths if not os.path.lexists(os.path.join(workspace, path.replace("\\", "/")))]
