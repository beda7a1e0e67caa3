"""Let a person decide on a change that escaped review, as on one that was held."""

import json

from t2a.capsule.protocol.decoding import decode_text
from t2a.capsule.reading.preview import preview_hold
from t2a.capsule.tools.registry import escaped_review
from t2a.capsule.tools.task import OUTPUT_TEXT, find_task
from t2a.capsule.workflow import approvals
from t2a.capsule.workflow.acknowledge import AcknowledgeTool
from t2a.capsule.workflow.approvals import ESCAPED, Held
from t2a.capsule.workflow.workflow import Workflow
from t2a.constraints.model.violation import Violation
from t2a.store.cache.view import View
from t2a.store.format.event import Event

_REASON = Violation(
    "review",
    ESCAPED,
    "",
    "Not reviewed, and in force: it was made where a stricter review or a pin had not yet arrived. Approving "
    "keeps it, and denying proposes to undo it. A pin that was approved for other words does not hold.",
)


def escaped(view: View) -> list[Held]:
    """List the changes that wait for a decision although they apply, oldest first."""
    return [_as_held(view, commit) for commit in view.admitted(escaped_review(view))]


def waiting(view: View) -> list[Held]:
    """List all that waits for a person."""
    return [*escaped(view), *approvals.queue(view)]


def _as_held(view: View, commit: Event) -> Held:
    proposal, validation = (view.event(commit.data[role]) for role in ("proposal", "validation"))
    assert proposal and validation  # No commit is admitted without them.
    output = decode_text(view.text(proposal, OUTPUT_TEXT) or b"(purged)")
    return Held(find_task(view, commit.task_id or ""), proposal, validation, output, [_REASON])


def waiting_in(view: View, task_id: str) -> Held | None:
    """Return a task's held proposal, or its change that escaped review."""
    task = find_task(view, task_id)
    if commit := view.commit_of(task.id):
        return _as_held(view, commit) if commit.id in escaped_review(view) else None
    return approvals.held_in(view, task)


def require_waiting(view: View, task_id: str) -> Held:
    return waiting_in(view, task_id) or approvals.require_held(view, find_task(view, task_id))


def proposal_to_approve(workflow: Workflow, held: Held) -> Held:
    """Return `held`, or if it applies already, a proposal to keep it. One that still waits is used again."""
    if not held.is_applied:
        return held
    commit = workflow.read(lambda view: view.commit_of(held.task.id))
    assert commit
    tool, proposal = workflow.tools[AcknowledgeTool.name], {"head": commit.id, "events": [commit.id]}
    for other in workflow.read(approvals.queue):
        if other.task.tool == tool.name and json.loads(other.output) == proposal:
            return other
    lines = workflow.read(lambda view: preview_hold(workflow.tools, view, held).lines())
    verdict = workflow.direct(tool, "\n".join([f"keep {held.task.id}", *lines]), lambda *_: proposal)
    return workflow.read(lambda view: approvals.require_held(view, find_task(view, verdict.task_id)))
