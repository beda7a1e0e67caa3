"""The texts of one memory that stand side by side, because branches of the code differ.

Which of them a checkout is told is decided when reading, in `memory/evidence/telling.py`.
"""

from collections.abc import Sequence
from typing import NamedTuple

from t2a.memory.model.citation import CitationFinding, evidence_of
from t2a.memory.model.fields import Text

UNPROVEN = "unproven"
"""The mark of a text that kept citations which were broken where it was written. They never prove it."""
RETIRED = "retired"
"""The mark of a text that no longer applies wherever its citations are broken."""
RETIRED_IN = "retired in "
"""Before a digest of the code around a quote: the text no longer applies where that code is so."""
FLAGS = (UNPROVEN, RETIRED)
OWN = ""
"""Among a change's marks, stands for its own commit."""
_KEPT_CONFIRMATIONS = 32


class Wording(NamedTuple):
    """A text that no later one has replaced."""

    commit: str
    text: Text
    number: int
    """The memory's `version` when it was written."""
    is_earlier: bool = False
    """Whether a later text stands beside it."""
    concurrent: tuple[str, ...] = ()
    """The commits of the other wordings that it neither saw nor was seen by."""
    marks: tuple[str, ...] = ()
    """Any of FLAGS, and the digests of the surrounding code with which somebody confirmed it."""
    findings: tuple[CitationFinding, ...] = ()
    """What one checkout says of it. Never stored."""

    @property
    def evidence(self) -> str | None:
        return evidence_of(self.findings)


def left_beside(wordings: Sequence[Wording], commits: Sequence[str]) -> list[Wording]:
    """Keep the wordings that a new text does not replace."""
    return [
        each._replace(is_earlier=True, concurrent=tuple(c for c in each.concurrent if c in commits))
        for each in wordings
        if each.commit in commits
    ]


def marked(wording: Wording, given: Sequence[str], *, replaces: bool) -> Wording:
    """Add marks to a wording, or put them in place of its earlier ones."""
    held = dict.fromkeys(given if replaces else (*wording.marks, *given))
    confirmations = [mark for mark in held if mark not in FLAGS][-_KEPT_CONFIRMATIONS:]
    return wording._replace(marks=(*(flag for flag in FLAGS if flag in held), *confirmations))
