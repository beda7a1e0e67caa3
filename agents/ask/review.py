"""Review an answer to `ask`: the gate, on the recorded task and the recorded facts of the workspace."""

from functools import cache

from t2a.agents.ask.records import OBJECTIVE_TEXT, PATCH_TEXT, SANITIZED, question_of
from t2a.capsule.tools.case import Case, Review
from t2a.capsule.tools.rules import Rule, check_of, rules_of
from t2a.capsule.tools.task import require_text
from t2a.constraints.gate import run
from t2a.constraints.gate.ids import GATE_CHECKS
from t2a.constraints.gate.plugins import PluginError, load_plugins
from t2a.constraints.model.records import PROPOSAL_KINDS
from t2a.constraints.model.violation import Violation
from t2a.constraints.secrets import scan
from t2a.store.errors import T2AError


def rules() -> dict[str, Rule]:
    _load_checks()
    found = rules_of("gate", run.all_checks()) | {"gate.secret": Rule(scan.VERSION, is_heuristic=True)}
    return {name: rule._replace(is_added=check_of(name) not in GATE_CHECKS) for name, rule in found.items()}


def review(case: Case) -> Review:
    if case.task.handoff is None:
        message = "A record answers a task that passed the intent firewall. Create one with `t2a ask`."
        return Review([Violation("sanitized_task", "not_sanitized", "", message)])
    _load_checks()
    task = question_of(case.view, case.task)["task"]
    task["sanitized"] = _passed_firewall(case, task["objective"])
    observed = case.observed or {}
    files = observed.get("files")
    if files and "unreadable" in observed:
        files = {**files, "unreadable_because": observed["unreadable"]}
    found = run.run_checks(task, case.output, case.chosen("gate", run.all_checks()), files)
    violations = [each for each in found if each.check != "secret" or "gate.secret" not in case.excused]
    if violations:
        return Review(violations)
    # With its check disabled the kind could be any text, and an effect is never erased.
    kind = case.output["proposal_kind"]
    effect = {
        "kind": kind if kind in PROPOSAL_KINDS else "other",
        "hunks": len(case.output.get("patch_hunks", ())),
    }
    patch = observed.get("patch")
    return Review(effect=effect, texts={PATCH_TEXT: patch.encode(errors="surrogateescape")} if patch else {})


@cache
def _load_checks() -> None:
    try:
        load_plugins()
    except PluginError as error:
        raise T2AError(str(error)) from error


def _passed_firewall(case: Case, objective: str) -> bool:
    """Tell whether the firewall's note names this objective. The flag in a capsule proves nothing."""
    return any(
        note.outcome == SANITIZED and require_text(case.view, note, OBJECTIVE_TEXT) == objective.encode()
        for note in case.task.of_type("note")
    )
