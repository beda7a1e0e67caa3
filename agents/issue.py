"""From a request to a recorded task: its scopes, memory hints and the capsule."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from t2a.agents.ask import memory_notes
from t2a.agents.ask.notes import open_specialist
from t2a.agents.ask.records import FIREWALL_TEXT, NOTES_TEXT, OBJECTIVE_TEXT, SANITIZED
from t2a.agents.ask.tool import AskTool
from t2a.agents.firewall.read import Intent
from t2a.capsule.protocol.folder import Handoff
from t2a.capsule.protocol.json_text import dump_json
from t2a.capsule.tools.task import INPUT_TEXT, Task
from t2a.capsule.tools.tool import Capsule
from t2a.capsule.workflow.workflow import Workflow
from t2a.constraints.files.scopes import relative_path
from t2a.constraints.model.records import MAX_TASK_ITEMS, TaskSpec
from t2a.schemas.published import schema_bytes
from t2a.store.errors import InputError
from t2a.store.format.event import Json
from t2a.store.ledger.transaction import Transaction

_PROMPT = Path(__file__).with_name("prompts") / "ask.md"


class TaskPlan(NamedTuple):
    """A request that can become a task. Nothing is recorded yet, so its task has no id."""

    request: str
    intent: Intent
    task: TaskSpec
    specialist: str
    workspace: Path

    def task_named(self, task_id: str) -> TaskSpec:
        return self.task.model_copy(update={"task_id": task_id})


def find_workspace(named: str | os.PathLike[str] | None) -> Path:
    root = Path(os.path.realpath(os.path.expanduser(named or ".")))
    if not os.path.isdir(root):
        raise InputError(f"The workspace {root} is not a folder. Name the one that the scopes are in.")
    return root


def issue(
    workflow: Workflow,
    plan: TaskPlan,
    earlier_results: Sequence[Json] = (),
    also_record: Callable[[Transaction, str], None] = lambda transaction, task_id: None,
) -> Handoff:
    """Record the request and its capsule in one transaction. Raises Refused for a secret."""
    intent, spec = plan.intent, plan.task
    hints = workflow.read(lambda view: memory_notes.hints(view, spec.objective, spec.allowed_scopes))
    withheld = {
        "pressure": [clause._asdict() for clause in intent.pressure],
        "assertions": [clause._asdict() for clause in intent.assertions],
    }
    texts = {INPUT_TEXT: plan.request.encode()}
    objective = {OBJECTIVE_TEXT: spec.objective.encode()}
    if spec.objective != plan.request:
        texts |= objective  # A purge of the request then looks for this part of it too.
    if any(withheld.values()):
        texts[FIREWALL_TEXT] = dump_json(withheld)
    if notes := [*intent.notes(), *hints]:
        texts[NOTES_TEXT] = dump_json(notes)

    routing = {"codes": list(intent.codes), "routed_to": plan.specialist}

    def question(task_id: str) -> bytes:
        task = plan.task_named(task_id).model_dump(exclude={"mother_notes"})
        earlier = {"earlier_results": list(earlier_results)} if earlier_results else {}
        return dump_json({"task": task, "workspace": str(plan.workspace), **earlier})

    def compose(transaction: Transaction, task: Task) -> Capsule:
        transaction.append("note", task.id, SANITIZED, data=routing, texts=objective)
        if plan.specialist == "host":  # Any other is opened when it starts work.
            open_specialist(transaction, task.id, "host")
        also_record(transaction, task.id)
        files = {
            "prompt.md": _PROMPT.read_bytes(),
            "input.json": question(task.id),
            "output.schema.json": schema_bytes("agent-proposal"),
        }
        return Capsule(files, built_in=("prompt.md", "output.schema.json"))

    screened = {"the objective": spec.objective.encode(), "a scope, anchor or path": question("")}
    return workflow.hand_off(workflow.tools[AskTool.name], texts, compose, also_screen=screened)


def build_task(
    intent: Intent, scopes: Sequence[str], anchors: Sequence[str], root: Path, **requirements: Any
) -> TaskSpec:
    """Make the task that a specialist sees. It holds nothing that the firewall withheld."""
    if intent.kind != "task":
        raise InputError(intent.reply)
    return TaskSpec(
        task_id="",
        objective=intent.objective,
        allowed_scopes=clean_scopes(scopes, root),
        required_anchors=_distinct("anchor", anchors),
        sanitized=True,
        **requirements,
    )


def clean_scopes(scopes: Sequence[str], root: Path) -> tuple[str, ...]:
    """Check and normalise scopes. A folder of the workspace may be typed without its slash."""
    cleaned = []
    for scope in _distinct("scope", scopes):
        path = relative_path(scope)
        if path is None:
            raise InputError(
                f"The scope {scope!r} leaves the workspace. Give a relative path with no '..', such as src/."
            )
        is_folder = scope.endswith(("/", "\\")) or os.path.isdir(root / path)
        cleaned.append("**" if path == "." else path + "/" * is_folder)
    return tuple(dict.fromkeys(cleaned))


def _distinct(name: str, items: Sequence[str]) -> tuple[str, ...]:
    if isinstance(items, str):
        raise InputError(f"Give the {name}s as a list, such as [{items!r}].")
    distinct = tuple(dict.fromkeys(item.strip() for item in items))
    if "" in distinct:
        raise InputError(f"One {name} is blank. Fill it in or leave it out.")
    if len(distinct) > MAX_TASK_ITEMS:
        raise InputError(f"A task takes at most {MAX_TASK_ITEMS:,} {name}s. Give fewer.")
    return distinct
