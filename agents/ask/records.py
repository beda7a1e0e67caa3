"""What `ask` leaves in the ledger: the names of its notes and texts, and its checked records."""

import json
from collections.abc import Iterator

from t2a.capsule.protocol.json_text import parse_json
from t2a.capsule.tools.task import Erased, Task, answer_behind, find_task, load_task, require_text
from t2a.store.cache.view import View
from t2a.store.errors import InputError
from t2a.store.format.event import Event, Json

TOOL_NAME = "t2a-ask"
FIREWALL_TEXT = "firewall.json"
"""Beside the request in the input event, so that purging that event erases all that was withheld."""
NOTES_TEXT = "mother_notes.json"
OBJECTIVE_TEXT = "objective.txt"
PATCH_TEXT = "patch.diff"
SANITIZED = "sanitized"
"""The outcome of the note by which the ledger shows that an objective came out of the firewall."""
OPENED = "specialist opened"
CLOSED = "specialist closed"


def find_ask(view: View, name: str) -> Task:
    task = find_task(view, name)
    if task.tool != TOOL_NAME:
        raise InputError(f"Task {task.id} is of {task.tool}, not of `t2a ask`. `t2a records` lists those.")
    return task


def question_of(view: View, task: Task) -> Json:
    """Read the input.json that the handoff recorded, whatever the folder holds now. Raises Erased."""
    if task.handoff is None:
        raise Erased(task.input)
    question: Json = json.loads(require_text(view, task.handoff, "input.json"))
    return question


def committed_proposal(view: View, commit: Event) -> Json | None:
    """Parse the proposal that a commit accepted. Return None if it was purged."""
    output = answer_behind(view, commit)
    return None if output is None else dict(parse_json(output))


def entries(view: View) -> Iterator[Json]:
    """Yield the checked records as JSON, newest first. One that was purged has a null proposal."""
    for commit in view.commits(TOOL_NAME, oldest_first=False):
        task = load_task(view, commit.task_id or "")
        if task is None:
            continue
        proposal = committed_proposal(view, commit)
        yield {
            "task_id": task.id,
            "event_id": commit.id,
            "at": commit.at,
            "actor": commit.actor,
            "specialist": specialist_of(view, task),
            "objective": objective_of(view, task),
            **commit.data["effect"],
            "claim": proposal and proposal["claim"],
            "proposal": proposal,
            "accepted": True,
            "violations": [],
            "reviewer": "constraint_checker",
        }


def objective_of(view: View, task: Task) -> str | None:
    texts = (view.text(note, OBJECTIVE_TEXT) for note in task.of_type("note") if note.outcome == SANITIZED)
    return next((text.decode() for text in texts if text), None)


def turns_of(task: Task) -> list[Event]:
    """List the notes with which specialists opened and closed a task, oldest first."""
    return [note for note in task.of_type("note") if note.outcome in (OPENED, CLOSED)]


def specialist_of(view: View, task: Task) -> str:
    """Name the specialist whose answer was committed or, until there is one, who has the task."""
    commit, turns = view.commit_of(task.id), turns_of(task)
    if commit and (proposal := view.event(commit.data["proposal"])):
        turns = [note for note in turns if note.depth < proposal.depth]
        return str(turns[-1].data["specialist"]) if turns and turns[-1].outcome == OPENED else "host"
    routed = next((n.data.get("routed_to") for n in task.of_type("note") if n.outcome == SANITIZED), None)
    return str(turns[-1].data["specialist"] if turns else routed or "host")
