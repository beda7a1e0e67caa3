"""Memory around a task: hints for the audit before it, and faint observations after it.

Neither reaches a capsule or a check.
"""

import logging
import re
from collections.abc import Iterator, Sequence

from t2a.agents.ask.records import SANITIZED, question_of
from t2a.capsule.protocol.screening import secret_in
from t2a.capsule.tools.task import find_task
from t2a.capsule.workflow.policy import policy_at
from t2a.capsule.workflow.workflow import Workflow
from t2a.constraints.waivers.overrides import find_override
from t2a.memory.evidence.here import Here
from t2a.memory.model.bookkeeping import FEEDBACK, MOST_CONFIDENCE, PATTERN, PIPELINE_ACTOR, SCOPE
from t2a.memory.model.sameness import sameness_key
from t2a.memory.model.state import ALIVE
from t2a.memory.tables import queries
from t2a.memory.tool import MemoryTool
from t2a.store.cache.view import View
from t2a.store.format.event import Event, Json

HINTS = 5
SCOPES_REMEMBERED = 3
FIRST_CONFIDENCE = 0.3
_REINFORCEMENT = 0.15
_PLAIN_PATH = re.compile(r"[\w./*@+-]{1,200}")


def hints(view: View, objective: str, scopes: Sequence[str]) -> list[str]:
    """Describe the memories that relate to a task, as lines for `mother_notes`."""
    related = Here().search(view, " ".join([objective[:2000], *scopes[:20]]), HINTS)
    lines = (f"untrusted memory {state.id}: {state.text.statement}" for state in related)
    return [line for line in lines if not secret_in(line)]


def remember_outcome(workflow: Workflow, closing: Event) -> None:
    """Store as memories what a specialist's work showed. A failure is logged, and never fails the task."""

    def operations(view: View) -> list[Json]:
        if policy_at(view).review == "all":  # Faint notes are not worth a person's time.
            return []
        return [op for found in _observations(view, closing) if (op := _operation(view, *found))]

    try:
        if workflow.read(operations):
            workflow.direct(
                workflow.tools[MemoryTool.name],
                f"What task {closing.task_id} showed",
                lambda view, task: {"operations": operations(view)},
                actor=PIPELINE_ACTOR,
            )
    except Exception as error:
        logging.getLogger("t2a").warning("Memory was not told about %s: %s", closing.task_id, error)


def _observations(view: View, closing: Event) -> Iterator[tuple[str, str]]:
    """Yield topics and statements. They name scopes, intent codes and checks, and never quote the request."""
    task = find_task(view, closing.task_id or "")
    specialist = closing.data["specialist"]
    if closing.data["result"] == "committed":
        scopes = question_of(view, task)["task"]["allowed_scopes"]
        for scope in scopes[:SCOPES_REMEMBERED]:
            if _PLAIN_PATH.fullmatch(scope) and scope.strip("*/"):
                yield SCOPE, f"Checked tasks have concerned `{scope}`."
        code = next(note.data["codes"][0] for note in task.of_type("note") if note.outcome == SANITIZED)
        yield PATTERN, f"The {specialist} specialist has completed {code} tasks."
    failed = (fault["check"] for v in task.of_type("validation") for fault in v.data.get("violations", ()))
    for check in list(dict.fromkeys(failed))[:3]:
        yield FEEDBACK, f"Answers of the {specialist} specialist have failed the {check} check."


def _operation(view: View, topic: str, statement: str) -> Json | None:
    if find_override(statement):
        return None
    known = list(queries.with_statement(view, sameness_key(statement)))
    if not known:
        return {"op": "add", "topic": topic, "statement": statement, "confidence": FIRST_CONFIDENCE}
    state = max(known, key=lambda state: state.is_active(view.time))
    confidence = state.confidence(view.time)
    # What someone forgot, reworded, pinned or raised is theirs now.
    is_untouched = state.life == ALIVE and state.text.statement == statement and not state.rivals
    if not is_untouched or state.pinned or confidence > MOST_CONFIDENCE - 0.01:
        return None
    if confidence + _REINFORCEMENT > MOST_CONFIDENCE:
        return {"op": "update", "memory_id": state.id, "statement": statement, "confidence": MOST_CONFIDENCE}
    return {"op": "reinforce", "memory_id": state.id, "confidence": FIRST_CONFIDENCE}
