"""Title a task in words, where its input names a memory or another task only by id."""

from contextlib import suppress
from typing import Any, NamedTuple

from t2a.agents.command.tools import LaunchTool
from t2a.capsule.protocol.json_text import parse_json
from t2a.capsule.reading.describe import one_line, readable
from t2a.capsule.tools.registry import Registry
from t2a.capsule.tools.task import INPUT_TEXT, OUTPUT_TEXT, Task, load_task, reverted_by
from t2a.memory.model.versions import TOOL_NAME as MEMORY_TOOL
from t2a.memory.tables import queries
from t2a.records.model import RULE_TOOL
from t2a.store.cache.view import View
from t2a.store.errors import ProjectionFailed
from t2a.store.format.event import PERSON_TEXT

_LONGEST = 200
_DEEPEST = 10
"""How far a chain of undos of undos is followed."""


class Title(NamedTuple):
    text: str | None
    """None if it was purged or withheld."""
    ops: tuple[str, ...] = ()
    """What was done to the subject of the text. Undoing an update is `("revert", "update")`."""


def title_of(tools: Registry, view: View, task: Task, depth: int = 0) -> Title:
    if task.input.texts.keys() - {PERSON_TEXT} and INPUT_TEXT not in task.input.texts:
        request: str | None = task.tool
    else:
        stored = view.text(task.input, INPUT_TEXT)
        request = None if stored is None else readable(stored)
    title = None
    # An auditor must see a malformed task too.
    with suppress(ValueError, LookupError, TypeError, ProjectionFailed):
        op, other = _task_acted_on(tools, view, task, request or "")
        if other and depth < _DEEPEST:
            title = _after(op, title_of(tools, view, other, depth + 1))
        else:
            title = _of_record(tools, view, task)
    text, ops = title or Title(request)
    return Title(text and one_line(text, _LONGEST), ops)


def _task_acted_on(tools: Registry, view: View, task: Task, request: str) -> tuple[str, Task | None]:
    """Find the task that this one launches or undoes. Of several undone, it is the earliest."""
    if task.tool == LaunchTool.name:
        return "launch", load_task(view, _proposal(view, task)["task_id"])
    op, _, names = request.partition(" ")
    if op != "revert" or _proposal(view, task) != tools.named(task.tool).reversal(*names.split(" ")):
        return op, None
    undone = filter(None, (load_task(view, name) for name in names.split(" ")))
    return op, min(undone, key=lambda each: each.input.order, default=None)


def _after(op: str, title: Title) -> Title:
    if op == "revert" and title.ops[:1] == ("revert",):
        return Title(title.text, ("redo", *title.ops[1:]))
    return Title(title.text, (op, *(earlier for earlier in title.ops if earlier != "redo")))


def _of_record(tools: Registry, view: View, task: Task) -> Title | None:
    if commit := view.commit_of(task.id):
        own = None if reverted_by(commit) else tools.named(task.tool).presenter.subject(view, task, commit)
        return Title(own[0], (own[1],)) if own else None
    if task.tool == RULE_TOOL and not task.handoff:
        [change] = _proposal(view, task)["changes"]
        if rule := change.get("value"):
            return Title(f"{change['key']}: {rule['reason']}", ("add",))
        return Title(change["key"], ("delete",))
    if task.tool != MEMORY_TOOL or task.handoff or "import" in task.input.data:
        return None
    [operation] = _proposal(view, task)["operations"]
    state = None if "statement" in operation else queries.state_of(view, str(operation["memory_id"]))
    return Title(state.text.statement, (str(operation["op"]),)) if state else None


def _proposal(view: View, task: Task) -> Any:
    return parse_json(view.text(task.of_type("proposal")[-1], OUTPUT_TEXT) or b"")
