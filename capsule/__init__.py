"""The T2A protocol and the one workflow. A tool author starts at `Question`."""

from typing import TYPE_CHECKING

from t2a.schemas.lazy import lazy_exports

if TYPE_CHECKING:
    from t2a.capsule.folder import Handoff
    from t2a.capsule.question import Question
    from t2a.capsule.verdict import Refused, Verdict

__all__ = ["Handoff", "Question", "Refused", "Verdict"]
__getattr__ = lazy_exports(
    __name__, {"Handoff": "folder", "Question": "question", "Refused": "verdict", "Verdict": "verdict"}
)
