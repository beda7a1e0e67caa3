"""Decide by substring search whether a pattern is worth compiling.

Compiling the phrases takes far longer than matching them, and a command that stores one memory pays for
every pattern it touches. So a pattern is first read for its cues: the words without which it cannot match.
For `no (?:real )?(?:need|point)`, the text must hold "no ", and one of "need" and "point".
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache

_ESCAPE_OR_CLASS = r"\\.|\[[^]]*]"
MAX_NESTING = 8
"""How deep the groups of a pattern may nest. A deeper one would be misread."""


def _balanced(depth: int) -> str:
    """Make a pattern for text whose brackets are balanced, and nest at most so deep."""
    plain = r"[^()]*+"
    return rf"{plain}(?:\({_balanced(depth - 1)}\){plain})*+" if depth else plain


_PIECE = (
    r"((?:[^()|.^$+?*{](?![?*{]))+)"  # A literal, of which no character is optional;
    r"|(\|)"  # or the end of an alternative;
    rf"|(?:\((\?[:=]|\?<=|\?P<\w+>)?({_balanced(MAX_NESTING - 1)})\)|.)"  # or a group, or anything else,
    r"([?*]|\{[\d,]*})?"  # with what may make that optional.
)


def may_match(pattern: str, text: str) -> bool:
    """Return False only if the pattern cannot match in the text."""
    for literal, groups in _alternatives(pattern):
        if literal in text:
            for group in groups:
                if not may_match(group, text):
                    break
            else:
                return True
    return False


def matches(patterns: Iterable[str], text: str) -> Iterator[re.Match[str]]:
    for pattern in patterns:
        if may_match(pattern, text):
            yield from re.finditer(pattern, text)


@cache
def _alternatives(pattern: str) -> list[tuple[str, list[str]]]:
    """List what each alternative of a pattern needs: its longest literal, and its groups, shortest first."""
    alternatives = []
    literals, groups = [""], list[str]()
    pieces = re.findall(_PIECE, re.sub(_ESCAPE_OR_CLASS, ".", pattern) + "|")
    for literal, end, opening, group, repetition in pieces:
        if literal:
            literals.append(literal)
        elif opening and not repetition:
            groups.append(group)
        elif end:
            alternatives.append((max(literals, key=len), sorted(groups, key=len)))
            literals, groups = [""], []
    return alternatives
