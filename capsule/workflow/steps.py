"""The steps of the one workflow, each inside a transaction:

input -> handoff -> proposal -> validation -> [approval] -> commit
"""

import os
from collections.abc import Mapping, Sequence
from typing import Literal

from t2a.capsule.protocol.core_check import reason_to_withhold
from t2a.capsule.protocol.folder import TASK_FILE, task_file
from t2a.capsule.protocol.json_text import BadJson, dump_json, parse_json, same_json
from t2a.capsule.protocol.screening import secret_in
from t2a.capsule.protocol.verdict import Verdict
from t2a.capsule.tools.task import (
    INPUT_TEXT,
    OBSERVED_TEXT,
    OUTPUT_TEXT,
    VIOLATIONS_TEXT,
    Task,
    answer_behind,
    as_texts,
)
from t2a.capsule.tools.tool import Capsule, RecordType
from t2a.capsule.workflow import judge
from t2a.capsule.workflow.judge import Judgement, Layer
from t2a.capsule.workflow.signed_approval import Signature, fields_for
from t2a.constraints.model.violation import Violation
from t2a.store.cache.view import View
from t2a.store.errors import InputError
from t2a.store.format.event import Event, Json
from t2a.store.ledger.transaction import Transaction

Stage = Literal["core", "domain", "commit"]
"""How far to take a proposal."""


class CannotCheckHere(InputError):
    def __init__(self, task_id: str, cause: str) -> None:
        super().__init__(
            f"Task {task_id} cannot be checked here: {cause}\nNothing was recorded, and it still waits. "
            f"Approve it on the branch where it was proposed, or run `t2a deny {task_id}`."
        )


def open_task(
    transaction: Transaction,
    tool: RecordType,
    texts: Mapping[str, bytes],
    data: Json | None = None,
    also_screen: Mapping[str, bytes] | None = None,
    *,
    outcome: str = "recorded",
) -> Task | Verdict:
    """Record a new task's input; or, if it holds a secret, the rejection without it."""
    for name, text in {**texts, **(also_screen or {})}.items():
        where = "the text" if name == INPUT_TEXT else name
        if violation := secret_in(name, "a file's name") or secret_in(text, where):
            return withhold(transaction, tool, data, [violation])
    event = _append_input(transaction, tool, outcome, data, texts)
    return Task(event.task_id or "", tool.name, event, None, [event])


def withhold(
    transaction: Transaction, tool: RecordType, data: Json | None, reasons: Sequence[Violation]
) -> Verdict:
    """Record that a new task was rejected, and nothing of its text."""
    task_id = _append_input(transaction, tool, "withheld", data, {}).task_id or ""
    judgement = judge.rejection(tool, None, "input", reasons)
    _append_validation(transaction, task_id, judgement)
    return Verdict("rejected", task_id, judgement.violations)


def _append_input(
    transaction: Transaction, tool: RecordType, outcome: str, data: Json | None, texts: Mapping[str, bytes]
) -> Event:
    task_id = f"{tool.task_prefix}-{os.urandom(6).hex()}"
    return transaction.append(
        "input", task_id, outcome, data={**(data or {}), "tool": tool.name}, texts=texts
    )


def hand_off(
    transaction: Transaction,
    tool: RecordType,
    task: Task,
    capsule: Capsule,
    texts: Mapping[str, bytes] | None = None,
) -> tuple[Task, dict[str, bytes]]:
    """Record a capsule. Returns the task with its handoff, and the files to write."""
    files = dict(capsule.files)
    if TASK_FILE not in files:
        files[TASK_FILE] = task_file(task.id, tool.name, files, tool.validate_command, tool.resume_command)
    data = {**capsule.data, "input": task.input.id}
    assets = {path: files[path] for path in capsule.built_in}
    erasable = as_texts({path: files[path] for path in files if path not in assets}) | dict(texts or {})
    event = transaction.append("handoff", task.id, "issued", data=data, texts=erasable, assets=assets)
    return task._replace(handoff=event, events=[*task.events, event]), files


def submit(
    transaction: Transaction,
    tool: RecordType,
    task: Task,
    output: bytes,
    stage: Stage,
    faults: Sequence[Violation] = (),
) -> Verdict:
    """Record an answer, validate it, and commit it if asked and allowed. `faults` are its capsule's."""
    commit = transaction.commit_of(task.id)
    if commit and (recorded := answer_behind(transaction, commit)) and same_json(recorded, output):
        return committed(transaction, tool, commit)
    withheld = _reasons_to_withhold(tool, task, output)
    proposal = _proposal(transaction, task, None if withheld else output)
    layer: Layer = "core" if stage == "core" else "domain"
    if withheld or faults:
        judgement = judge.rejection(tool, proposal, layer, [*withheld, *faults])
    else:
        judgement = judge.judge(transaction, tool, task, proposal, layer)
    validation = _validation(transaction, task, proposal, judgement, exactly=stage == "commit")
    if stage == "commit" and judgement.outcome == "accepted":
        return _commit(transaction, tool, proposal, validation, judgement)
    return Verdict(judgement.outcome, task.id, judgement.violations)


def approve(
    transaction: Transaction, tool: RecordType, task: Task, proposal: Event, signed: Signature | None = None
) -> Verdict:
    """Validate a held proposal again, since the world may have moved on, and commit it."""
    judgement = judge.judge(transaction, tool, task, proposal, "domain")
    if judgement.outcome == "rejected":
        if _fails_only_here(transaction, tool, task, proposal, judgement):
            raise CannotCheckHere(task.id, judgement.violations[0].message)
        _validation(transaction, task, proposal, judgement, exactly=True)
        return Verdict("rejected", task.id, judgement.violations)
    signature = fields_for(transaction, tool, proposal, judgement, signed)
    validation = _validation(transaction, task, proposal, judgement, exactly=True)
    data = {"proposal": proposal.id, "validation": validation.id, **signature}
    approval = transaction.append("approval", task.id, "granted", data=data)
    verdict = _commit(transaction, tool, proposal, validation, judgement, approval)
    if verdict.details["event_id"] in transaction.withdrawn:
        raise InputError("Nothing was approved: the roster would void it. Run `t2a trust revoke` again.")
    return verdict


def _fails_only_here(view: View, tool: RecordType, task: Task, proposal: Event, now: Judgement) -> bool:
    """Tell whether a rejection comes from this machine's files or a broken check, and not from the ledger."""
    if all(violation.code == "check_failed" for violation in now.violations):
        return True
    if tool.event_type == "purge":  # What it observes is the ledger.
        return False
    held = [each for each in task.of_type("validation", proposal) if each.outcome == "needs_approval"]
    seen = view.text(held[-1], OBSERVED_TEXT) if held else None
    if seen is None:
        return False
    return judge.judge(view, tool, task, proposal, "domain", parse_json(seen)).outcome != "rejected"


def committed(view: View, tool: RecordType, commit: Event) -> Verdict:
    details = {"event_id": commit.id, **tool.presenter.details(view, commit)}
    return Verdict("committed", commit.task_id or "", details=details)


def _reasons_to_withhold(tool: RecordType, task: Task, output: bytes) -> Sequence[Violation]:
    # The limit of size is on what an agent writes; a direct proposal may hold a whole import.
    if reason := reason_to_withhold(output) if task.handoff else secret_in(output):
        return [reason]
    try:
        return tool.excess(parse_json(output)) if task.handoff else ()
    except BadJson as error:
        return [error.violation] if error.violation.check == "limit" else ()


def _proposal(transaction: Transaction, task: Task, output: bytes | None) -> Event:
    """Find or append the proposal event for these bytes. None stands for bytes that may not be stored."""
    earlier = [event for event in task.of_type("proposal") if event.id not in transaction.withdrawn]
    if output is None:
        # No digest is kept, so one withheld answer cannot be told from the next.
        if earlier and earlier[-1].outcome == "withheld":
            return earlier[-1]
        return transaction.append("proposal", task.id, "withheld")
    for proposal in earlier:
        if transaction.text(proposal, OUTPUT_TEXT) == output:
            return proposal
    outcome = "submitted" if task.handoff else "direct"
    return transaction.append("proposal", task.id, outcome, texts={OUTPUT_TEXT: output})


def _validation(
    transaction: Transaction, task: Task, proposal: Event, judgement: Judgement, *, exactly: bool
) -> Event:
    """Find or append the validation event. One for a commit must rest on `exactly` the same facts."""
    earlier = [v for v in task.of_type("validation", proposal) if v.data["layer"] == judgement.data["layer"]]
    if earlier and (last := earlier[-1]).outcome == judgement.outcome:
        if exactly and judgement.outcome != "rejected":
            observed = _texts(judgement).get(OBSERVED_TEXT)
            if last.data == judgement.data and transaction.text(last, OBSERVED_TEXT) == observed:
                return last
        elif last.data.get("violations") == judgement.data.get("violations"):
            return last
    return _append_validation(transaction, task.id, judgement)


def _append_validation(transaction: Transaction, task_id: str, judgement: Judgement) -> Event:
    return transaction.append(
        "validation", task_id, judgement.outcome, data=judgement.data, texts=_texts(judgement)
    )


def _texts(judgement: Judgement) -> dict[str, bytes]:
    texts = {}
    if judgement.violations:
        texts[VIOLATIONS_TEXT] = dump_json([violation.to_json() for violation in judgement.violations])
    if judgement.observed is not None:
        texts[OBSERVED_TEXT] = dump_json(judgement.observed)
    return texts


def _commit(
    transaction: Transaction,
    tool: RecordType,
    proposal: Event,
    validation: Event,
    judgement: Judgement,
    approval: Event | None = None,
) -> Verdict:
    review = judgement.review
    data = {
        "tool": tool.name,
        "proposal": proposal.id,
        "validation": validation.id,
        "effect": dict(review.effect),
    }
    commit = transaction.append(
        tool.event_type,
        proposal.task_id,
        tool.outcome(review.effect),
        data=data | ({"approval": approval.id} if approval else {}),
        texts=review.texts,
        salts=judgement.salts,
    )
    verdict = committed(transaction, tool, commit)
    warning = transaction.enrolment_warning()
    return verdict.with_details(warning=warning) if warning else verdict
