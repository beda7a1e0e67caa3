"""Take an answer from a capsule's folder."""

import os

from t2a.capsule.protocol.core_check import check_folder
from t2a.capsule.protocol.folder import CapsuleFolder
from t2a.capsule.protocol.verdict import Verdict
from t2a.capsule.tools.task import LOCATION_TEXT, Task
from t2a.capsule.tools.tool import Capsule, RecordType
from t2a.capsule.workflow import steps
from t2a.capsule.workflow.foreign_capsules import faults_of, locate, location_of
from t2a.capsule.workflow.judge import CANCELLED
from t2a.capsule.workflow.steps import Stage
from t2a.capsule.workflow.workflow import Workflow
from t2a.store.errors import InputError
from t2a.store.ledger.transaction import Transaction


def submit_folder(
    workflow: Workflow, path: str | os.PathLike[str], stage: Stage = "commit", output: bytes | None = None
) -> Verdict:
    """Take the folder's answer, or `output` in its place, and write the report there."""
    folder = CapsuleFolder(path)
    known = workflow.read(lambda view: locate(view, folder))
    if known is None:
        folder.require_present()
        if stage != "core":
            raise InputError(
                f"The ledger in {workflow.home.path} did not issue the capsule in {folder.path}. Name "
                "the home that did with --home; for another tool's capsule, use `t2a validate`."
            )
        if folder.violations:
            return check_folder(folder)[0]
    elif not folder.exists and output is None:
        raise InputError(f"The capsule in {folder.path} is gone. `t2a inspect {folder.path}` makes it again.")
    answer, faults = (output, []) if output is not None else folder.output()

    def record(transaction: Transaction) -> Verdict:
        task = locate(transaction, folder) or _record_foreign(transaction, folder)
        if isinstance(task, Verdict):
            return task
        tool = workflow.tool_for(task, stage)
        edits = faults_of(transaction, task.handoff, folder) if task.handoff and folder.exists else []
        if answer is not None:
            return steps.submit(transaction, tool, task, answer, stage, edits)
        if commit := transaction.commit_of(task.id):
            return steps.committed(transaction, tool, commit)
        if task.is_cancelled:
            return Verdict("rejected", task.id, (CANCELLED,))
        return Verdict("rejected" if edits or faults else "pending", task.id, (*edits, *faults))

    return folder.report(workflow.write(record))


def _record_foreign(transaction: Transaction, folder: CapsuleFolder) -> Task | Verdict:
    tool, location = RecordType(), {LOCATION_TEXT: location_of(folder.path)}
    task = steps.open_task(transaction, tool, {}, also_screen={**folder.files, **location})
    if isinstance(task, Verdict):
        return task
    return steps.hand_off(transaction, tool, task, Capsule(folder.files, {"foreign": True}), location)[0]
