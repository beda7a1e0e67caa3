"""Run a task graph on threads. Each node is a task of `ask`, and the ledger is the only memory of the run."""

import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from t2a.agents.ask.notes import CANCELLED, STOPPED, cancel_task, close_specialist, reason_texts
from t2a.agents.ask.observe import earlier_result
from t2a.agents.ask.running import working_on
from t2a.agents.command.answer_capsule import launch
from t2a.agents.command.grants import permit_launch, require_command
from t2a.agents.graph.journal import open_journal
from t2a.agents.graph.spec import Graph, Node, sorter_of
from t2a.agents.issue import TaskPlan, issue
from t2a.agents.specialists.registry import AgentRegistry
from t2a.agents.specialists.run import run_specialist
from t2a.capsule.protocol.screening import withheld_if_secret
from t2a.capsule.protocol.verdict import Refused, Verdict
from t2a.capsule.reading.inspect import inspect
from t2a.capsule.workflow.submit_folder import submit_folder
from t2a.capsule.workflow.workflow import Workflow
from t2a.constraints.model.violation import Violation
from t2a.store.cache.view import View
from t2a.store.errors import StoreError, T2AError
from t2a.store.format.event import Json
from t2a.store.ledger.transaction import Transaction

NodeState = Literal["committed", "rejected", "failed", "cancelled", "waiting", "blocked"]
"""`waiting` is for an agent's answer or an approval; `blocked` is behind a node that has not committed."""
_FOR_THE_HOST = "waits for its output.json"


class NodeReport(NamedTuple):
    id: str
    state: NodeState
    message: str
    task_id: str | None
    task_dir: Path | None
    violations: tuple[Violation, ...]
    resumed: bool
    """Committed before this run."""

    def to_json(self) -> Json:
        violations = [violation.to_json() for violation in self.violations]
        return {**self._asdict(), "task_dir": self.task_dir and str(self.task_dir), "violations": violations}


class GraphResult(NamedTuple):
    verdict: Verdict
    """Of the whole. If it is `needs_approval`, its task is the launch to approve."""
    graph_id: str
    nodes: dict[str, NodeReport]

    @property
    def status(self) -> str:
        return self.verdict.status

    def to_json(self) -> Json:
        nodes = [node.to_json() for node in self.nodes.values()]
        return {**self.verdict.to_json(), "graph_id": self.graph_id, "nodes": nodes}


class GraphRun:
    """One run of a graph. Independent nodes run in parallel, and a specialist's failure stops them all."""

    def __init__(
        self,
        workflow: Workflow,
        registry: AgentRegistry,
        plans: dict[str, TaskPlan],
        graph: Graph,
        source: str,
        fresh: bool,
    ) -> None:
        self._workflow, self._registry, self._graph, self._plans = workflow, registry, graph, plans
        journal = workflow.write(lambda transaction: open_journal(transaction, graph, source, fresh=fresh))
        if isinstance(journal, Verdict):
            raise Refused(journal)
        self._journal, self._tasks = journal, journal.tasks
        self._resumed = workflow.read(lambda view: {n for n in self._tasks if view.commit_of(self._tasks[n])})
        self._reports = {name: self._report(name, "cancelled") for name in graph}
        self._cancel, self._why_cancelled = threading.Event(), "the run was interrupted"
        self._unannounced = list(graph)
        self._approval: Verdict | None = None
        if launches := sum(plans[name].specialist == "command" for name in graph.keys() - self._resumed):
            self._command = require_command(workflow)
            purpose = f"Launch the agent command for {launches} of the nodes of {source}"
            self._approval = permit_launch(workflow, self._command, journal.id, purpose, once=False)

    def run(self, parallel: int, on_node: Callable[[NodeReport], None]) -> GraphResult:
        """Run every node, and pass each to `on_node` on this thread. Ctrl-C cancels the rest, then raises."""
        try:
            self._schedule(parallel, on_node)
        finally:
            if self._cancel.is_set():
                self._workflow.write(self._record_cancellations)
            for name in self._unannounced:  # Ctrl-C leaves some.
                on_node(self._reports[name])
        states = {node.state for node in self._reports.values()}
        if states == {"committed"}:
            verdict = Verdict("committed", self._journal.id)
        elif states <= {"committed", "waiting", "blocked"}:
            verdict = self._approval or Verdict("pending", self._journal.id)
        else:
            verdict = Verdict("rejected", self._journal.id)
        return GraphResult(verdict, self._journal.id, self._reports)

    def _schedule(self, parallel: int, on_node: Callable[[NodeReport], None]) -> None:
        """Settle each node once its dependencies are settled. No node is still running on return."""
        sorter, running = sorter_of(self._graph), set[Future[NodeReport]]()
        sorter.prepare()
        with ThreadPoolExecutor(parallel, thread_name_prefix="t2a-node") as pool:
            try:
                while sorter.is_active():
                    running |= {pool.submit(self._settle, self._graph[name]) for name in sorter.get_ready()}
                    # Without a timeout, Ctrl-C could not interrupt this on Windows.
                    done, running = wait(running, timeout=0.5, return_when=FIRST_COMPLETED)
                    for report in map(Future.result, done):
                        sorter.done(report.id)
                        self._unannounced.remove(report.id)
                        on_node(report)
            except BaseException:
                self._cancel.set()
                raise

    def _settle(self, node: Node) -> NodeReport:
        try:
            report = self._attempt(node)
        except StoreError:
            raise
        except Exception as error:  # Whatever went wrong, the run must end in a report of every node.
            reason = str(error) if isinstance(error, T2AError) else f"{type(error).__name__}: {error}"
            report = self._report(node.id, "failed", withheld_if_secret(reason))
            if report.task_id:
                close_specialist(self._workflow, report.task_id, "failed", reason)
        # The host can correct its answer, so its rejection holds up only the nodes behind it.
        is_repairable = report.violations and self._plans[node.id].specialist == "host"
        if report.state in ("rejected", "failed") and not (is_repairable or self._cancel.is_set()):
            self._why_cancelled = f"{node.id} {'failed' if report.state == 'failed' else 'was rejected'}"
            self._cancel.set()
        self._reports[node.id] = report
        return report

    def _attempt(self, node: Node) -> NodeReport:
        if node.id in self._resumed:
            # The last run may have been killed between the commit and this note.
            close_specialist(self._workflow, self._tasks[node.id], "committed")
            return self._report(node.id, "committed", "committed by an earlier run")
        if self._cancel.is_set():
            return self._report(node.id, "cancelled")
        if awaited := [name for name in node.depends_on if self._reports[name].state != "committed"]:
            return self._report(node.id, "blocked", f"waits for {', '.join(awaited)}")
        if self._plans[node.id].specialist == "command" and self._approval:
            return self._report(node.id, "waiting", f"waits for the approval of {self._approval.task_id}")
        verdict = self._answer(node)
        if STOPPED in verdict.violations:
            return self._report(node.id, "cancelled")
        if verdict.status == "pending":
            return self._report(node.id, "waiting", _FOR_THE_HOST)
        if verdict.status == "committed":
            return self._report(node.id, "committed")
        has_no_answer = any(v.check in ("specialist", "agent_command") for v in verdict.violations)
        report = self._report(node.id, "failed" if has_no_answer else "rejected")
        return report._replace(violations=verdict.violations)

    def _answer(self, node: Node) -> Verdict:
        """Have a node's specialist answer its task, which is issued now unless an earlier run did so."""
        workflow, plan = self._workflow, self._plans[node.id]
        if task_id := self._tasks.get(node.id):
            folder = inspect(workflow, workflow.home.tasks / task_id).folder.path  # This restores a lost one.
        else:
            earlier = workflow.read(lambda view: self._earlier_results(view, node))
            handoff = issue(workflow, plan, earlier, partial(self._journal.link, node.id))
            task_id = self._tasks[node.id] = handoff.task_id
            folder = handoff.task_dir
        if plan.specialist == "host":
            return submit_folder(workflow, folder)
        with working_on(workflow.home, task_id, self._cancel, wait=True):  # `t2a answer` may have it.
            if workflow.read(lambda view: view.commit_of(task_id)):
                return Verdict("committed", task_id)
            if plan.specialist == "command":
                return launch(workflow, self._command, task_id, folder, "commit", self._cancel)
            return run_specialist(workflow, self._registry, plan.specialist, task_id, self._cancel)

    def _earlier_results(self, view: View, node: Node) -> list[Json]:
        """List the results of a node's dependencies and all patches further upstream, in applying order."""
        order, upstream = list(sorter_of(self._graph).static_order()), set(node.depends_on)
        for name in reversed(order):
            upstream.update(self._graph[name].depends_on if name in upstream else ())
        found = ((n, earlier_result(view, self._tasks[n])) for n in order if n in upstream)
        return [result for n, result in found if result and (n in node.depends_on or result["patch_hunks"])]

    def _record_cancellations(self, transaction: Transaction) -> None:
        """Cancel the open nodes of a stopped run. The host's tasks stay open: an agent may be at work."""
        unfinished = ("cancelled", "waiting", "blocked")
        for name in [report.id for report in self._reports.values() if report.state in unfinished]:
            self._reports[name] = self._report(name, "cancelled", self._why_cancelled)
            if name not in self._tasks:
                texts = reason_texts(f"{name} was not started: {self._why_cancelled}")
                transaction.append("note", self._journal.id, CANCELLED, texts=texts)
            elif transaction.commit_of(self._tasks[name]):
                self._reports[name] = self._report(name, "committed")
            elif self._plans[name].specialist == "host":
                self._reports[name] = self._report(name, "waiting", _FOR_THE_HOST)
            else:
                cancel_task(transaction, self._tasks[name], self._why_cancelled)

    def _report(self, node_id: str, state: NodeState, message: str = "") -> NodeReport:
        task_id = self._tasks.get(node_id)
        folder = self._workflow.home.tasks / task_id if task_id else None
        return NodeReport(node_id, state, message, task_id, folder, (), node_id in self._resumed)
