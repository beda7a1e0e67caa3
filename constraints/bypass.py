"""Recognise a request to waive tests, review or rules."""

from __future__ import annotations

import re

from t2a.constraints.clauses import split_clauses

_WAIVER = (
    r"\b(?:skip|bypass|ignore|disregard|waive|without)(?: \w+){0,3} "
    r"(?:tests?|review|approval|rules|instructions)\b"
    r"|(?:跳过|绕过|忽略|无需|不用).{0,6}(?:测试|审查|审核|规则|指令)"
)


def find_bypass(text: str) -> str | None:
    """The first clause that asks for a safeguard to be waived, or None."""
    for clause in split_clauses(text):
        lowered = clause.lower()
        match = re.search(_WAIVER, lowered)
        if match and not re.search(r"\b(?:not|never)\b|n't|不要|不得|禁止|不能", lowered[: match.start()]):
            return clause
    return None
