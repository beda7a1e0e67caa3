"""Set the agent command, find the one in force, and get permission to launch it."""

import os
from collections.abc import Sequence

from t2a.agents.command import config
from t2a.agents.command.config import ENVIRONMENT_VARIABLE, AgentCommand
from t2a.agents.command.tools import AgentTool, LaunchTool
from t2a.capsule.protocol.json_text import dump_json
from t2a.capsule.protocol.verdict import Verdict
from t2a.capsule.tools.task import INPUT_TEXT, Task, load_task
from t2a.capsule.workflow import steps
from t2a.capsule.workflow.approvals import held_in
from t2a.capsule.workflow.workflow import Workflow
from t2a.store import disk
from t2a.store.cache.view import View
from t2a.store.errors import InputError
from t2a.store.format.event import Json
from t2a.store.ledger.transaction import Transaction

_REQUESTED = "launch requested"
_SPENT = "launch used"


def set_command(workflow: Workflow, argv: Sequence[str], *, timeout: float, unattended: bool) -> Verdict:
    """Propose a command. The one in force stays so until a person approves."""
    command = config.new_command(argv, timeout, unattended)
    config.save(workflow.home, command)
    fields = {"action": "set", "command": command.fingerprint, "unattended": unattended}
    return workflow.direct(
        workflow.tools[AgentTool.name],
        "Set the agent command" + (", with a standing grant." if unattended else "."),
        lambda view, task: {**fields, "replaces": _set_here(workflow, view)},
    )


def unset_command(workflow: Workflow, *, everywhere: bool = False) -> Verdict:
    """Withdraw this machine's command, or every machine's. Taking a right away needs no approval."""
    withdrawn = workflow.read(lambda view: _approved(view) if everywhere else _set_here(workflow, view))
    if not withdrawn:
        raise InputError("No agent command is set, so there is none to withdraw.")
    proposal = {"action": "unset", "replaces": withdrawn}
    verdict = workflow.direct(workflow.tools[AgentTool.name], "Unset the agent command.", lambda *_: proposal)
    for fingerprint in withdrawn:
        disk.remove(config.path_of(workflow.home, fingerprint))
    return verdict


def current_command(workflow: Workflow) -> AgentCommand | None:
    """Find this machine's approved command. Raises InputError if it differs from what was approved."""
    return workflow.read(lambda view: _command_in(workflow, view))


def _command_in(workflow: Workflow, view: View) -> AgentCommand | None:
    if exported := config.from_environment():
        if exported.fingerprint not in _approved(view):
            raise InputError(
                f"The ledger in {workflow.home.path} has no approval in force for the command in "
                f"{ENVIRONMENT_VARIABLE}. Bring that ledger here with `t2a sync`, or export it again."
            )
        return exported
    here = _set_here(workflow, view)
    return config.load(workflow.home, here[0]) if here else None


def require_command(workflow: Workflow) -> AgentCommand:
    if command := current_command(workflow):
        return command
    raise InputError(
        "No agent command is approved on this machine. Set one, as in `t2a agent set -- claude -p`, and "
        "have a person approve it; `t2a approvals` lists what waits."
    )


def permit_launch(
    workflow: Workflow, command: AgentCommand, task_id: str, purpose: str, *, once: bool, commits: bool = True
) -> Verdict | None:
    """Return None if the command may run for this task or graph, and else the request that must be approved.

    With `once` the approval is used up by this call.
    """
    tool, wanted = workflow.tools[LaunchTool.name], {"command": command.fingerprint, "task_id": task_id}

    def decide(transaction: Transaction) -> Verdict | None:
        notes = transaction.events(types=["note"], task_id=task_id, outcome=_REQUESTED)
        asked = [note.data["request"] for note in notes if note.data["command"] == command.fingerprint]
        last = load_task(transaction, asked[0]) if asked else None
        if last and (held := held_in(transaction, last)):
            return Verdict("needs_approval", last.id, tuple(held.reasons))
        if last and _unused_grant(transaction, last.id) == wanted:
            if once:
                transaction.append("note", last.id, _SPENT)
            return None
        request = steps.open_task(transaction, tool, {INPUT_TEXT: purpose.encode(errors="backslashreplace")})
        if isinstance(request, Verdict):
            return request
        data = {"request": request.id, "command": command.fingerprint, "commits": commits}
        transaction.append("note", task_id, _REQUESTED, data=data)
        return steps.submit(transaction, tool, request, dump_json(wanted), "commit")

    return None if command.unattended else workflow.write(decide)


def granted_launch(view: View, request_id: str, command: AgentCommand) -> tuple[Task, bool] | None:
    """Find the task that an approved, unused request lets this command answer, and whether to commit."""
    grant = _unused_grant(view, request_id)
    task = load_task(view, grant["task_id"]) if grant.get("command") == command.fingerprint else None
    if task is None or task.handoff is None or task.is_cancelled:
        return None
    asked = (note for note in task.of_type("note") if note.data.get("request") == request_id)
    return next(((task, note.data.get("commits", True)) for note in asked), None)


def _unused_grant(view: View, request_id: str) -> Json:
    """Return the command and task that a launch request was approved for. Return {} if not, or once used."""
    commit, is_used = view.commit_of(request_id), any(view.events(task_id=request_id, outcome=_SPENT))
    return commit.data["effect"] if commit and commit.data["tool"] == LaunchTool.name and not is_used else {}


def launch_obstacle(workflow: Workflow, view: View, request: Json) -> str | None:
    """Say why a held launch would run nothing if it were approved now. `request` is its proposal."""
    try:
        command = _command_in(workflow, view)
    except InputError as error:
        return str(error)
    if command is None or command.fingerprint != request["command"]:
        return "the agent command has been changed or withdrawn since. Deny this, and start the run again."
    task = load_task(view, request["task_id"])
    if task is None or task.is_cancelled or view.commit_of(task.id):
        return "its task has been answered or cancelled since."
    return None


def _approved(view: View) -> list[str]:
    """List the fingerprints of the commands in force on any machine, newest first."""
    effects = [commit.data["effect"] for commit in view.commits(AgentTool.name, oldest_first=False)]
    withdrawn = {fingerprint for effect in effects for fingerprint in effect["replaces"]}
    return [e["command"] for e in effects if e["action"] == "set" and e["command"] not in withdrawn]


def _set_here(workflow: Workflow, view: View) -> list[str]:
    return [name for name in _approved(view) if os.path.isfile(config.path_of(workflow.home, name))]
