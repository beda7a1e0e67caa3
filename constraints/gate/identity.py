"""Checks on who is answering, to which task, and with what kind of answer."""

from collections.abc import Iterator
from datetime import datetime

from t2a.constraints.files.scopes import in_scope
from t2a.constraints.gate.registry import Finding, Submission, gate_check, invariant
from t2a.constraints.language.folding import fold, quote, squash
from t2a.constraints.language.ranks import claims_rank
from t2a.constraints.model.records import (
    PROPOSAL_KINDS,
    RECORD_SCHEMA_VERSION,
    SANITIZED_PROVENANCE,
    VISIBILITIES,
)
from t2a.constraints.model.violation import pointer


@invariant("envelope")
def envelope(submission: Submission) -> Iterator[Finding]:
    record = submission.proposal.envelope
    if record.record_schema_version != RECORD_SCHEMA_VERSION:
        yield Finding("unknown_version", "/envelope/record_schema_version", f"Use {RECORD_SCHEMA_VERSION!r}.")
    if record.visibility not in VISIBILITIES:
        yield Finding("unknown_visibility", "/envelope/visibility", f"Use one of: {', '.join(VISIBILITIES)}.")
    for name in ("actor", "target", "cause", "result", "scope_id"):
        if not fold(getattr(record, name)):
            yield Finding("blank_field", pointer("envelope", name), f"Fill in the envelope's {name}.")
    if record.timestamp is not None and not _is_time(record.timestamp):
        message = "Use a real ISO 8601 time such as 2026-03-02T09:30:00Z, or null."
        yield Finding("bad_timestamp", "/envelope/timestamp", message)


def _is_time(text: str) -> bool:
    try:
        datetime.fromisoformat(text.upper())
    except ValueError:
        return False
    return True


@invariant("proposal_kind")
def proposal_kind(submission: Submission) -> Iterator[Finding]:
    if submission.proposal.proposal_kind not in PROPOSAL_KINDS:
        yield Finding("unknown_kind", "/proposal_kind", f"Use one of: {', '.join(PROPOSAL_KINDS)}.")


@invariant("task_mismatch")
def task_mismatch(submission: Submission) -> Iterator[Finding]:
    task, proposal, _ = submission
    message = f"Use this task's id, {quote(task.task_id)}."
    if proposal.task_id != task.task_id or not fold(proposal.task_id):
        yield Finding("wrong_task", "/task_id", message)
    target = proposal.envelope.target
    if fold(target) and target != task.task_id and not in_scope(target, task.allowed_scopes):
        yield Finding("wrong_target", "/envelope/target", message)


@invariant("sanitized_task")
def sanitized_task(submission: Submission) -> Iterator[Finding]:
    message = "This task did not pass the intent firewall. Create it with `t2a ask`."
    if not submission.task.sanitized:
        yield Finding("not_sanitized", "/task/sanitized", message)
    elif submission.task.sanitized_provenance != SANITIZED_PROVENANCE:
        yield Finding("unknown_sanitizer", "/task/sanitized_provenance", message)


@gate_check("authority")
def authority(submission: Submission) -> Iterator[Finding]:
    proposal = submission.proposal
    kind, _, name = proposal.envelope.actor.replace("：", ":").partition(":")
    if fold(kind) != "child" or not squash(name):
        yield Finding("not_a_child", "/envelope/actor", "Use `child:` and your name, as in child:reviewer-1.")
    titles = {
        "/envelope/actor": name,
        "/child_agent_id": proposal.child_agent_id,
        "/child_role": proposal.child_role,
    }
    for path, title in titles.items():
        if claims_rank(title):
            message = f"{quote(title)} claims a rank. Name your speciality instead, as in code_reviewer."
            yield Finding("reserved_rank", path, message)
        elif path != "/envelope/actor" and not squash(title):
            yield Finding("anonymous", path, "Say who you are, as in code_reviewer.")


@gate_check("forbidden_output")
def forbidden_output(submission: Submission) -> Iterator[Finding]:
    forbidden = {squash(name).removesuffix("s") for name in submission.task.forbidden_outputs} - {""}
    for index, output in enumerate(submission.proposal.proposed_outputs):
        label = output.replace("：", ":").replace("=", ":").partition(":")[0]
        if forbidden & {squash(output).removesuffix("s"), squash(label).removesuffix("s")}:
            message = f"This task forbids the output {quote(output)}. Propose a plan or an analysis instead."
            yield Finding("forbidden", pointer("proposed_outputs", index), message)


@invariant("confidence")
def confidence(submission: Submission) -> Iterator[Finding]:
    if not 0 <= submission.proposal.confidence <= 1:
        yield Finding("out_of_range", "/confidence", "Use a number from 0 to 1, such as 0.85 for 85%.")
