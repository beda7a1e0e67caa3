"""Decide on a proposal. The workflow records the result, and `verify` makes it again."""

import hmac
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from t2a.capsule.protocol.core_check import check_core
from t2a.capsule.protocol.screening import secret_in
from t2a.capsule.tools import added_checks
from t2a.capsule.tools.case import Case, Review
from t2a.capsule.tools.rules import CORE, UNICODE, Rule
from t2a.capsule.tools.task import OUTPUT_TEXT, Task, capsule_file, require_text
from t2a.capsule.tools.tool import RecordType
from t2a.capsule.workflow.policy import policy_at
from t2a.constraints.model.violation import MOST_SCHEMA_FAULTS, Violation
from t2a.store.cache.view import View
from t2a.store.format.admission import effect_digest
from t2a.store.format.event import Event, Json, digest, salt_of, salted

CORE_RULESET = "2"
LOOK = object()
"""In place of recorded observations: let the tool look at the world."""
MOST_VIOLATIONS = 100
CANCELLED = Violation("task", "cancelled", "", "this task was cancelled. Start a new one.")

Layer = Literal["core", "domain"]


class Judgement(NamedTuple):
    outcome: Literal["accepted", "rejected", "needs_approval"]
    violations: tuple[Violation, ...]
    data: Json
    """The data of the validation event."""
    review: Review = Review()
    observed: Any = None
    salts: Mapping[str, str] | None = None
    """Those of the commit's texts."""


def rules_for(tool: RecordType, layer: str) -> dict[str, Rule]:
    """List t2a's own rules for a layer of validation, by name."""
    own = {tool.name: Rule(tool.ruleset), **tool.rules()} if layer == "domain" else {}
    return {CORE: Rule(CORE_RULESET), **own}


def _basis(tool: RecordType, proposal: Event | None, layer: str) -> Json:
    versions = {name: rule.version for name, rule in rules_for(tool, layer).items()}
    return {
        "tool": tool.name,
        "layer": layer,
        "ruleset": f"core-{CORE_RULESET}" + (f" {tool.name}-{tool.ruleset}" if layer == "domain" else ""),
        "rules": {**versions, UNICODE: unicodedata.unidata_version},
        **({"proposal": proposal.id} if proposal else {}),
    }


def rejection(
    tool: RecordType, proposal: Event | None, layer: str, violations: Sequence[Violation]
) -> Judgement:
    return _judgement(_basis(tool, proposal, layer), Review(violations))


def judge(
    view: View,
    tool: RecordType,
    task: Task,
    proposal: Event,
    layer: Layer,
    observed: Any = LOOK,
    **again: Any,
) -> Judgement:
    """Decide on a proposal. `again` holds an old decision's `versions` and `excused`. Raises Erased."""
    output = require_text(view, proposal, OUTPUT_TEXT)
    if violation := _closed(view, task, proposal):
        return rejection(tool, proposal, layer, [violation])
    schema = capsule_file(view, task.handoff, "output_schema") if task.handoff else None
    is_ours = bool(task.handoff and "output.schema.json" in task.handoff.assets)
    answer, violations = check_core(output, schema, is_trusted=is_ours)
    data = _basis(tool, proposal, layer)
    is_all_checked = len(violations) < MOST_SCHEMA_FAULTS
    if layer == "core" or not (is_all_checked and all(tool.can_leave_out(task, each) for each in violations)):
        return _judgement(data, Review(violations))

    case = Case(view, task, proposal, answer, policy_at(view), faults=violations, **again)
    case = case._replace(observed=tool.observe(case) if observed is LOOK else observed)
    review = added_checks.run(tool.name, case, tool.review(case), data["rules"])
    data["policy"] = case.policy.to_json()
    if review.read:
        data["read"] = dict(review.read)
    salts = None
    if not review.violations:
        salts = _commit_salts(view, proposal, review)
        texts = {name: digest(salted(text, salts[name])) for name, text in review.texts.items()}
        data["effect"] = effect_digest(tool.event_type, tool.name, dict(review.effect), texts)
    return _judgement(data, review)._replace(observed=case.observed, salts=salts)


def _commit_salts(view: View, proposal: Event, review: Review) -> dict[str, str]:
    """Derive the commit's salts from the proposal's, so that the validation can hold its digests."""
    key = salt_of(view.stored_text(proposal.id, OUTPUT_TEXT) or b"").encode()
    return {name: hmac.digest(key, name.encode(), "sha256").hex()[:32] for name in review.texts}


def _closed(view: View, task: Task, proposal: Event) -> Violation | None:
    if view.commit_of(task.id):
        message = "this task is already committed with another answer. Start a new task to change the result."
        return Violation("already_committed", "already_committed", "", message)
    if any(approval.outcome == "denied" for approval in task.decisions_on(proposal)):
        return Violation("approval", "denied", "", "a person denied this proposal. Propose something else.")
    if task.is_cancelled:
        return CANCELLED
    return None


def _judgement(data: Json, review: Review) -> Judgement:
    reasons = tuple(map(_recordable, (review.violations or review.holds)[:MOST_VIOLATIONS]))
    if reasons:
        data["violations"] = [{"check": reason.check, "code": reason.code} for reason in reasons]
    if review.violations:
        return Judgement("rejected", reasons, data, review)
    return Judgement("needs_approval" if reasons else "accepted", reasons, data, review)


def _recordable(violation: Violation) -> Violation:
    """Make a violation safe to store: its check and code stay for ever, and its message may hold a secret."""
    check, code = (re.sub(r"[^\w.-]+", "_", word, flags=re.ASCII)[:64] for word in violation[:2])
    if secret_in(f"{violation.path}\n{violation.message}"):
        return Violation(check, code, "", "the message would quote a secret, so it was withheld.")
    return violation._replace(check=check, code=code)
