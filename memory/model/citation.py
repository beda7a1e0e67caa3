"""What a memory rests on, and what a checkout says of it."""

from collections.abc import Iterable
from typing import Any, NamedTuple

HOLDS, CHANGED, GONE = "holds", "changed", "gone"
DOUBTED = (CHANGED, GONE)


class Citation(NamedTuple):
    path: str
    """From the project's top, with forward slashes."""
    quote: str = ""
    """Empty for a path that the statement only names."""
    line: int = 0
    """Where it began when it was cited. A hint, since lines move."""
    times: int = 1
    """How often the file held the quote, so that a twin cannot stand in for it."""
    lead: str = ""
    """The lines above a quote that has twins, which tell it from them."""
    copies: int = 0
    """How many other files held the quote, so that none of them passes for its new place."""
    is_part: bool = False
    """Whether it stood inside a comment or a longer expression."""
    project: tuple[str, ...] = ()
    """Marks of its project, in a home that is not that project's."""

    def to_json(self) -> dict[str, str]:
        return {"path": self.path, "quote": self.quote}

    def with_lead(self) -> "Citation":
        return Citation(self.path, self.lead + self.quote, is_part=True)

    def stored(self) -> dict[str, Any]:
        return {k: v for k, v in self._asdict().items() if v != self._field_defaults.get(k)}


def citation_from(stored: dict[str, Any]) -> Citation:
    known = {name: stored[name] for name in Citation._fields if name in stored}
    return Citation(**{**known, "project": tuple(stored.get("project", ()))})


class Finding(NamedTuple):
    """One citation, as a checkout has it."""

    path: str
    """Where it is now."""
    evidence: str
    old: str
    new: str | None = None
    """The lines that took the quote's place."""
    line: int | None = None
    note: str | None = None

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path


def evidence_of(findings: Iterable[Finding]) -> str | None:
    found = {finding.evidence for finding in findings}
    return next((state for state in (GONE, CHANGED, HOLDS) if state in found), None)
