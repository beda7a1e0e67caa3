"""Records, checks and policy as pure functions: no I/O, clock or randomness."""

from typing import TYPE_CHECKING

from t2a.schemas.lazy import lazy_exports

if TYPE_CHECKING:
    from t2a.constraints.check_ids import RULESET
    from t2a.constraints.gate import check
    from t2a.constraints.plugins import load_plugins
    from t2a.constraints.records import (
        AgentProposal,
        CheckedRecord,
        EvidenceProvenance,
        PatchHunk,
        RecordEnvelope,
        TaskSpec,
    )
    from t2a.constraints.registry import Finding, Submission, gate_check
    from t2a.constraints.violation import Violation
    from t2a.constraints.workspace import workspace_facts, workspace_paths

__all__ = [
    "RULESET",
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

__getattr__ = lazy_exports(
    __name__,
    {
        "RULESET": "check_ids",
        "AgentProposal": "records",
        "CheckedRecord": "records",
        "EvidenceProvenance": "records",
        "Finding": "registry",
        "PatchHunk": "records",
        "RecordEnvelope": "records",
        "Submission": "registry",
        "TaskSpec": "records",
        "Violation": "violation",
        "check": "gate",
        "gate_check": "registry",
        "load_plugins": "plugins",
        "workspace_facts": "workspace",
        "workspace_paths": "workspace",
    },
)
