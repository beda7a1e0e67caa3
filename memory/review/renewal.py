"""Renew decisions, lessons, and facts whose quotes hold: their decay starts again, and that is all."""

from collections.abc import Callable, Mapping
from pathlib import Path

from t2a.capsule.protocol.json_text import dump_json
from t2a.capsule.protocol.verdict import Verdict
from t2a.capsule.tools.task import INPUT_TEXT, Task
from t2a.capsule.tools.tool import RecordType
from t2a.capsule.workflow import steps
from t2a.memory.evidence.here import Here
from t2a.memory.model.citation import mark_of
from t2a.memory.model.fields import FACT
from t2a.memory.model.sameness import sameness_key
from t2a.memory.model.state import ALIVE, RENEW, State
from t2a.memory.tables import queries
from t2a.store.ledger.transaction import Transaction

_REQUEST = b"Renew decisions, lessons, and facts whose citations hold."


def renew(
    transaction: Transaction,
    tool: RecordType,
    versions: Mapping[str, int],
    start: Path | None = None,
    is_due: Callable[[State], bool] = lambda _: True,
) -> Verdict | None:
    """Renew those of these memories, by id and version, that can be, in one commit. None if none can.

    A renewal takes four events, so none is made until one of them `is_due`, and then all go.
    """
    named = filter(None, (queries.state_of(transaction, memory_id) for memory_id in versions))
    here = Here(start)
    states = [
        state
        for state in here.applying(transaction, named)
        if versions[state.id] in (state.version, state.told_version) and _can_gain(state, transaction.time)
    ]
    # An unchanged line confirms no fact once the code around it has changed.
    holding = (s for s in states if s.kind != FACT or (s.findings and not mark_of(s.findings)))
    # Of faded twins, only one may come back.
    chosen = {sameness_key(s.text.statement): s for s in holding if not here.has_twin(transaction, s)}
    if not any(map(is_due, chosen.values())):
        return None
    task = steps.open_task(transaction, tool, {INPUT_TEXT: _REQUEST})
    assert isinstance(task, Task)
    operations = [{"op": RENEW, "memory_id": state.id, "version": state.version} for state in chosen.values()]
    return steps.submit(transaction, tool, task, dump_json({"operations": operations}), "commit")


def _can_gain(state: State, time: float) -> bool:
    strength = state.strength
    is_decaying = not state.pinned and strength.since < time and strength.base >= strength.threshold
    is_renewable = state.kind != FACT or bool(state.text.citations)
    return state.life == ALIVE and is_renewable and not state.rivals and is_decaying
