"""Have a registered specialist answer a recorded task, and take its proposals through the gate."""

import threading

from t2a.agents.ask.notes import close_specialist, close_stopped, open_specialist
from t2a.agents.ask.records import find_ask, question_of
from t2a.agents.files.file_tools import FileToolCall
from t2a.agents.specialists.base import SpecialistRefused
from t2a.agents.specialists.registry import AgentRegistry
from t2a.capsule.protocol.json_text import dump_json
from t2a.capsule.protocol.screening import secret_in, withheld_if_secret
from t2a.capsule.protocol.verdict import Verdict
from t2a.capsule.workflow.workflow import Workflow
from t2a.constraints.model.records import AgentProposal, TaskSpec
from t2a.constraints.model.violation import Violation

MOST_CALLS_RECORDED = 1000


def run_specialist(
    workflow: Workflow, registry: AgentRegistry, name: str, task_id: str, cancel: threading.Event
) -> Verdict:
    """Have a specialist answer a task. Nothing is committed once `cancel` is set."""
    workflow.write(lambda transaction: open_specialist(transaction, task_id, name))
    question = workflow.read(lambda view: question_of(view, find_ask(view, task_id)))
    task, upstream = TaskSpec.model_validate(question["task"]), question.get("earlier_results", ())
    calls: list[FileToolCall] = []
    answers: list[bytes] = []
    failure = "no_proposal", f"The specialist {name!r} proposed nothing. Try another, or a wider scope."
    try:
        specialist = registry.create(name, task, question["workspace"], cancel, upstream)
        calls = specialist.tools.calls
        answers = _by_confidence(specialist.run(task))
    except SpecialistRefused as error:
        failure = "refused", str(error)
    except (Exception, SystemExit) as error:  # Its author's fault must end in a record, like any other.
        failure = "failed", f"The specialist {name!r} raised {type(error).__name__}: {error}"
    _record_calls(workflow, task_id, calls)
    if cancel.is_set():
        return close_stopped(workflow, task_id)
    if not answers:
        code, message = failure[0], withheld_if_secret(failure[1])
        close_specialist(workflow, task_id, code, message)
        return Verdict("rejected", task_id, (Violation("specialist", code, "", message),))

    # A task commits once, but every proposal gets its verdict on record first.
    best = answers[0]
    if answers[1:]:
        passed = [a for a in answers if workflow.submit(task_id, a, "domain").status == "accepted"]
        best = (passed or answers)[0]
    if cancel.is_set():
        return close_stopped(workflow, task_id)
    verdict = workflow.submit(task_id, best)
    if verdict.status == "rejected":
        close_specialist(workflow, task_id, "rejected")
    return verdict


def _by_confidence(proposals: object) -> list[bytes]:
    if not isinstance(proposals, list | tuple) or not all(isinstance(p, AgentProposal) for p in proposals):
        raise TypeError("run() must return a list of AgentProposal, such as [self.propose(task, claim)]")
    ranked = sorted(proposals, key=lambda proposal: -proposal.confidence)
    return [dump_json(proposal.model_dump()) for proposal in ranked]


def _record_calls(workflow: Workflow, task_id: str, calls: list[FileToolCall]) -> None:
    if calls:
        lines = (dump_json(call._asdict(), indent=None) for call in calls[:MOST_CALLS_RECORDED])
        log = b"".join(line for line in lines if not secret_in(line))
        data = {"calls": len(calls), "refused": sum(bool(call.error) for call in calls)}
        texts = {"tool_calls.jsonl": log}
        workflow.write(lambda open_: open_.append("note", task_id, "tools used", data=data, texts=texts))
