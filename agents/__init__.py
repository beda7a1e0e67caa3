"""The request pipeline: firewall, registry, specialists, scoped tools and task graphs."""

from typing import TYPE_CHECKING

from t2a.schemas.lazy import lazy_exports

if TYPE_CHECKING:
    from t2a.agents.pipeline import Pipeline, Result
    from t2a.agents.registry import AgentRegistry
    from t2a.agents.specialist import BaseSpecialist, SpecialistProfile
    from t2a.agents.tools import ToolContext

__all__ = ["AgentRegistry", "BaseSpecialist", "Pipeline", "Result", "SpecialistProfile", "ToolContext"]

__getattr__ = lazy_exports(
    __name__,
    {
        "AgentRegistry": "registry",
        "BaseSpecialist": "specialist",
        "Pipeline": "pipeline",
        "Result": "pipeline",
        "SpecialistProfile": "specialist",
        "ToolContext": "tools",
    },
)
