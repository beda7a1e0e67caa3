"""Make each recorded decision again, against its own past and under the versions that it names."""

import json
import re
import unicodedata
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import partial

from t2a.capsule.protocol.json_text import BadJson, parse_json
from t2a.capsule.tools import added_checks
from t2a.capsule.tools.rules import CORE, UNICODE, Rule, check_of
from t2a.capsule.tools.task import (
    INPUT_TEXT,
    OUTPUT_TEXT,
    Erased,
    Task,
    capsule_file,
    load_task,
    observed_in,
    require_text,
)
from t2a.capsule.tools.tool import RecordType
from t2a.capsule.workflow import judge
from t2a.capsule.workflow.acknowledge import acknowledged_by
from t2a.capsule.workflow.judge import Judgement
from t2a.capsule.workflow.policy import policy_at
from t2a.capsule.workflow.workflow import Workflow
from t2a.constraints.language.folding import is_settled
from t2a.constraints.model.policy import Policy
from t2a.store.audit import resume
from t2a.store.audit.auditors import Checker
from t2a.store.audit.report import AuditReport, Problem
from t2a.store.audit.verify import verify
from t2a.store.cache.tables import VERSION
from t2a.store.cache.view import View
from t2a.store.errors import ProjectionFailed
from t2a.store.format.event import Event, digest

_MALFORMED = (KeyError, TypeError, ValueError, AttributeError, IndexError)


def audit(workflow: Workflow) -> AuditReport:
    report = verify(workflow.ledger, decision_checker(workflow))
    resume.remember(workflow.home, partial(_todays_rules, workflow), report)
    return report


def audit_new(workflow: Workflow, wanted: Collection[str] = ()) -> AuditReport:
    """Audit from where the last audit under these rules ended. With none, or on any fault, audit it all."""
    todays = partial(_todays_rules, workflow)
    if report := resume.resume(workflow.ledger, todays, decision_checker(workflow), wanted):
        resume.remember(workflow.home, todays, report)
    return report or audit(workflow)


def _todays_rules(workflow: Workflow, names: Collection[str]) -> str:
    tools = {name: _rules_of(workflow.tools[name], "domain") for name in names if name in workflow.tools}
    return digest(json.dumps([VERSION, unicodedata.unidata_version, tools], sort_keys=True).encode())


def _rules_of(tool: RecordType, layer: str) -> dict[str, Rule]:
    added = added_checks.rules_for(tool.name) if layer == "domain" else {}
    return judge.rules_for(tool, layer) | added


def decision_checker(workflow: Workflow) -> Checker:
    def check(past: View, event: Event, report: AuditReport) -> None:
        try:
            if event.type == "commit":
                report.acknowledge(acknowledged_by(past, event))
            elif event.type in ("handoff", "validation"):
                _check(workflow, past, event, report)
        except (Erased, ProjectionFailed):
            report.not_recheckable += event.type == "validation"
        except _MALFORMED as error:
            report.fail(event.id, f"its task's records are malformed, so it cannot be made again ({error!r})")

    return check


def _check(workflow: Workflow, past: View, event: Event, report: AuditReport) -> None:
    data = event.data
    task = load_task(past, event.task_id or "")
    if task is None or task.tool != data.get("tool", task.tool):
        return report.fail(event.id, "its task has no input for this tool")
    tool = workflow.tools.named(task.tool)
    report.tools.add(task.tool)
    if untrue := tool.misstatement(past, event) or _misstated_policy(past, event):
        return report.fail(event.id, untrue)
    if event.type == "handoff":
        return None
    proposal = next((p for p in task.of_type("proposal") if p.id == data.get("proposal")), None)
    if proposal is None or OUTPUT_TEXT not in proposal.texts:
        if event.outcome != "rejected":
            return report.fail(event.id, "it accepts a proposal that was never recorded")
        raise Erased(event)
    # An edited capsule is a fact about a folder, which the ledger does not hold.
    rests_on_folder = event.outcome == "rejected" and any(
        v["check"] == "capsule" or v["code"] == "too_large" for v in data["violations"]
    )
    lacks_checks = data["layer"] != "core" and task.tool not in workflow.tools
    if lacks_checks and event.outcome != "rejected" and (fault := _schema_fault(past, task, proposal)):
        return report.fail(event.id, f"it says {event.outcome}, but the answer breaks its schema ({fault})")
    if rests_on_folder or lacks_checks or not tool.is_recheckable(past, event):
        raise Erased(event)
    return _decide_again(past, tool, task, proposal, event, report)


def _schema_fault(past: View, task: Task, proposal: Event) -> str | None:
    """Hold an answer against its recorded schema, for a tool whose own checks are not installed here."""
    if task.handoff is None:
        return None
    from t2a.capsule.protocol.bounded_schema import Budget, UnusableSchema, bounded

    schema = capsule_file(past, task.handoff, "output_schema")
    output = require_text(past, proposal, OUTPUT_TEXT)
    try:
        answer = parse_json(output)
        faults = bounded(json.dumps(parse_json(schema))).faults(answer, len(output), Budget(len(output)))
    except BadJson:
        return "json"
    except UnusableSchema:
        return None
    # Python's patterns made the decision. RE2's differ on other scripts, control characters and `{,n}`.
    if b'"pattern' in schema and (b"{," in schema or re.search(r'\\u|\\n"', json.dumps(answer))):
        faults = [fault for fault in faults if fault[0] in ("type", "required") and len(fault[1]) < 2]
    return faults[0][0] if faults else None


def _misstated_policy(past: View, event: Event) -> str | None:
    """Compare the policy that a decision records with its past's. It may lack newer keys, or have more."""
    if "policy" not in event.data:
        return None
    recorded, in_force = Policy().to_json() | event.data["policy"], policy_at(past).to_json()
    if any(recorded.get(key) != value for key, value in in_force.items()):
        return "the policy that it records is not the one that follows from its past"
    return None


def _decide_again(
    past: View, tool: RecordType, task: Task, proposal: Event, validation: Event, report: AuditReport
) -> None:
    layer: judge.Layer = "core" if validation.data["layer"] == "core" else "domain"
    today = _rules_of(tool, layer)
    versions = _recorded_versions(validation, today)
    if versions[CORE] == "1":  # Even a void denial or cancellation closed a task then.
        task = task._replace(withdrawn=frozenset())

    def difference_without(excused: Collection[str]) -> str | None:
        observed = observed_in(past, validation)
        again = judge.judge(past, tool, task, proposal, layer, observed, versions=versions, excused=excused)
        return _other_verdict(validation, again, excused) or _other_facts(validation, again, excused, today)

    unknown = {name for name in versions.keys() - today.keys() if name != UNICODE}
    newer = {name for name, rule in today.items() if _is_newer(versions[name], rule.version)}
    is_unreadable = bool(newer & {CORE, tool.name})
    try:
        difference = difference_without({name for name in unknown if name.startswith(added_checks.PREFIX)})
    except _MALFORMED:
        if not is_unreadable:
            raise
        difference = "today's rules cannot read it"
    if difference and not is_unreadable:
        heuristics = {name for name, rule in today.items() if rule.is_heuristic}
        if versions.get(UNICODE) == unicodedata.unidata_version or _is_settled(past, task, proposal):
            heuristics = {name for name in heuristics if versions[name] != today[name].version}
        if unexplained := difference_without(unknown | newer | heuristics):
            return report.fail(validation.id, unexplained)
    if difference:
        rules_then = "newer rules than these" if unknown or newer else "earlier rules"
        report.outdated.append(Problem(validation.id, f"under {rules_then}, {difference}"))
    if unknown or newer:
        report.not_recheckable += 1
    elif not difference:
        report.rechecked += 1
    return None


def _recorded_versions(validation: Event, today: Mapping[str, Rule]) -> dict[str, str]:
    """Read the version of each rule that a validation used. A built-in rule that it omits was at 1."""
    named = validation.data.get("rules")
    if named is None:  # The label of format 1 names other packages' checks.
        added = re.findall(r"\+([^+@]+)@([^+]*)", validation.data["ruleset"])
        named = {f"gate.{name}": version for name, version in added}
    unnamed = {name: "not installed" if rule.is_added else "1" for name, rule in today.items()}
    return unnamed | {name: str(version) for name, version in named.items()}


def _is_newer(version: str, ours: str) -> bool:
    return version.isdecimal() and ours.isdecimal() and int(version) > int(ours)


def _is_settled(past: View, task: Task, proposal: Event) -> bool:
    """Tell whether every version of Unicode reads a task's input and proposal alike."""
    text = (past.text(task.input, INPUT_TEXT) or b"").decode(errors="replace")
    with suppress(BadJson):
        text += json.dumps(parse_json(require_text(past, proposal, OUTPUT_TEXT)), ensure_ascii=False)
    return is_settled(text)


def _other_verdict(validation: Event, again: Judgement, excused: Collection[str]) -> str | None:
    """Say how the recorded verdict differs from the new one. An excused check keeps its recorded verdict."""
    fired = [violation["check"] for violation in validation.data.get("violations", ())]
    standing = set(fired) & set(map(check_of, excused))
    outcome, checks = again.outcome, dict.fromkeys(violation.check for violation in again.violations)
    if standing and validation.outcome == "rejected" and outcome != "rejected":
        outcome, checks = "rejected", {}
    elif standing and outcome == "accepted":
        outcome = "needs_approval"
    is_cut = judge.MOST_VIOLATIONS in (len(fired), len(again.violations))
    if outcome != validation.outcome:
        return f"it says {validation.outcome}, but the checks say {outcome}" + _listed(checks)
    if not is_cut and set(fired) - standing != checks.keys() - standing:
        return f"it gives other reasons{_listed(dict.fromkeys(fired))} than the checks do{_listed(checks)}"
    return None


def _other_facts(
    validation: Event, again: Judgement, excused: Collection[str], today: Mapping[str, Rule]
) -> str | None:
    recorded, data = validation.data, again.data
    if recorded.get("effect") != (None if validation.outcome == "rejected" else data.get("effect")):
        return "the change that it records is not the one that follows from its past"
    if ("policy" in recorded) != ("policy" in data):
        return "the policy that it records is not the one that follows from its past"
    read, read_again = recorded.get("read", {}), data.get("read", {})
    parts = (read.keys() | read_again.keys()) - {today[name].reads for name in excused if name in today}
    if any(read.get(part) != read_again.get(part) for part in parts):
        return "it misstates what the checks read from the ledger"
    return None


def _listed(checks: Collection[str]) -> str:
    return f" ({', '.join(checks)})" if checks else ""
