"""Memories with what the workspace's files say of them now, and what their buttons may offer."""

import json
from collections.abc import Sequence

from t2a.capsule.reading.preview import preview_direct
from t2a.capsule.workflow.workflow import Workflow
from t2a.constraints.model.violation import Violation
from t2a.memory.evidence.checkout import Checkout
from t2a.memory.evidence.git import GitFailed
from t2a.memory.evidence.here import Here
from t2a.memory.evidence.project import Project
from t2a.memory.evidence.telling import explained, told
from t2a.memory.evidence.tips import holding_by_tip
from t2a.memory.model.citation import HOLDS, CitationFinding
from t2a.memory.model.record import MemoryRecord, record_of
from t2a.memory.model.state import State
from t2a.memory.model.versions import TOOL_NAME
from t2a.memory.model.wordings import Wording
from t2a.store.format.event import Json
from t2a.web.visit import Site


def weighed(site: Site, states: Sequence[State], time: float) -> tuple[list[MemoryRecord], str | None]:
    """Compare this home's memories with the files. If they cannot be read, also say why."""
    checkout = Checkout(site.workflow.home, site.pipeline.workspace)
    records = [record_of(explained(checkout, state), time) for state in told(checkout, states)]
    return records, str(checkout.failure) if checkout.failure else None


def branches_told(site: Site, state: State) -> list[tuple[Wording | None, list[str]]]:
    """List each standing wording, newest first, with the local branches where it holds; then the others."""
    if not (state.is_watched and Here(site.pipeline.workspace).shows(state)):
        return []
    try:
        tips = holding_by_tip(Project(site.workflow.home, site.pipeline.workspace).files, state.wordings)
    except GitFailed:  # The page says why beside the citations.
        return []
    wordings = (*reversed(state.wordings), None) if tips else ()
    return [(wording, [name for name, holding in tips.items() if holding == wording]) for wording in wordings]


def citation_now(finding: CitationFinding) -> str | None:
    """For a form: the lines that stand in a citation's place now, as JSON. None if there are none."""
    quote = finding.old if finding.evidence == HOLDS else finding.new
    return json.dumps({"path": finding.path, "quote": quote, "line": finding.line}) if quote else None


def refusal_of(workflow: Workflow, record: MemoryRecord, action: str, side: str | None) -> Violation | None:
    """Run the checks on what a memory's button would propose. `side` is the statement that it keeps."""
    operation: Json = {"op": action, "memory_id": record.id}
    if action in ("settle", "recite"):
        operation |= {"op": "update", "statement": side or record.statement}
    if cites := action == "recite":
        citations = (citation_now(finding) for finding in record.findings if finding.old)
        operation["citations"] = [json.loads(each) for each in citations if each]
    tool, proposal = workflow.tools[TOOL_NAME], {"operations": [operation]}
    preview = workflow.read(lambda view: preview_direct(tool, view, proposal, limit=0, observes=cites))
    return next(iter(preview.refusals), None)
