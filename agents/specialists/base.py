"""What a specialist is: a profile that says what it needs, and a `run` that proposes."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from t2a.agents.files.file_tools import TOOL_NAMES, ToolContext
from t2a.constraints.files.scopes import in_scope
from t2a.constraints.model.records import AgentProposal, RecordEnvelope, TaskSpec


class SpecialistRefused(ValueError):
    """A specialist cannot be registered or made, or asks for more than it may have."""


@dataclass(frozen=True)
class SpecialistProfile:
    specialist_id: str
    role: str
    allowed_scopes: tuple[str, ...] = ()
    """Empty for the task's scopes. Otherwise a part of them, to which the tools are then held."""
    tools: tuple[str, ...] = TOOL_NAMES
    receives_raw_user_text: bool = False
    persistent_memory: bool = False

    def admit(self, task: TaskSpec) -> tuple[str, ...]:
        """Return the scopes that this profile gets for a task, or raise with every reason to refuse it."""
        problems = []
        if not (self.specialist_id.strip() and self.role.strip()):
            problems.append("it needs a specialist_id and a role")
        if self.receives_raw_user_text:
            problems.append("it wants the user's raw text, and a specialist sees only the TaskSpec")
        if self.persistent_memory:
            problems.append("it wants lasting memory, and a specialist lives for one task")
        if isinstance(self.tools, str) or isinstance(self.allowed_scopes, str):
            problems.append('its tools and allowed_scopes must be tuples, such as ("grep",)')
        else:
            if unknown := [tool for tool in self.tools if tool not in TOOL_NAMES]:
                problems.append(f"it wants {', '.join(unknown)}, and the tools are {', '.join(TOOL_NAMES)}")
            if wider := [scope for scope in self.allowed_scopes if not in_scope(scope, task.allowed_scopes)]:
                problems.append(f"it wants {', '.join(wider)}, which is wider than the task's scopes")
        if problems:
            raise SpecialistRefused(f"Specialist {self.specialist_id!r} is refused: {'; '.join(problems)}.")
        return self.allowed_scopes or task.allowed_scopes


class BaseSpecialist(ABC):
    """Set `profile` and write `run`. An instance serves one task and is then thrown away."""

    profile: SpecialistProfile
    tools: ToolContext
    """Set by the registry before `run`, as is `cancel`."""
    cancel: threading.Event
    """Set when the answer is no longer wanted; a long `run` should look at it and return."""

    @abstractmethod
    def run(self, task: TaskSpec) -> list[AgentProposal]: ...

    def propose(
        self,
        task: TaskSpec,
        claim: str,
        *,
        evidence: Sequence[str] | None = None,
        kind: str = "analysis",
        confidence: float = 0.5,
        **fields: Any,
    ) -> AgentProposal:
        """Make a proposal, filling in its envelope, identity and provenance. `fields` sets any other field.

        The evidence defaults to the files that the tools read or matched.
        """
        provenance = self.tools.provenance
        if evidence is None:
            evidence = [item.path for item in provenance]
        cited = {*evidence, *(item.partition(":")[0] for item in evidence)}
        envelope = RecordEnvelope(
            actor=f"child:{self.profile.specialist_id}",
            target=task.task_id,
            cause=kind,
            result="proposed",
            visibility="review",
            scope_id=task.allowed_scopes[0],
            timestamp=None,
        )
        filled = {
            "envelope": envelope,
            "task_id": task.task_id,
            "child_agent_id": self.profile.specialist_id,
            "child_role": self.profile.role,
            "proposal_kind": kind,
            "claim": claim,
            "evidence": evidence,
            "evidence_provenance": [item for item in provenance if item.path in cited],
            "proposed_outputs": [kind],
            "required_anchor_text": " ".join(task.required_anchors),
            "confidence": confidence,
        }
        if unknown := sorted(fields.keys() - AgentProposal.model_fields.keys()):
            raise TypeError(f"AgentProposal has no field {', '.join(unknown)}")
        return AgentProposal.model_validate(filled | fields)
