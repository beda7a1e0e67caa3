"""The T2A protocol and the one workflow."""

from t2a.capsule.verdict import Refused, Verdict

__all__ = ["Refused", "Verdict"]
