"""Ask for a purge, or reuse one that waits."""

import json
from collections.abc import Collection, Sequence

from t2a.capsule.protocol.json_text import dump_json
from t2a.capsule.protocol.verdict import Verdict
from t2a.capsule.tools.task import INPUT_TEXT, Task, find_task, load_task
from t2a.capsule.workflow import approvals, steps
from t2a.capsule.workflow.workflow import Workflow
from t2a.purge.listing import listing
from t2a.purge.request import TASK_PREFIX, Request, request_in
from t2a.purge.tool import PurgeTool
from t2a.store.cache.view import View
from t2a.store.errors import InputError, UnknownId
from t2a.store.format.event import PERSON_TEXT, Event, Json
from t2a.store.ledger.transaction import Transaction


class Overtaken(InputError):
    """Another command got to the texts first."""


def purge_tool(workflow: Workflow) -> PurgeTool:
    tool = workflow.tools[PurgeTool.name]
    assert isinstance(tool, PurgeTool)
    return tool


def events_named(view: View, names: Sequence[str]) -> list[str]:
    """Return the ids of events; a task's id stands for all of its events."""
    events: list[Event] = []
    for name in names:
        if event := view.find(name):
            events.append(event)
        elif "-" in name:
            events += find_task(view, name).events
        else:
            raise UnknownId("event", name)
    if not any(event.texts for event in events):
        raise InputError(
            f"{names[0]} has no text to erase. `t2a show {events[0].task_id or 'TASK_ID'}` prints each "
            "event of a task with its texts."
        )
    return sorted({event.id for event in events if event.texts})


def events_naming(view: View, names: Sequence[str]) -> list[str]:
    """Choose an event for each Git identity of these people, since a request may not hold their names."""
    texts = ((event_id, text) for event_id, _, _, name, text in view.all_texts() if name == PERSON_TEXT)
    events = {text.decode(errors="replace"): event_id for event_id, text in texts}
    for name in names:
        if not view.people_named(name):
            raise InputError(f"This home names no person {name!r:.80}. `t2a log` shows those that it does.")
    return sorted({events[person][:16] for name in names for person in view.people_named(name)})


def propose(workflow: Workflow, request: Request, arriving: Sequence[str] = ()) -> Verdict:
    """Hold a purge for approval, unless the same one waits already. The verdict lists what will go."""
    tool = purge_tool(workflow)

    def record(transaction: Transaction) -> Verdict:
        found = tool.find(transaction, request)
        if not found.texts:
            raise Overtaken("There is nothing to erase: all of it has been purged already.")
        held = request._replace(texts=[text for text in request.texts if tuple(text) in found.texts])
        fields = {**held.to_json(), "affected": sorted(found.affected), "arriving": list(arriving)}
        proposal = {name: value for name, value in fields.items() if value}
        title = f"purge {' '.join(request.names) or 'further copies'}"
        title += " (from another replica)" if arriving else ""
        verdict = _reused(transaction, proposal) or submit(transaction, tool, title, proposal)
        return verdict._replace(details=listing(found))

    return workflow.write(record)


def waiting_arrival(workflow: Workflow) -> tuple[Request, list[str]] | None:
    """Return what other replicas' purges ask for, and their ids, if they wait for approval here."""

    def look(view: View) -> tuple[Request, list[str]] | None:
        arrivals = (
            (request_in(fields), fields["arriving"]) for _, fields in _held(view) if "arriving" in fields
        )
        return next((pair for pair in arrivals if purge_tool(workflow).find(view, pair[0]).texts), None)

    return workflow.read(look)


def waiting_to_erase(workflow: Workflow, view: View, event_ids: Collection[str]) -> list[str]:
    """List the tasks of purges that wait for approval, and would erase a text of one of these events."""
    if not event_ids:
        return []
    tool = purge_tool(workflow)
    return [
        held.task.id
        for held, fields in _held(view)
        if any(event_id in event_ids for event_id, _ in tool.find(view, request_in(fields)).texts)
    ]


def denial_of(view: View, arriving: Sequence[str]) -> Event | None:
    """Return the denial of the latest request to carry out these purges here, if it was denied."""
    purges = filter(None, (load_task(view, task_id) for task_id in view.task_ids(f"{TASK_PREFIX}-")))
    for task in sorted(purges, key=lambda task: task.input.order, reverse=True):
        if task.input.data.get("arriving") == list(arriving):
            return next((event for event in task.of_type("approval") if event.outcome == "denied"), None)
    return None


def _held(view: View) -> list[tuple[approvals.Held, Json]]:
    waiting = (held for held in approvals.queue(view) if held.task.tool == PurgeTool.name)
    return [(held, json.loads(held.output)) for held in waiting]


def _reused(transaction: Transaction, proposal: Json) -> Verdict | None:
    """Find the same request among those that wait. Cancel any with the same aim and an outdated list."""
    for held, earlier in _held(transaction):
        if earlier == proposal:
            return Verdict("needs_approval", held.task.id, tuple(held.reasons))
        if _aim(earlier) == _aim(proposal):
            transaction.append("note", held.task.id, "cancelled")
    return None


def _aim(proposal: Json) -> Json:
    return {name: value for name, value in proposal.items() if name not in ("texts", "affected", "extends")}


def submit(transaction: Transaction, tool: PurgeTool, title: str, proposal: Json) -> Verdict:
    data = {"arriving": proposal["arriving"]} if "arriving" in proposal else None
    task = steps.open_task(transaction, tool, {INPUT_TEXT: title.encode()}, data)
    if not isinstance(task, Task):
        return task
    return steps.submit(transaction, tool, task, dump_json(proposal, indent=None), "commit")
