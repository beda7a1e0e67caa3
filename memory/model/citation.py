"""What a memory rests on, and what a checkout says of it."""

from collections.abc import Iterable
from typing import Any, NamedTuple

HOLDS, CHANGED, GONE = "holds", "changed", "gone"
DOUBTED = (CHANGED, GONE)
ELSEWHERE = "elsewhere"
"""This branch never had the lines, so the memory is about another."""
UNCHECKED = "unchecked"
"""t2a could not look."""
CODE_SUSPECT = "THE CODE MAY HAVE BROKEN THIS DECISION"


class Citation(NamedTuple):
    path: str
    """From the project's top, with forward slashes."""
    quote: str = ""
    """Empty for a path that the statement only names. With `is_name`, a name in the code."""
    line: int = 0
    """Where it began when it was cited. A hint, since lines move."""
    times: int = 1
    """How often the file held the quote, so that a twin cannot stand in for it."""
    lead: str = ""
    """Written only by 0.2: the lines above a quote that has twins."""
    copies: int = 0
    """Written only by 0.2: how many other files held the quote."""
    is_part: bool = False
    """Whether it stood inside a longer statement or a comment."""
    project: tuple[str, ...] = ()
    """Marks of its project, in a home that is not that project's."""
    in_comment: bool = False
    """Whether it stood inside a comment or a docstring, where it cannot be read as code."""
    is_name: bool = False
    """Whether it is a name that the statement uses. It holds while any file's code has that name."""
    branch: str = ""
    """A digest of the folder and the branch in which it was written."""
    file_digest: str = ""
    section: str = ""
    """A digest of the name of the function or section around it."""
    section_digest: str = ""
    """A digest of that section's code."""
    times_in_section: int = 0
    neighbours: str = ""
    """Short digests of the lines above and below it."""
    rule: str = ""
    """For the lines of an imported rule, the rule's key. `section` then digests its topic."""

    def to_json(self) -> dict[str, str]:
        return {"path": self.path, "quote": self.quote}

    def stored(self) -> dict[str, Any]:
        return {k: v for k, v in self._asdict().items() if v != self._field_defaults.get(k)}


def citation_from(stored: dict[str, Any]) -> Citation:
    known = {name: stored[name] for name in Citation._fields if name in stored}
    return Citation(**{**known, "project": tuple(stored.get("project", ()))})


class CitationFinding(NamedTuple):
    """One citation, as a checkout has it."""

    path: str
    """Where it is now."""
    evidence: str
    old: str
    new: str | None = None
    """The lines that took the quote's place."""
    line: int | None = None
    note: str | None = None
    moved_from: str | None = None
    context_changed: bool = False
    """Whether the quote holds, but the function or section around it has changed."""
    commit: str | None = None
    """The commit that broke it. `check` adds that commit's `subject` and `hunk`."""
    subject: str | None = None
    hunk: str | None = None

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path


def evidence_of(findings: Iterable[CitationFinding]) -> str | None:
    """Give the evidence of a memory, which is the worst of its citations'."""
    found = {finding.evidence for finding in findings}
    return next((state for state in (ELSEWHERE, GONE, CHANGED, UNCHECKED, HOLDS) if state in found), None)


def mark_of(findings: Iterable[CitationFinding], *, is_decision: bool = False) -> str | None:
    """Put a memory's evidence in a few words for its reader. None if there is nothing to warn of."""
    findings = list(findings)
    evidence = evidence_of(findings)
    if evidence in DOUBTED:
        return CODE_SUSPECT if is_decision else f"DOUBTED, source {evidence}"
    if evidence == HOLDS:
        return "nearby code changed" if any(finding.context_changed for finding in findings) else None
    return evidence
