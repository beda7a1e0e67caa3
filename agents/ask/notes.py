"""A specialist's opening and closing, and a task's cancellation, as notes in the ledger."""

from contextlib import suppress

from t2a.agents.ask import memory_notes
from t2a.agents.ask.records import CLOSED, OPENED, TOOL_NAME, turns_of
from t2a.capsule.protocol.screening import withheld_if_secret
from t2a.capsule.protocol.verdict import Verdict
from t2a.capsule.tools.task import Task, find_task
from t2a.capsule.workflow.workflow import Workflow
from t2a.constraints.model.violation import Violation
from t2a.store.errors import T2AError
from t2a.store.format.event import Event
from t2a.store.ledger.transaction import Transaction

CANCELLED = "cancelled"
STOPPED = Violation("specialist", "stopped", "", "the run was stopped, and nothing was committed.")
REASON_TEXT = "reason.txt"


def reason_texts(reason: str) -> dict[str, bytes]:
    return {REASON_TEXT: withheld_if_secret(reason).encode(errors="backslashreplace")} if reason else {}


def open_specialist(transaction: Transaction, task_id: str, specialist: str) -> None:
    """Record that a specialist starts on a task, unless it has already. Close any other one first."""
    task = find_task(transaction, task_id)
    opening = _opening(task)
    if opening and opening.data["specialist"] == specialist:
        return
    _close(transaction, task, "replaced")
    transaction.append("note", task_id, OPENED, data={"specialist": specialist})


def close_specialist(workflow: Workflow, task_id: str, result: str, reason: str = "") -> None:
    """Record the closing and its score, then tell memory. The task's result stands if either fails."""
    with suppress(T2AError):
        closing = workflow.write(lambda open_: _close(open_, find_task(open_, task_id), result, reason))
        # The agent command also answers other tools' capsules, which say nothing about requests.
        is_ask = workflow.read(lambda view: find_task(view, task_id).tool == TOOL_NAME)
        if closing and is_ask and result in ("committed", "rejected"):
            memory_notes.remember_outcome(workflow, closing)


def close_stopped(workflow: Workflow, task_id: str) -> Verdict:
    """Record that a run was stopped. The task can be answered again."""
    close_specialist(workflow, task_id, "interrupted")
    return Verdict("rejected", task_id, (STOPPED,))


def cancel_task(transaction: Transaction, task_id: str, reason: str) -> bool:
    """Close a task for good. Return False, and change nothing, if it has committed."""
    task = find_task(transaction, task_id)
    if transaction.commit_of(task.id):
        return False
    if not task.is_cancelled:
        _close(transaction, task, CANCELLED)
        transaction.append("note", task.id, CANCELLED, texts=reason_texts(reason))
    return True


def _opening(task: Task) -> Event | None:
    return next((note for note in turns_of(task)[-1:] if note.outcome == OPENED), None)


def _close(transaction: Transaction, task: Task, result: str, reason: str = "") -> Event | None:
    opening = _opening(task)
    if opening is None:
        return None
    verdicts = {
        validation.data.get("proposal"): validation.outcome
        for validation in task.of_type("validation")
        if validation.depth > opening.depth and validation.data.get("layer") == "domain"
    }
    accepted = sum(outcome == "accepted" for outcome in verdicts.values())
    data = {
        "specialist": opening.data["specialist"],
        "result": result,
        "proposals": len(verdicts),
        "score": round(accepted / len(verdicts), 2) if verdicts else 0.0,
    }
    return transaction.append("note", task.id, CLOSED, data=data, texts=reason_texts(reason))
