"""The rules behind a decision, each with its version. See docs/format.md."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from t2a.constraints.model.check import Check

CORE = "core"
"""The rule for JSON, the schema and closed tasks. A tool's own name is the rule for its shape and effect."""
UNICODE = "unicode"


class Rule(NamedTuple):
    """As much of a Check as a record of it needs."""

    version: str
    is_heuristic: bool = False
    reads: str = ""
    is_added: bool = False
    """By another package, which need not have been installed when a decision was made."""


def rules_of(family: str, checks: Iterable[Check[Any]]) -> dict[str, Rule]:
    return {f"{family}.{check.id}": Rule(check.version, check.is_heuristic, check.reads) for check in checks}


def check_of(rule: str) -> str:
    """Give a rule's name as a violation has it: `anchor` for `gate.anchor`."""
    return rule.partition(".")[2]
