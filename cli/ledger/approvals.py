"""`t2a approvals`, `approve`, `deny` and `cancel`."""

import json
from collections.abc import Iterator
from functools import partial
from typing import NoReturn

import click

from t2a.agents.command.tools import LaunchTool
from t2a.capsule.protocol.screening import without_secrets
from t2a.capsule.protocol.verdict import Verdict
from t2a.capsule.reading import escaped
from t2a.capsule.reading.describe import summary
from t2a.capsule.reading.preview import preview_hold
from t2a.capsule.tools.credit import named
from t2a.capsule.tools.task import find_task
from t2a.capsule.workflow.approvals import Held
from t2a.capsule.workflow.steps import CannotCheckHere
from t2a.capsule.workflow.workflow import Workflow
from t2a.cli import output
from t2a.cli.ledger.trust import key_option, signing_person
from t2a.cli.options import TEXT, Call, command
from t2a.cli.output import finish, plural, say, warn
from t2a.records.model import RULE_TOOL
from t2a.store.cache.view import View
from t2a.store.errors import InputError
from t2a.store.format.admission import TRUST_TOOL, passes_on_a_purge
from t2a.store.format.event import Json
from t2a.store.format.roster import ACCEPT

_LONGEST_PROPOSAL = 20_000


@command("t2a approvals")
def approvals(call: Call) -> None:
    """List the proposals that wait for a person, and the changes that escaped review."""
    workflow = call.workflow()

    def described(view: View) -> Iterator[tuple[Held, str, str, list[str]]]:
        for held in escaped.waiting(view):
            changes = [] if call.as_json else preview_hold(workflow.tools, view, held).lines()
            yield held, _origin(held, view), summary(workflow, view, held.task.input), changes

    entries = []
    for home, waiting, *_ in call.homes().read(lambda view: list(described(view))):
        for held, origin, line, changes in waiting:
            entries.append({**held.to_json(), "summary": line, **({"home": home} if home else {})})
            origin += f", in the {home}'s home" if home else ""
            output.say_styled(output.styled(held.task.id, fg="yellow"), output.styled(f"{origin}: {line}"))
            say(*map(output.violation_line, held.reasons))
            say(*(f"  {output.indented(each, '      ')}" for each in changes))
    task = f"TASK_ID{output.home_flag()}"
    say(f"Decide with `t2a approve {task}` or `t2a deny {task}`." if entries else "Nothing is waiting.")
    finish({"approvals": without_secrets(entries)})


@command("t2a approve policy-3f9a1c07b2d4", "t2a approve --key ~/.ssh/id_ed25519", writes=True)
@click.argument("task_id", required=False)
@key_option
def approve(call: Call, task_id: str | None, key: str | None) -> None:
    """Show a waiting proposal and ask you to confirm. It is then checked again and committed.

    Without TASK_ID it walks through the queue, oldest first, and exits 3 if any proposal is left waiting.
    It needs a terminal, and has no --yes. That stops mistakes, not a hostile program under your login.
    In a signed ledger your SSH key signs the approval, and TASK_ID with --key needs no terminal.
    """
    if task_id is None:
        _walk(call, key)
    workflow = call.homes().holding(find_task, task_id)
    held = workflow.read(lambda view: escaped.require_waiting(view, task_id))
    # Before there is a roster a key proves nothing, since anyone can make one.
    if key and not output.has_terminal() and workflow.read(lambda view: view.roster):
        _show(workflow, held)
    else:
        output.require_terminal("Approving", f"t2a approve {held.task.id}")
        _show(workflow, held)
        deny = f"t2a deny {held.task.id}{output.home_flag()}"
        output.confirm("Approve?", f"Not approved; it still waits. `{deny}` puts a refusal on record.")
    output.finish_with(_approve(workflow, held, key))


def _approve(workflow: Workflow, held: Held, key: str | None) -> Verdict:
    held, person = escaped.proposal_to_approve(workflow, held), None
    if held.task.tool == LaunchTool.name:
        from t2a.agents.command.grants import launch_obstacle

        if obstacle := workflow.read(lambda view: launch_obstacle(workflow, view, json.loads(held.output))):
            raise InputError(f"Nothing was approved, since {held.task.id} would run nothing: {obstacle}")
    if workflow.read(partial(_takes_key, held)) and (key or not _only_passes_on_a_purge(held)):
        person = signing_person(key)
    elif key:
        warn("This ledger has no roster, so the approval is not signed. `t2a trust init` starts one.")
    return workflow.approve(held.task.id, held.proposal.id, key=person)


def _takes_key(held: Held, view: View) -> bool:
    return bool(view.roster) or (held.task.tool == TRUST_TOOL and json.loads(held.output)["op"] != ACCEPT)


def _only_passes_on_a_purge(held: Held) -> bool:
    return held.task.tool == "t2a-purge" and passes_on_a_purge("purge", json.loads(held.output))


def _walk(call: Call, key: str | None) -> NoReturn:
    output.require_terminal("Approving", "t2a approve")
    homes = call.homes()
    workflows = [homes.own, *([homes.user] if homes.user and homes.user.home.has_ledger else [])]
    waiting = [(workflow, held.task.id) for workflow in workflows for held in workflow.read(escaped.waiting)]
    decided: list[Json] = []
    for number, (workflow, task_id) in enumerate(waiting, 1):
        # An earlier decision, or another person, may have closed it.
        if not (held := workflow.read(partial(escaped.waiting_in, task_id=task_id))):
            continue
        _show(workflow, held)
        answer = output.answer_to(f"({number} of {len(waiting)}) Approve? [y]es, [d]eny, [N]ext, [q]uit ")
        if answer in ("q", "quit"):
            break
        try:
            if answer in ("y", "yes"):
                output.say_verdict(verdict := _approve(workflow, held, key))
                decided.append(verdict.to_json())
            elif answer in ("d", "deny"):
                decided.append(_deny(workflow, held)[0])
        except CannotCheckHere as error:
            warn(str(error))
    left = sum(len(workflow.read(escaped.waiting)) for workflow in workflows)
    say(f"Still waiting: {plural(left, 'proposal')}." if left else "Nothing is waiting.")
    finish({"decided": decided, "waiting": left}, 3 if left else 0)


def _show(workflow: Workflow, held: Held) -> None:
    tool = workflow.tools.named(held.task.tool)
    proposal = held.output.strip()
    if len(proposal) > _LONGEST_PROPOSAL:
        proposal = f"{proposal[:_LONGEST_PROPOSAL]}\n... `t2a show {held.proposal.id[:12]}` prints all of it"
    origin = workflow.read(partial(_origin, held))
    if held.task.tool == RULE_TOOL:  # Its card gives every field.
        warn(f"{held.task.id}, {origin}, waits for approval:")
    else:
        warn(f"{held.task.id}, {origin}, proposes:\n  {output.indented(proposal)}\nIt waits because:")
    for reason in held.reasons:
        warn(output.violation_line(reason))
    changes = workflow.read(lambda view: preview_hold(workflow.tools, view, held).lines())
    for line in [*changes, *workflow.read(lambda view: tool.presenter.explain_hold(view, held.validation))]:
        warn(line)


@command('t2a deny policy-3f9a1c07b2d4 --reason "We keep the test check."', writes=True)
@click.argument("task_id")
@click.option("--reason", default="", type=TEXT, help="Recorded with the denial.")
def deny(call: Call, task_id: str, reason: str) -> None:
    """Refuse a waiting proposal. For a change that escaped review, propose to undo it."""
    workflow = call.homes().holding(find_task, task_id)
    held = workflow.read(lambda view: escaped.require_waiting(view, task_id))
    finish(*_deny(workflow, held, reason))


@command('t2a cancel memory-3f9a1c07b2d4 --reason "Nobody will answer it."', writes=True)
@click.argument("task_id")
@click.option("--reason", default="", type=TEXT, help="Recorded with the cancellation.")
def cancel(call: Call, task_id: str, reason: str) -> None:
    """Close an abandoned task. It can no longer be answered or approved."""
    from t2a.agents.ask.notes import cancel_task

    workflow = call.homes().holding(find_task, task_id)
    task = workflow.read(lambda view: find_task(view, task_id))
    if not workflow.write(lambda transaction: cancel_task(transaction, task.id, reason)):
        raise InputError(
            f"Task {task.id} has committed, so it cannot be cancelled. `t2a diff` shows how to undo it."
        )
    say(f"cancelled: {task.id}")
    finish({"task_id": task.id, "status": "cancelled"})


def _deny(workflow: Workflow, held: Held, reason: str = "") -> tuple[Json, int]:
    """Deny a proposal, or propose to undo a change that applies already. Return the result and exit code."""
    if held.is_applied:
        output.say_verdict(verdict := workflow.undo(held.task.id, reason=reason))
        return verdict.to_json(), verdict.exit_code
    denial = workflow.deny(held.task.id, held.proposal.id, reason)
    say(f"denied: {denial.task_id}")
    return {"task_id": denial.task_id, "approval": "denied", "event_id": denial.id}, 0


def _origin(held: Held, view: View) -> str:
    signed = ""
    if signer := view.signer_of(held.proposal):
        signed = f" (signed by {signer}{', revoked' * (held.proposal.id in view.withdrawn)})"
    proposer = named(held.proposal.actor, None, view.person_of(held.proposal))
    return f"by {proposer}{signed} on {held.validation.at[:10]}"
