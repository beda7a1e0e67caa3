"""The pipeline for Python callers. The CLI and the dashboard are thin views over this class."""

import logging
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from t2a.agents.ask import records, stored_patch
from t2a.agents.ask.running import is_running, working_on
from t2a.agents.ask.tool import AskTool
from t2a.agents.command.answer_capsule import answer_capsule
from t2a.agents.command.grants import require_command
from t2a.agents.firewall.read import Intent, read_request
from t2a.agents.graph.run import GraphResult, GraphRun, NodeReport
from t2a.agents.graph.spec import Graph, load_graph, parse_graph
from t2a.agents.issue import TaskPlan, build_task, find_workspace, issue
from t2a.agents.specialists.registry import AgentRegistry
from t2a.agents.specialists.run import run_specialist
from t2a.capsule.protocol.folder import Handoff
from t2a.capsule.protocol.json_text import answer_bytes
from t2a.capsule.protocol.limits import request_bytes
from t2a.capsule.protocol.screening import secret_in
from t2a.capsule.protocol.verdict import Refused, Verdict
from t2a.capsule.workflow.workflow import Closing, Workflow
from t2a.constraints.model.records import AgentProposal, CheckedRecord, TaskSpec
from t2a.store.errors import InputError
from t2a.store.home import HomeLike


class Result(NamedTuple):
    """What became of a request."""

    intent: Intent
    """The firewall's reading: `objective`, `pressure`, `assertions`, and the `reply` if there is no task."""
    task: TaskSpec | None = None
    specialist: str | None = None
    handoff: Handoff | None = None
    verdict: Verdict | None = None
    record: CheckedRecord | None = None
    """Only once it is committed."""

    @property
    def status(self) -> str:
        """Give the verdict's status or, if no task was made, the reason: small_talk, no_goal or no_scope."""
        return self.verdict.status if self.verdict else self.intent.kind


class Pipeline(Closing):
    """Turns requests into checked records in one home. Safe to share between threads.

    Wrong usage raises InputError, a store that cannot be used StoreError, and a secret in a request Refused.
    """

    def __init__(
        self,
        home: HomeLike | Workflow = None,
        *,
        registry: AgentRegistry | None = None,
        workspace: str | os.PathLike[str] | None = None,
        actor: str | None = None,
    ) -> None:
        """Scopes are relative to `workspace`, by default the current folder."""
        self.registry = registry or AgentRegistry()
        self.workspace = find_workspace(workspace)
        self._workflow = home if isinstance(home, Workflow) else Workflow(home, actor)

    def close(self) -> None:
        self._workflow.close()

    def submit(
        self,
        request: str,
        scopes: Sequence[str] = (),
        anchors: Sequence[str] = (),
        *,
        specialist: str | None = None,
        requires_tests: bool = True,
        requires_evidence_provenance: bool = False,
        on_task: Callable[[str], None] = lambda task_id: None,
    ) -> Result:
        """Turn a request into a task, have a specialist answer it, and take the answer through the gate.

        A task that no specialist matches goes to the host: answer `result.handoff` and call `commit`.
        `on_task` is given the task's id before its specialist starts.
        """
        if secret_in(request_bytes(request)):  # Its rejection is recorded, even if it would make no task.
            raise Refused(self._workflow.direct(self._workflow.tools[AskTool.name], request, lambda *_: {}))
        intent = read_request(request, scopes)
        if intent.kind != "task":
            return Result(intent)
        task = build_task(
            intent,
            scopes,
            anchors,
            self.workspace,
            requires_tests=requires_tests,
            requires_evidence_provenance=requires_evidence_provenance,
        )
        plan = TaskPlan(request, intent, task, self.registry.choose(task, specialist), self.workspace)
        if plan.specialist == "command":
            require_command(self._workflow)
        handoff = issue(self._workflow, plan)
        task_id, verdict = handoff.task_id, Verdict("pending", handoff.task_id)
        on_task(task_id)
        if plan.specialist == "command":
            verdict = self.answer(handoff.task_dir)
        elif plan.specialist != "host":
            with working_on(self._workflow.home, task_id) as cancel:
                verdict = run_specialist(self._workflow, self.registry, plan.specialist, task_id, cancel)
        task = plan.task_named(task_id)
        return Result(intent, task, plan.specialist, handoff, verdict, self.record(task_id))

    def commit(self, task_id: str, proposal: Any) -> Verdict:
        """Gate and commit an AgentProposal, given as a record, a JSON value, or the text of one."""
        output = proposal.model_dump() if isinstance(proposal, AgentProposal) else proposal
        return self._workflow.submit(task_id, answer_bytes(output))

    def answer(self, task_dir: str | os.PathLike[str], *, commit: bool = True) -> Verdict:
        """Have the approved agent command answer a capsule of any tool."""
        return answer_capsule(self._workflow, task_dir, commit=commit)

    def run(
        self,
        graph: str | os.PathLike[str] | dict[str, Any],
        *,
        parallel: int = 4,
        fresh: bool = False,
        on_node: Callable[[NodeReport], None] = lambda node: None,
    ) -> GraphResult:
        """Run or resume a graph: a file's path, or what such a file holds. `fresh` starts it over."""
        if parallel < 1:
            raise InputError(f"At least one node must run at a time, not {parallel}.")
        if isinstance(graph, str | os.PathLike):
            nodes, name = load_graph(Path(graph)), os.path.realpath(graph)
        else:
            nodes = parse_graph(graph)
            name = f"the graph of {', '.join(sorted(nodes))}"
        plans, source = self._plan_nodes(nodes), f"{name} in {self.workspace}"
        if is_running(self._workflow.home, source):
            logging.getLogger("t2a").warning("Another run of this graph is at work. Waiting for it to end.")
        with working_on(self._workflow.home, source, wait=True):
            return GraphRun(self._workflow, self.registry, plans, nodes, source, fresh).run(parallel, on_node)

    def record(self, task_id: str) -> CheckedRecord | None:
        commit = self._workflow.read(lambda view: view.commit_of(records.find_ask(view, task_id).id))
        proposal = commit and self._workflow.read(lambda view: records.committed_proposal(view, commit))
        return CheckedRecord.model_validate({"proposal": proposal, "accepted": True}) if proposal else None

    def records(self, *, specialist: str | None = None, at: str | None = None) -> list[CheckedRecord]:
        """List the checked records that were not purged, oldest first. `specialist` is who answered."""
        newest_first = self._workflow.read(lambda view: list(records.entries(view)), at)
        wanted = (e for e in newest_first[::-1] if e["proposal"] and specialist in (None, e["specialist"]))
        return [CheckedRecord.model_validate(entry) for entry in wanted]

    def patch(self, task_id: str) -> bytes:
        """Return a checked record's hunks as a diff for `git apply`."""
        return self._workflow.read(lambda view: stored_patch.patch(view, task_id))

    def _plan_nodes(self, graph: Graph) -> dict[str, TaskPlan]:
        """Take each node through the firewall and routing, so that a graph is refused whole or not at all."""
        plans, problems = {}, []
        for name, node in graph.items():
            try:
                request_bytes(node.request)
                intent = read_request(node.request, node.scopes)
                task = build_task(intent, node.scopes, node.anchors, self.workspace)
                specialist = self.registry.choose(task, node.specialist)
                plans[name] = TaskPlan(node.request, intent, task, specialist, self.workspace)
            except InputError as error:
                problems.append(f"Node {name!r} cannot become a task. {error}")
        if problems:
            raise InputError("\n".join(problems))
        return plans
