"""Rules as a record type: a built-in collection, whose every change waits for a person."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from t2a.agents.rules.language import FileEdit, ToolRule, command_line, compiled
from t2a.agents.rules.presenter import RulePresenter
from t2a.agents.rules.reading import in_force
from t2a.capsule.protocol.json_text import parse_json
from t2a.capsule.protocol.verdict import Verdict
from t2a.capsule.tools.case import Case, Review
from t2a.capsule.tools.rules import Rule
from t2a.capsule.tools.task import answer_behind
from t2a.capsule.workflow.workflow import Workflow
from t2a.constraints.model.violation import Violation
from t2a.records.model import FEATURE, RULE_TOOL, RULES
from t2a.records.tools import RecordsTool
from t2a.store.cache.view import View
from t2a.store.errors import InputError
from t2a.store.format.event import Event, Json

SCHEMA = Path(__file__).with_name("rule.schema.json")
_EXAMPLES = "rule.examples"
_HOLD = Violation(
    "rule", "changes_rule", "", "a rule stops every agent's tool calls, so a person decides on it."
)


class RuleTool(RecordsTool):
    """A direct proposal is one of the collections'. An answer to `suggest` changes nothing itself."""

    name = RULE_TOOL
    task_prefix = "rule"
    ruleset = "1"
    presenter = RulePresenter()
    proposal_indent = 2
    projections = ()

    def rules(self) -> Mapping[str, Rule]:
        return {_EXAMPLES: Rule("2", is_heuristic=True)}

    def review(self, case: Case) -> Review:
        from t2a.capsule.protocol.bounded_schema import bounded
        from t2a.records.review import review

        if case.task.handoff:
            placed = [(f"/rules/{index}", value) for index, value in enumerate(case.output["rules"])]
            found = Review(effect={"requires": [FEATURE], "changes": [], "suggested": len(placed)})
        else:
            found = review(case, {RULES: bounded(SCHEMA.read_text("utf-8"))})._replace(holds=[_HOLD])
            placed = [(place, change.new) for place, change in found.proposed if change.new is not None]
        if found.violations or _EXAMPLES in case.excused:
            return found
        violations = [
            Violation("examples", code, place + path, f"{value['name']}: {message}")
            for place, value in placed
            for code, path, message in _faults(ToolRule(**value))
        ]
        return found._replace(violations=violations)

    def may_write(self, collection: object) -> bool:
        return collection == RULES

    def needs_approval(self, view: View, commit: Event) -> bool:
        return bool(commit.data["effect"]["changes"])

    def outcome(self, effect: Mapping[str, Any]) -> str:
        return "suggested" if "suggested" in effect else super().outcome(effect)

    def after_commit(self, workflow: Workflow, commit: Event) -> None:
        """Hold each suggestion as a task of its own, so that a person can approve some and deny the rest."""
        if commit.data["effect"].get("suggested"):
            answer = workflow.read(lambda view: answer_behind(view, commit))
            for value in parse_json(answer)["rules"] if answer else ():
                propose(workflow, value, commit.actor)


def _faults(rule: ToolRule) -> Iterator[tuple[str, str, str]]:
    """Test a rule, and yield the code, place and message of each fault."""
    if not (rule.command or rule.paths or rule.added):
        yield "checks_nothing", "", "it checks nothing. Give it `command`, `paths` or `added`."
        return
    try:
        compiled(rule.added)
    except ValueError as error:
        yield "bad_pattern", "/added", f"`added` is no RE2 pattern ({error}). RE2 has no look-around."
        return
    for field, examples in (("breaks", rule.breaks), ("passes", rule.passes)):
        for index, example in enumerate(examples):
            if isinstance(example, str):
                is_broken = rule.is_broken_by(command_line(example, [rule]))
            else:
                lines = example["line"].split("\n") if "line" in example else []
                is_broken = rule.is_broken_by(FileEdit.adding(example["path"].removeprefix("./"), lines))
            if is_broken != (field == "breaks"):
                shown, verb = json.dumps(example, ensure_ascii=False), "stops" if is_broken else "allows"
                message = f"the rule {verb} {shown}, which is under `{field}`. Mend the rule or the example."
                yield "example_fails", f"/{field}/{index}", message


def propose(workflow: Workflow, value: Any, actor: str | None = None) -> Verdict | None:
    """Test a rule and hold it for a person. Return None if that very rule is in force already."""
    if not isinstance(value, dict) or not isinstance(value.get("name"), str):
        raise InputError("A rule is a JSON object with a `name`. `t2a rule add --help` shows one.")
    if any(each.rule.to_json() == value for each in workflow.read(in_force)):
        return None
    return _hold(workflow, "add a rule", {"key": value["name"], "value": value}, actor)


def propose_removal(workflow: Workflow, name: str) -> Verdict:
    return _hold(workflow, "remove a rule", {"key": name, "delete": True}, None)


def _hold(workflow: Workflow, request: str, change: Json, actor: str | None) -> Verdict:
    """Make the proposal, unless the same one waits already and could still be approved."""
    from t2a.capsule.reading.preview import preview_hold
    from t2a.capsule.workflow import approvals

    tool, proposal = workflow.tools[RULE_TOOL], {"changes": [{"collection": RULES, **change}]}

    def waiting(view: View) -> Verdict | None:
        for held in (each for each in approvals.queue(view) if each.task.tool == RULE_TOOL):
            if json.loads(held.output) == proposal and not preview_hold(workflow.tools, view, held).refusals:
                return Verdict("needs_approval", held.task.id, tuple(held.reasons))
        return None

    return workflow.read(waiting) or workflow.direct(tool, request, lambda *_: proposal, actor=actor)
