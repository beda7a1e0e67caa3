"""Tell where a capsule stands, and make a deleted one again from the ledger."""

import os
from typing import Any, NamedTuple

from t2a.capsule.protocol.folder import TASK_DIR, TASK_FILE, CapsuleFolder, declared_files
from t2a.capsule.protocol.json_text import parse_json
from t2a.capsule.tools.task import OUTPUT_TEXT, Task, capsule_files
from t2a.capsule.workflow.approvals import held_in, violations_of
from t2a.capsule.workflow.foreign_capsules import faults_of, locate
from t2a.capsule.workflow.judge import CANCELLED
from t2a.capsule.workflow.workflow import Workflow
from t2a.constraints.model.violation import Violation
from t2a.store.cache.view import View
from t2a.store.format.event import Json


class Inspection(NamedTuple):
    folder: CapsuleFolder
    task_id: str
    state: str
    """A verdict's status, or `answered` for an output that has not been validated."""
    is_recorded: bool
    violations: list[Violation]
    restored: list[str]

    def to_json(self) -> Json:
        return {
            "task_id": self.task_id,
            "task_dir": str(self.folder.path),
            "state": self.state,
            "recorded": self.is_recorded,
            "files": sorted(self.folder.files),
            "restored": self.restored,
            "violations": [violation.to_json() for violation in self.violations],
            "resume": declared_command(self.folder, "resume"),
            "task": self.folder.task,
        }


def inspect(workflow: Workflow, path: str | os.PathLike[str]) -> Inspection:
    folder = CapsuleFolder(path)
    task, missing = workflow.read(lambda view: _missing_files(view, folder))
    if task and missing:
        workflow.write_capsule(task.id, missing, folder.path)
        folder = CapsuleFolder(path)
    folder.require_present()
    output, _ = folder.output()
    if task is None:
        unchecked = "pending" if output is None else "answered"
        state = "rejected" if folder.violations else unchecked
        return Inspection(folder, folder.declared_id, state, False, folder.violations, [])
    state, violations = workflow.read(lambda view: _state(view, task, folder, output))
    return Inspection(folder, task.id, state, True, violations, sorted(missing))


def declared_command(folder: CapsuleFolder, step: str) -> list[str] | str | None:
    """Return the command that task.json gives for `validate` or `resume`. t2a only ever prints it."""
    declared: Any = folder.task.get(step)
    command = declared.get("command") if isinstance(declared, dict) else declared
    if isinstance(command, list) and all(isinstance(word, str) for word in command):
        return [word.replace(TASK_DIR, str(folder.path)) for word in command]
    return command if isinstance(command, str) else None


def _missing_files(view: View, folder: CapsuleFolder) -> tuple[Task | None, dict[str, bytes]]:
    task = locate(view, folder)
    if not (task and task.handoff):
        return None, {}
    files = capsule_files(view, task.handoff)
    if not folder.exists:
        commit = view.commit_of(task.id)
        answers = [p for p in task.of_type("proposal") if not commit or p.id == commit.data["proposal"]]
        if answers and (output := view.text(answers[-1], OUTPUT_TEXT)) is not None:
            files[declared_files(parse_json(files[TASK_FILE]))["output"]] = output
    return task, {path: files[path] for path in files if not os.path.lexists(folder.path / path)}


def _state(
    view: View, task: Task, folder: CapsuleFolder, output: bytes | None
) -> tuple[str, list[Violation]]:
    if view.commit_of(task.id):
        return "committed", []
    if task.is_cancelled:
        return "rejected", [CANCELLED]
    if task.handoff and (faults := faults_of(view, task.handoff, folder)):
        return "rejected", faults
    if held := held_in(view, task):
        return "needs_approval", held.reasons
    if output is None:
        return "pending", []
    for proposal in task.of_type("proposal"):
        validations = task.of_type("validation", proposal)
        if validations and view.text(proposal, OUTPUT_TEXT) == output:
            last = validations[-1]
            return "accepted" if last.outcome == "accepted" else "rejected", violations_of(view, last)
    return "answered", []
