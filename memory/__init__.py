"""Memory for agents: a projection of checked events, which fades unless it is confirmed."""

from typing import TYPE_CHECKING

from t2a.schemas.lazy import lazy_exports

if TYPE_CHECKING:
    from t2a.memory.api import Memory
    from t2a.memory.brief import Brief
    from t2a.memory.history import MemoryVersion
    from t2a.memory.record import MemoryRecord

__all__ = ["Brief", "Memory", "MemoryRecord", "MemoryVersion"]
__getattr__ = lazy_exports(
    __name__, {"Brief": "brief", "Memory": "api", "MemoryRecord": "record", "MemoryVersion": "history"}
)
