"""Propose a policy setting as a person types it."""

from collections.abc import Collection
from contextlib import suppress

from t2a.capsule.protocol.verdict import Verdict
from t2a.capsule.tools.task import Task
from t2a.capsule.workflow.policy import PolicyTool, format_setting, policy_at
from t2a.capsule.workflow.workflow import Workflow
from t2a.constraints.gate.ids import GATE_CHECKS
from t2a.constraints.model.policy import KEYS, MEMORY_CHECKS, check_setting
from t2a.store.cache.view import View
from t2a.store.errors import InputError
from t2a.store.format.event import Json


def set_policy(
    workflow: Workflow, key: str, text: str, other_checks: Collection[str] = (), *, expect: object = None
) -> Verdict:
    """Propose a setting. `other_checks` are the ids of the checks that other packages add.

    `expect` is the value that the person saw, as JSON or as `t2a policy show` prints it. The change is
    `stale` unless that is still in force. It defaults to the value now, for a change that has to wait.
    """
    value = parse_setting(key, text, other_checks)

    def propose(view: View, task: Task) -> Json:
        if key == "approval_needs" and value and not view.roster:
            raise InputError("approval_needs is for signed approvals. Start a roster with `t2a trust init`.")
        seen = policy_at(view).to_json()[key] if expect is None else expect
        return {"key": key, "value": value, "expect": format_setting(seen)}

    return workflow.direct(PolicyTool(), f"policy set {key} {text}", propose)


def parse_setting(key: str, text: str, other_checks: Collection[str]) -> object:
    if key not in KEYS:
        raise InputError(f"There is no policy key {key!r}. The keys are {', '.join(KEYS)}.")
    names = [name.strip("[]\"'") for name in text.replace(",", " ").split()]
    names = [name for name in names if name not in ("", "none")]
    if key == "disabled_checks":
        gate = [*GATE_CHECKS, *other_checks]
        known = dict.fromkeys([*gate, *MEMORY_CHECKS])
        qualified = [f"gate.{name}" for name in gate] + [f"memory.{name}" for name in MEMORY_CHECKS]
        if unknown := [name for name in names if name not in known and name not in qualified]:
            raise InputError(
                f"There is no check {unknown[0]!r}. The checks are {', '.join(known)}. "
                "Write gate.X or memory.X for only one of two with the same name."
            )
        return names
    value: object = text
    with suppress(ValueError):
        value = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    value = names if key == "approval_needs" else value
    if faults := check_setting(key, value):
        raise InputError(f"{text!r} is not a valid value: {faults[0].message}")
    return value
