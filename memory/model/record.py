"""A memory as callers see it, at one moment."""

from typing import Any, NamedTuple

from t2a.memory.model.citation import HOLDS, Citation, Finding
from t2a.memory.model.state import ALIVE, State
from t2a.store.clock import stamp

_LAST_TIME = 253370764800.0  # The year 9999.


class MemoryRecord(NamedTuple):
    id: str
    topic: str
    statement: str
    confidence: float
    status: str
    """One of active, pruned, superseded, forgotten, conflict and purged."""
    pinned: bool
    keywords: tuple[str, ...]
    version: int
    sources: tuple[str, ...]
    """The latest `input` events that asserted it."""
    updated_at: str
    prunes_at: str | None
    conflicts: tuple[str, ...]
    """The statements of concurrent edits, until an update settles them."""
    merged_into: str | None
    home: str | None = None
    """Either "project" or "user", where a caller sees both homes."""
    citations: tuple[Citation, ...] = ()
    globs: tuple[str, ...] = ()
    evidence: str | None = None
    """In this checkout: holds, changed or gone. None if it cites and names nothing of this project."""
    findings: tuple[Finding, ...] = ()

    @property
    def faded(self) -> bool:
        """Pruned by age, though its quotes hold."""
        return self.status == "pruned" and self.evidence == HOLDS and bool(self.citations)

    def to_json(self) -> dict[str, Any]:
        fields = {
            k: list(value) if isinstance(value, tuple) else value for k, value in self._asdict().items()
        }
        fields["citations"] = [citation.to_json() for citation in self.citations]
        fields["findings"] = [finding._asdict() for finding in self.findings]
        fields["faded"] = self.faded
        return {k: value for k, value in fields.items() if value or k not in ("globs", "findings", "faded")}


def record_of(state: State, time: float, home: str | None = None) -> MemoryRecord:
    expiry = max(state.expiry(), state.strength.since)
    return MemoryRecord(
        state.id,
        state.text.topic,
        state.text.statement,
        round(state.confidence(time), 6),
        state.status(time),
        state.pinned,
        tuple(state.text.keywords),
        state.version,
        tuple(state.sources),
        stamp(state.changed),
        stamp(expiry) if state.life == ALIVE and expiry < _LAST_TIME else None,
        tuple(rival.statement for rival in state.rivals),
        state.merged_into,
        home,
        state.text.citations,
        state.text.globs,
    )
