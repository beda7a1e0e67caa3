"""Have the agent command answer a capsule of any tool, with one repair round."""

import os
import threading
from pathlib import Path

from t2a.agents.ask.notes import close_specialist, close_stopped, open_specialist, reason_texts
from t2a.agents.ask.running import working_on
from t2a.agents.ask.tool import AskTool
from t2a.agents.command.config import AgentCommand
from t2a.agents.command.grants import permit_launch, require_command
from t2a.agents.command.launch import AgentRun, run_agent
from t2a.agents.command.prompt import render_prompt, scoped_files
from t2a.agents.issue import find_workspace
from t2a.capsule.protocol.folder import TASK_FILE, CapsuleFolder, declared_files
from t2a.capsule.protocol.json_text import BadJson, answer_bytes, parse_json
from t2a.capsule.protocol.screening import withheld_if_secret
from t2a.capsule.protocol.verdict import Verdict
from t2a.capsule.reading.describe import readable, screened
from t2a.capsule.tools.task import capsule_files, find_task, load_task
from t2a.capsule.workflow.foreign_capsules import locate
from t2a.capsule.workflow.steps import Stage
from t2a.capsule.workflow.submit_folder import submit_folder
from t2a.capsule.workflow.workflow import Workflow
from t2a.constraints.model.violation import Violation
from t2a.memory.handoffs.repair import UNCOMMITTED
from t2a.store.errors import InputError

ROUNDS = 2
_BEYOND_REPAIR = ("capsule", "already_committed", "task")


def answer_capsule(workflow: Workflow, path: str | os.PathLike[str], *, commit: bool = True) -> Verdict:
    """Have the agent command answer a capsule, unless the capsule holds a good answer already."""
    command, folder = require_command(workflow), CapsuleFolder(path)
    known = workflow.read(lambda view: locate(view, folder))
    stage: Stage = "commit" if commit else "domain"
    if known is None or known.tool not in workflow.tools:
        stage = "core"  # Only that tool has its checks, so the answer waits for it in the folder.
    verdict = submit_folder(workflow, folder.path, stage)
    task = workflow.read(lambda view: load_task(view, verdict.task_id))
    if task and task.is_cancelled:
        raise InputError(f"Task {task.id} was cancelled, so it takes no answer. Start a new one.")
    if task is None or task.handoff is None or not (verdict.status == "pending" or _is_repairable(verdict)):
        return verdict
    purpose = f"Launch the agent command on the capsule in {folder.path}"
    with working_on(workflow.home, task.id) as cancel:
        if workflow.read(lambda view: view.commit_of(task.id)):  # By a run that has just ended.
            return submit_folder(workflow, folder.path, stage)
        if waiting := permit_launch(workflow, command, task.id, purpose, once=True, commits=commit):
            return waiting._replace(details={"answers": task.id, "task_dir": str(folder.path)})
        return launch(workflow, command, task.id, folder.path, stage, cancel)


def launch(
    workflow: Workflow, command: AgentCommand, task_id: str, folder: Path, stage: Stage, stop: threading.Event
) -> Verdict:
    """Run the agent command, whose launch must be approved. Nothing is committed once `stop` is set."""
    task = workflow.read(lambda view: find_task(view, task_id))
    handoff = task.handoff
    assert handoff is not None
    files = workflow.read(lambda view: capsule_files(view, handoff))
    names = declared_files(parse_json(files.pop(TASK_FILE)))
    inputs = {path: readable(content) for path, content in files.items()}
    instructions, schema = inputs.pop(names["prompt"], ""), inputs.pop(names["output_schema"], "")
    if uncommitted := CapsuleFolder(folder).content_of(UNCOMMITTED)[0]:  # The ledger has no copy of it.
        inputs[UNCOMMITTED] = screened(uncommitted)
    workspace = None
    if task.tool == AskTool.name:
        question = parse_json(files["input.json"])
        workspace = find_workspace(question["workspace"])
        inputs |= scoped_files(question)

    workflow.write(lambda transaction: open_specialist(transaction, task_id, "command"))
    previous, verdict = None, Verdict("pending", task_id)
    for attempt in range(1, ROUNDS + 1):
        prompt = render_prompt(instructions, inputs, schema, previous, verdict.violations)
        try:
            outcome = run_agent(command, prompt, stop, workspace, _required_keys(schema))
        except KeyboardInterrupt:
            close_specialist(workflow, task_id, "interrupted")
            raise
        _record_run(workflow, task_id, command, attempt, outcome)
        if stop.is_set():
            return close_stopped(workflow, task_id)
        if outcome.status not in ("answered", "no_json"):
            close_specialist(workflow, task_id, outcome.status)
            fault = Violation("agent_command", outcome.status, "", withheld_if_secret(outcome.message))
            return Verdict("rejected", task_id, (fault,))
        previous, answer = outcome.answer, answer_bytes(outcome.answer)
        verdict = submit_folder(workflow, folder, stage, answer)
        if verdict.status != "rejected":
            workflow.write_capsule(task_id, {names["output"]: answer}, folder)
        if not _is_repairable(verdict):
            break
    close_specialist(workflow, task_id, verdict.status)
    return verdict


def _is_repairable(verdict: Verdict) -> bool:
    return verdict.status == "rejected" and not any(v.check in _BEYOND_REPAIR for v in verdict.violations)


def _required_keys(schema: str) -> list[str]:
    try:
        required = parse_json(schema)["required"]
    except (BadJson, KeyError, TypeError):
        return []
    return [key for key in required if isinstance(key, str)] if isinstance(required, list) else []


def _record_run(workflow: Workflow, task_id: str, command: AgentCommand, attempt: int, run: AgentRun) -> None:
    data = {"command": command.fingerprint, "round": attempt, "exit_code": run.exit_code}
    # What a program logs after a good answer tells an auditor nothing.
    texts = {} if run.status == "answered" else reason_texts(f"{run.message}\n{run.stderr_tail}".strip())
    workflow.write(lambda open_: open_.append("note", task_id, f"agent {run.status}", data=data, texts=texts))
