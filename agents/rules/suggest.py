"""The handoff in which an agent turns a project's written rules into rules that can be checked."""

import json
import math
from collections.abc import Iterable, Iterator

from t2a.agents.rules.reading import in_force
from t2a.agents.rules.tool import SCHEMA
from t2a.capsule.protocol.folder import Handoff
from t2a.capsule.protocol.json_text import dump_json
from t2a.capsule.protocol.screening import secret_in
from t2a.capsule.tools.task import Task
from t2a.capsule.tools.tool import Capsule
from t2a.capsule.workflow.workflow import Workflow
from t2a.memory.evidence.here import Here
from t2a.memory.evidence.project import Project
from t2a.memory.handoffs.repair import UNCOMMITTED
from t2a.memory.model.state import ALIVE
from t2a.memory.tables import queries
from t2a.memory.transfer.rule_files import rule_paths
from t2a.records.model import RULE_TOOL
from t2a.store.cache.view import View
from t2a.store.format.event import Json

_MOST_RULES = 50
_ROOM = 100_000
"""In bytes, for the files, and again for the memories."""


def suggest(workflow: Workflow) -> Handoff | None:
    """Issue the capsule, or return None if the project has written nothing down."""
    project = Project(workflow.home)
    files, left_out = _fitting(_rule_files(project))
    has_memories = workflow.read(lambda view: any(_memories(view)))
    if not (files or has_memories):
        return None
    rule = json.loads(SCHEMA.read_bytes())
    schema = {
        "$defs": rule.pop("$defs"),
        "type": "object",
        "properties": {"rules": {"type": "array", "items": rule, "maxItems": _MOST_RULES}},
        "required": ["rules"],
        "additionalProperties": False,
    }
    fixed = {
        "prompt.md": SCHEMA.with_name("suggest.md").read_bytes(),
        "output.schema.json": dump_json(schema),
    }

    # The capsule is recorded and synced, so what is not committed goes in a file that is not.
    is_committed = project.history.has_lines
    uncommitted = [file for file in files if not is_committed(file["path"], file["text"])]
    listed = [{**file, "text": f"(in {UNCOMMITTED})"} if file in uncommitted else file for file in files]
    unrecorded = {UNCOMMITTED: dump_json(uncommitted)} if uncommitted else {}

    def compose(view: View, task: Task) -> Capsule:
        memories, others = _fitting(_memories(view))
        question = {
            "files": listed,
            "memories": memories,
            "left_out": [*(file["path"] for file in left_out), *(memory["id"] for memory in others)],
            "in_force": [each.rule.to_json() for each in in_force(view)],
        }
        shown = {memory["id"]: memory["version"] for memory in memories}
        recorded = {**fixed, "input.json": dump_json(question)}
        return Capsule(recorded, {"shown": shown}, list(fixed), unrecorded=unrecorded)

    return workflow.hand_off(workflow.tools[RULE_TOOL], "suggest rules", compose)


def _rule_files(project: Project) -> Iterator[Json]:
    for path in rule_paths(project):
        if isinstance(text := project.files.text(path), str):
            yield {"path": path, "text": text}


def _memories(view: View) -> Iterator[Json]:
    here = Here()
    for state in queries.states(view, needed_at=math.inf):
        kind = "pin" if state.pinned else state.kind
        if kind != "fact" and state.life == ALIVE and here.shows(state):
            yield {"id": state.id, "version": state.version, "kind": kind, "statement": state.text.statement}


def _fitting(entries: Iterable[Json]) -> tuple[list[Json], list[Json]]:
    """Divide entries into those that are shown, and those that hold a secret or find no room."""
    shown, left_out, room = [], [], _ROOM
    for entry in entries:
        if len(text := dump_json(entry)) <= room and not secret_in(text):
            shown.append(entry)
            room -= len(text)
        else:
            left_out.append(entry)
    return shown, left_out
