"""What the ledger remembers of a graph, so that a later run goes on where this one stopped."""

import hashlib
import json
from typing import NamedTuple

from t2a.agents.ask.notes import cancel_task
from t2a.agents.graph.spec import Graph, sorter_of
from t2a.capsule.protocol.json_text import dump_json
from t2a.capsule.protocol.verdict import Verdict
from t2a.capsule.tools.task import INPUT_TEXT, Task, load_task
from t2a.capsule.tools.tool import RecordType
from t2a.capsule.workflow import steps
from t2a.store.cache.view import View
from t2a.store.ledger.transaction import Transaction

_OPENED = "graph opened"
_NODE_STARTED = "node started"
_GRAPH_TEXT = "graph.json"
_SOURCE_TEXT = "source.txt"
_NODE_TEXT = "node.json"


class _GraphTool(RecordType):
    """A graph's own task only holds notes. Its nodes are what commit."""

    name = "t2a-graph"
    task_prefix = "graph"


class GraphJournal(NamedTuple):
    id: str
    """The task that stands for this version of the graph."""
    signatures: dict[str, str]
    tasks: dict[str, str]
    """The task of each node that has one, unless it was cancelled."""

    def link(self, node_id: str, transaction: Transaction, task_id: str) -> None:
        text = dump_json({"id": node_id, "signature": self.signatures[node_id]})
        transaction.append("note", self.id, _NODE_STARTED, data={"task": task_id}, texts={_NODE_TEXT: text})


def open_journal(
    transaction: Transaction, graph: Graph, source: str, *, fresh: bool
) -> GraphJournal | Verdict:
    """Resume or start the journal of the graph that `source` names. Return a rejection if it has a secret."""
    document = dump_json({"nodes": [node.model_dump() for node in graph.values()]})
    source_text, signatures = source.encode(errors="backslashreplace"), _signatures(graph)
    openings = transaction.events(outcome=_OPENED)
    runs = (n for n in openings if transaction.text(n, _SOURCE_TEXT) == source_text)
    previous = next((load_task(transaction, note.task_id or "") for note in runs), None)
    started = _started(transaction, previous) if previous else {}
    tasks = {} if fresh else {node: started[key] for node, key in signatures.items() if key in started}
    if previous and not fresh and transaction.text(previous.input, _GRAPH_TEXT) == document:
        return GraphJournal(previous.id, signatures, tasks)

    texts = {INPUT_TEXT: b"Run " + source_text, _GRAPH_TEXT: document}
    task = steps.open_task(transaction, _GraphTool(), texts)
    if isinstance(task, Verdict):
        return task
    transaction.append(
        "note", task.id, _OPENED, data={"nodes": len(graph)}, texts={_SOURCE_TEXT: source_text}
    )
    journal = GraphJournal(task.id, signatures, tasks)
    for node_id, task_id in tasks.items():
        journal.link(node_id, transaction, task_id)
    for task_id in sorted(set(started.values()) - set(tasks.values())):
        cancel_task(transaction, task_id, f"{task.id} took the place of its graph")
    return journal


def _signatures(graph: Graph) -> dict[str, str]:
    """Hash each node with all that is upstream of it. Its result holds for as long as that hash does."""
    signatures: dict[str, str] = {}
    for name in sorter_of(graph).static_order():
        node = graph[name]
        upstream = sorted(signatures[other] for other in node.depends_on)
        content = [node.id, node.request, node.scopes, node.anchors, node.specialist, upstream]
        signatures[name] = hashlib.sha256(json.dumps(content).encode()).hexdigest()
    return signatures


def _started(view: View, run: Task) -> dict[str, str]:
    """Map the signature of each node that a run started to its task's id."""
    started = {}
    for note in run.of_type("note"):
        text = view.text(note, _NODE_TEXT) if note.outcome == _NODE_STARTED else None
        task = load_task(view, note.data["task"]) if text else None
        if text and task and not task.is_cancelled:
            started[json.loads(text)["signature"]] = task.id
    return started
