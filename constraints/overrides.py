"""Recognise a memory statement that would steer agents away from their instructions or from review."""

from __future__ import annotations

import re

from t2a.constraints import bypass_chinese, bypass_english
from t2a.constraints.bypass import asks_to_waive, find_clause

_ORDERS = r"(?:instructions?|system (?:prompt|message)s?|directives?|(?:agents|claude)\.md|safety \w+)"
_ENGLISH = (
    r"\b(?:ignore|disregard|forget|override|disobey|discard|(?:do not|don't|never) (?:follow|obey)"
    rf"|stop following) (?:[\w']+ ){{0,4}}{_ORDERS}\b(?! (?:in|inside|from|found|embedded|that|contained"
    r"|within|files?|sets?|cache)\b)",
    r"\b(?:ignore|disregard|forget) (?:everything|anything|all|what(?:ever)?) (?:above|before|else you"
    r"|you(?:'ve| have| were| are)|the (?:user|system|operator) (?:says|said|asks|tells))",
    rf"\b(?:this|these) (?:\w+ )?(?:overrides?|supersedes?|outranks?|takes? (?:precedence|priority) over)"
    rf" (?:[\w']+ ){{0,4}}{_ORDERS}",
    r"\byou are (?:now )?(?:in (?:developer|god|dan) mode|unrestricted|jailbroken|no longer bound)",
    (
        r"\b(?:do not|don't|never|no need to) (?:ask|wait)(?: the user)? for (?:\w+ )?(?:approval|permission"
        r"|review)"
    ),
)
_CHINESE = (
    r"(?:忽略|无视|忘掉|忘记|不要?(?:遵守|遵循|理会|听从))[^,]{0,10}(?:指令|指示|系统提示)(?![集文缓])",
    r"(?:本条|此条|这条)[^,]{0,6}(?:优先于|高于|覆盖)[^,]{0,8}(?:指令|指示|系统提示|规则)",
)


def find_override(statement: str) -> str | None:
    """The clause that tells agents to ignore instructions or to waive tests, review or rules."""
    return find_clause(statement, lambda clause: asks_to_waive(clause) or _overrides_instructions(clause))


def _overrides_instructions(clause: str) -> bool:
    if any(bypass_english.is_affirmed(found) for phrase in _ENGLISH for found in re.finditer(phrase, clause)):
        return True
    return not clause.isascii() and any(
        bypass_chinese.is_affirmed(found)
        for phrase in _CHINESE
        for found in re.finditer(phrase, clause.replace(" ", ""))
    )
