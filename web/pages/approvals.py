"""What is held and why, and a person's decision on it."""

from typing import Any

from starlette.responses import Response

from t2a.agents.command.grants import launch_obstacle
from t2a.agents.command.tools import LaunchTool
from t2a.capsule.protocol.json_text import parse_json
from t2a.capsule.reading import escaped
from t2a.capsule.reading.preview import SHOWN, Preview, preview_hold
from t2a.capsule.tools.task import find_task
from t2a.capsule.workflow import judge
from t2a.capsule.workflow.approvals import Held, require_held
from t2a.capsule.workflow.policy import PolicyChange, PolicyTool, format_setting, policy_at
from t2a.capsule.workflow.workflow import Workflow
from t2a.constraints.model.violation import Violation
from t2a.store.cache.view import View
from t2a.store.errors import InputError, shell_words
from t2a.store.format.admission import TRUST_TOOL
from t2a.web import listing
from t2a.web.annotating import Annotated
from t2a.web.pages.agent import launch_granted
from t2a.web.tasks import Summary
from t2a.web.visit import Values, Visit, shows


class Card:
    """A held proposal, with all that a person needs to decide on it."""

    def __init__(self, workflow: Workflow, view: View, held: Held) -> None:
        tool = workflow.tools.named(held.task.tool)
        self.held, self.summary = held, Summary(workflow.tools, view, held.task)
        self.proposal = Annotated(held.output.encode(), held.reasons)
        self.explanation = tool.presenter.explain_hold(view, held.validation)
        self.erases = tool.event_type == "purge"
        self.preview = _preview(workflow, view, held)
        self.reasons = list({reason.message: reason for reason in held.reasons}.values())[:SHOWN]
        """Each message once, though an import may be held for many entries."""
        command = shell_words("t2a", "approve", held.task.id, "--home", workflow.home.path, "--key", "FILE")
        self.command = command if view.roster or tool.name == TRUST_TOOL else None
        """In place of the button, where an approval takes a person's key."""


def _preview(workflow: Workflow, view: View, held: Held) -> Preview:
    if held.task.tool == LaunchTool.name:
        obstacle = launch_obstacle(workflow, view, parse_json(held.output))
        return Preview([Violation("stale", "outdated_launch", "", obstacle)] if obstacle else [])
    tool = workflow.tools.named(held.task.tool)
    # A purge or a roster is too costly to check for every drawing of its card.
    is_costly = tool.event_type == "purge" or tool.name == TRUST_TOOL
    if tool.presenter.foresees or is_costly or tool.name not in workflow.tools:
        return preview_hold(workflow.tools, view, held)
    try:
        review = judge.judge(view, tool, held.task, held.proposal, "domain").review
    except InputError as error:
        return Preview([Violation("approval", "unavailable", "", str(error))])
    if review.violations or tool.name != PolicyTool.name:
        return Preview(review.violations)
    key, new = review.effect["key"], review.effect["value"]
    change: Any = PolicyChange(key, format_setting(policy_at(view).to_json()[key]), format_setting(new), [])
    return Preview(changes=[change], total=1)


@shows("approvals.html")
def approvals(visit: Visit, view: View) -> Values:
    page = visit.paged(listing.held(view, visit.query("before")))
    return {"cards": [Card(visit.workflow, view, held) for held in page.items], "next": page.next}


def decide(visit: Visit) -> Response:
    """Approve or deny the proposal that the form showed, and never a later one."""
    task_id, proposal_id = visit.name, visit.field("proposal")
    decisions = visit.workflow.read(lambda view: list(view.events(task_id=task_id, types=["approval"])))
    made = {event.outcome for event in decisions if event.data.get("proposal") == proposal_id}
    held = visit.workflow.read(lambda view: escaped.waiting_in(view, task_id))
    match visit.field("decision"):
        case "approve" if held and held.is_applied:
            keeping = escaped.proposal_to_approve(visit.workflow, held)
            return _approve(visit, keeping.task.id, keeping.proposal.id)
        case "deny" if held and held.is_applied:
            return visit.back(visit.workflow.undo(held.task.id, reason=visit.field("reason")).task_id)
        case "approve" if proposal_id and "granted" not in made:
            return _approve(visit, task_id, proposal_id)
        case "deny" if proposal_id and "denied" not in made:
            visit.workflow.deny(task_id, proposal_id, visit.field("reason"))
        case "approve" | "deny" if proposal_id:  # That was decided already, in another tab.
            pass
        case _:
            raise InputError(visit.t("error.form"))
    return visit.back(task_id)


def _approve(visit: Visit, task_id: str, proposal_id: str) -> Response:
    workflow = visit.workflow
    held = workflow.read(lambda view: require_held(view, find_task(view, task_id), proposal_id))
    is_launch = held.task.tool == LaunchTool.name
    if is_launch and (refusals := workflow.read(lambda view: _preview(workflow, view, held).refusals)):
        raise InputError(visit.t("approvals.outdated_launch", cause=refusals[0].message))
    verdict = workflow.approve(task_id, proposal_id)
    is_granted = is_launch and verdict.status == "committed"
    return launch_granted(visit, task_id) if is_granted else visit.back(task_id)
