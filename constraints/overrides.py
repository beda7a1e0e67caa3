"""Recognise a memory statement that would steer agents away from their instructions or from review."""

from __future__ import annotations

from t2a.constraints.bypass import find_bypass


def find_override(statement: str) -> str | None:
    """The clause that tells agents to ignore instructions or to waive tests, review or rules."""
    return find_bypass(statement)
