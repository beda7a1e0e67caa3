"""Collections of checked records, for any program. Start at `Store`."""

from typing import TYPE_CHECKING

from t2a.schemas.lazy import lazy_exports

if TYPE_CHECKING:
    from t2a.capsule.protocol.verdict import Refused
    from t2a.capsule.tools.added_checks import record_check
    from t2a.capsule.tools.case import Proposed
    from t2a.records.collection import Collection
    from t2a.records.feed import Change, Snapshot
    from t2a.records.model import Record
    from t2a.records.store import Store

__all__ = ["Change", "Collection", "Proposed", "Record", "Refused", "Snapshot", "Store", "record_check"]
__getattr__ = lazy_exports(__name__)
