"""Review a memory proposal: run the checks, and say what its commit would store."""

from collections.abc import Iterator

from t2a.capsule.tools.case import Case, Review
from t2a.capsule.tools.rules import Rule, rules_of
from t2a.constraints.model.check import violations_in
from t2a.constraints.model.violation import Violation
from t2a.memory.model.fields import DECISION, LESSON
from t2a.memory.model.state import RENEW, State
from t2a.memory.model.versions import TOOL_NAME, encode_text, text_name
from t2a.memory.review import branching, checks, direct, holding, revert, withdrawal
from t2a.memory.review.checks import FAMILY, LEFT_OUT, Context, Operation
from t2a.memory.review.operations import REVERT, PlannedChange, changes_of
from t2a.store.format.event import Json
from t2a.store.progress import counted


def rules() -> dict[str, Rule]:
    return rules_of(FAMILY, (*checks.REQUIRED, *checks.OPTIONAL, *checks.HOLDING, *holding.CHECKS))


def review(case: Case) -> Review:
    if case.task.handoff is None:
        if faults := direct.check_shape(case.output):
            return Review(faults)
        if [fields["op"] for fields in case.output["operations"][:1]] == [REVERT]:
            return _review_revert(case)
    if any(LEFT_OUT not in (case.observed or {}).get(fault.path.split("/")[2], ()) for fault in case.faults):
        return Review(case.faults)
    context = Context(case)
    operations = [Operation(index, fields, context) for index, fields in context.operations.items()]
    enabled = case.chosen(FAMILY, checks.REQUIRED, required=True) + case.chosen(FAMILY, checks.OPTIONAL)
    flagging = case.chosen(FAMILY, checks.HOLDING)
    violations = _whole(case)
    for op in counted("Checking", operations, len(operations)):
        violations += violations_in(op, enabled)
    read = checks.read_of("versions", context.touched.values(), context.duplicates)
    if violations:
        return Review(violations, read=read)
    changes = [(op.position, change) for op in operations for change in _changes(op)]
    holds = [hold for op in operations for hold in violations_in(op, flagging)]
    return _accepted(holding.Effect(case, changes, context.touched, read), holds)


def _changes(op: Operation) -> Iterator[PlannedChange]:
    fields, states = op.fields | _implied(op), _as_kept(op)
    for change, text in changes_of(fields, states, op.context.case.proposal.id, op.position, op.seen):
        if "told" in op.standing:
            change = branching.in_checkout(change, text, states[0], op.standing, is_local=op.is_local)
        yield change, text


def _implied(op: Operation) -> Json:
    """Give the fields that an agent's answer means without saying."""
    case, name = op.context.case, op.fields["op"]
    if case.task.handoff is None or case.versions.get(TOOL_NAME) == "1":
        return {}
    if name == "merge" and not op.fields.get("kind") and not revert.is_before_rule_3(case):
        kinds = {state.kind for state in op.states()}  # A decision or a lesson must not become a fact.
        return next(({"kind": kind} for kind in (DECISION, LESSON) if kind in kinds), {})
    # What the user states again has full confidence. A consolidation states nothing again.
    is_stated_again = name in ("reinforce", "update") and not case.task.handoff.data.get("consolidates")
    return {"confidence": 1} if is_stated_again and op.fields.get("confidence") is None else {}


def _as_kept(op: Operation) -> list[State]:
    """Choose the state that an update starts from. In a conflict, that is the side whose words it keeps."""
    states = op.states()
    if op.fields["op"] != "update" or op.context.case.versions.get(TOOL_NAME) == "1":
        return states
    kept = [side for side in states[0].rivals if side.statement == op.fields["statement"].strip()]
    return [states[0]._replace(text=kept[0])] if kept else states


def _review_revert(case: Case) -> Review:
    fields = case.output["operations"][0]
    task_ids, is_withdrawal = [fields["task_id"], *fields.get("with_tasks", ())], "by" in fields
    plan = (withdrawal.plan if is_withdrawal else revert.plan)(case, task_ids)
    read = checks.read_of("reverted", plan.states.values(), plan.twins.values())
    if violations := _changed_since_held(case, plan) or plan.violations:
        return Review(violations, read=read)
    effect = holding.Effect(case, [(0, change) for change in plan.changes], plan.states, read)
    facts: Json = {"reverts": plan.commit_ids if plan.commit_ids[1:] else plan.commit_ids[0]}
    return _accepted(effect, [], **facts, **({"withdraws": True} if is_withdrawal else {}))


def _changed_since_held(case: Case, plan: revert.RevertPlan) -> list[Violation]:
    held = (case.read_when_held() or {}).get("reverted", {})
    return [
        Violation("stale", "changed_since_held", "/operations/0", checks.changed_since_held(name))
        for name, state in plan.states.items()
        if held.get(name, state.version) != state.version
    ]


def _accepted(planned: holding.Effect, holds: list[Violation], **facts: object) -> Review:
    case, changes = planned.case, [change for _, change in planned.changes]
    if not revert.is_before_rule_3(case):
        changes = [holding.with_pinned_words(planned, change) for change in changes]
    holds += violations_in(planned, case.chosen(FAMILY, holding.CHECKS, required=True))
    features = {
        "citations": any(text and (text.is_watched or text.about) for _, text in changes),
        "renew": any(change["op"] == RENEW for change, _ in changes),
    }
    if required := [name for name, is_used in features.items() if is_used]:
        facts["requires"] = required
    effect = {
        "source": case.task.input.id,
        "decay_rate": case.policy.decay_rate,
        "prune_threshold": case.policy.prune_threshold,
        **facts,
        "changes": [change for change, _ in changes],
    }
    texts = {text_name(change["memory"]): encode_text(text) for change, text in changes if text}
    return Review((), holds, effect, texts, planned.read)


def _whole(case: Case) -> list[Violation]:
    if case.task.handoff is None:
        return []
    answer, violations = case.output, []
    if answer["event_id"] != case.task.input.id and not case.skips(FAMILY, "task_mismatch"):
        message = f'it is not this capsule\'s. Use "{case.task.input.id}", from input.json.'
        violations.append(Violation("task_mismatch", "wrong_event_id", "/event_id", message))
    if (answer["decision"] == "skip") == bool(answer.get("operations")):
        message = 'use "commit" with at least one operation, or "skip" with none.'
        violations.append(Violation("decision", "decision_mismatch", "/decision", message))
    return violations
