"""Hand the doubted facts to the calling agent, with the lines that they cited and those there now."""

import json
from collections.abc import Sequence

from t2a.capsule.protocol.json_text import dump_json
from t2a.capsule.tools.task import Task, load_task
from t2a.capsule.tools.tool import Capsule
from t2a.memory.evidence.checkout import Checkout
from t2a.memory.evidence.telling import told
from t2a.memory.handoffs.remember import memory_capsule
from t2a.memory.model.record import MemoryRecord
from t2a.memory.model.state import RENEW
from t2a.memory.tables import queries, stored
from t2a.store.cache.view import View
from t2a.store.format.event import Json

REQUEST = "Repair the facts whose sources have changed."
UNCOMMITTED = "local/uncommitted.json"
_MOST_CHARACTERS = 100_000


def repair_capsule(view: View, task: Task, doubted: Sequence[MemoryRecord], checkout: Checkout) -> Capsule:
    """Ask about as many doubted memories as fit. Leave out any that changed since they were checked.

    The capsule is recorded and synced, so lines that are not committed go in a file that is not.
    """
    states, size = [], 0
    sources: dict[str, Json] = {}
    uncommitted: dict[str, list[Json]] = {}
    for memory in sorted(doubted, key=lambda memory: (memory.status == "pruned", not memory.pinned)):
        state = queries.state_of(view, memory.id)
        if not (state and state.version == memory.version and size < _MOST_CHARACTERS):
            continue
        findings = []
        for finding in memory.findings:
            if finding.new and not checkout.project.history.has_lines(finding.path, finding.new):
                lines = {"path": finding.path, "line": finding.line, "new": finding.new}
                uncommitted.setdefault(memory.id, []).append(lines)
                finding = finding._replace(new=None, note=f"has new lines, which are in {UNCOMMITTED}")
            findings.append({name: value for name, value in finding._asdict().items() if value})
        sources[state.id] = {"evidence": memory.evidence, "findings": findings}
        states += told(checkout, [state])
        size += len(memory.statement) + len(str(memory.findings))
    capsule = memory_capsule(view, task, "repair.md", REQUEST, states, about=sources)
    unrecorded = {UNCOMMITTED: dump_json(uncommitted)} if uncommitted else {}
    return capsule._replace(data={**capsule.data, "repairs": True}, unrecorded=unrecorded)


def is_upheld(view: View, memory: MemoryRecord) -> bool:
    """Say whether an earlier repair already answered that this decision stands, for this same break."""
    changes = [version for version in stored.versions_of(view, memory.id) if version.op != RENEW]
    commit = view.event(changes[-1].event_id) if changes[-1].op == "reinforce" else None
    task = commit and load_task(view, commit.task_id or "")
    question = task and task.handoff and view.text(task.handoff, "input.json")
    related = json.loads(question)["related"] if question else []
    asked = [found for entry in related if entry["id"] == memory.id for found in entry.get("findings", ())]
    return [found.get("commit") for found in asked] == [found.commit for found in memory.findings]
