"""Records, checks and policy as pure functions: no I/O, clock or randomness."""

from typing import TYPE_CHECKING

from t2a.schemas.lazy import lazy_exports

if TYPE_CHECKING:
    from t2a.constraints.files.facts import workspace_facts, workspace_paths
    from t2a.constraints.gate.plugins import load_plugins
    from t2a.constraints.gate.registry import Finding, Submission, gate_check
    from t2a.constraints.gate.run import check
    from t2a.constraints.model.records import (
        AgentProposal,
        CheckedRecord,
        EvidenceProvenance,
        PatchHunk,
        RecordEnvelope,
        TaskSpec,
    )
    from t2a.constraints.model.violation import Violation

__all__ = [
    "AgentProposal",
    "CheckedRecord",
    "EvidenceProvenance",
    "Finding",
    "PatchHunk",
    "RecordEnvelope",
    "Submission",
    "TaskSpec",
    "Violation",
    "check",
    "gate_check",
    "load_plugins",
    "workspace_facts",
    "workspace_paths",
]

__getattr__ = lazy_exports(__name__)
