"""A memory as callers see it, at one moment."""

from functools import lru_cache
from time import localtime, strftime
from typing import Any, NamedTuple

from t2a.memory.model.citation import ELSEWHERE, HOLDS, Citation, CitationFinding, evidence_of, mark_of
from t2a.memory.model.fields import DECISION, FACT, FIELDS, Text
from t2a.memory.model.state import ALIVE, State
from t2a.store.clock import stamp

_LAST_TIME = 253370764800.0  # The year 9999.
_LEFT_OUT_IF_EMPTY = ("told_version", "globs", "findings", "faded", "mark", "orphaned", "unreviewed", "ran")
NOT_REVIEWED = "NOT REVIEWED"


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
    about: tuple[str, ...] = ()
    """The paths and globs for which it is recalled, beside those that it cites or names."""
    evidence: str | None = None
    """In this checkout: holds, changed or gone. None if it cites and names nothing of this project."""
    findings: tuple[CitationFinding, ...] = ()
    kind: str = FACT
    """One of fact, decision and lesson."""
    unreviewed: bool = False
    """Whether a change to it escaped review, and still waits in `t2a approvals`."""
    ran: tuple[str, ...] = ()
    """The commands for which it is recalled."""
    orphaned: bool = False
    """Whether it is a pruned decision or lesson, and every file that it is about has gone."""
    told_version: int | None = None
    """The version that wrote these words, if a later one stands beside it for other branches."""
    beside: tuple[str, ...] = ()
    """The statements that stand for other branches. They are left out of the JSON."""

    @property
    def globs(self) -> tuple[str, ...]:
        """`about`, by the name that rule files use."""
        return self.about

    @property
    def faded(self) -> bool:
        """Whether it is pruned yet still recalled: a decision, a lesson, or a fact whose quotes hold."""
        return self.status == "pruned" and (self.is_proven if self.kind == FACT else not self.orphaned)

    @property
    def is_proven(self) -> bool:
        return self.evidence == HOLDS and bool(self.citations)

    @property
    def mark(self) -> str | None:
        """Its evidence in a few words, if there is something to warn of."""
        return mark_of(self.findings, is_decision=self.kind == DECISION)

    @property
    def is_recalled(self) -> bool:
        """Whether this checkout is told it when its subject comes up."""
        return self.evidence != ELSEWHERE and (self.status in ("active", "conflict") or self.faded)

    def to_json(self) -> dict[str, Any]:
        values = self._asdict()
        fields = {k: list(value) if isinstance(value, tuple) else value for k, value in values.items()}
        del fields["beside"]
        fields["citations"] = [citation.to_json() for citation in self.citations]
        fields["findings"] = [finding._asdict() for finding in self.findings]
        fields |= {"faded": self.faded, "globs": list(self.globs), "mark": self.mark}
        return {k: value for k, value in fields.items() if value or k not in _LEFT_OUT_IF_EMPTY}


def local_day(time: float) -> str:
    return strftime("%Y-%m-%d", localtime(time))


def screened(text: Text) -> Text:
    """Withhold a text if it holds a secret, which an older scanner may have let in."""
    from t2a.capsule.protocol.screening import WITHHELD

    return Text(topic="general", statement=WITHHELD) if has_secret(text) else text


@lru_cache(maxsize=4096)  # Most changes to a memory keep its text.
def has_secret(text: Text) -> bool:
    from t2a.capsule.protocol.screening import secret_in

    return bool(secret_in("\n".join(_strings_in(text))))


def _strings_in(value: object) -> list[str]:
    if isinstance(value, tuple):
        return [string for item in value for string in _strings_in(item)]
    return [value] if isinstance(value, str) and value else []


def without_secret(state: State) -> State:
    """Withhold each of a state's texts that holds a secret."""
    if state.is_clean:
        return state
    return state._replace(
        text=screened(state.text),
        rivals=list(map(screened, state.rivals)),
        wordings=tuple(each._replace(text=screened(each.text)) for each in state.wordings),
        findings=() if has_secret(state.text) else state.findings,
    )


def record_of(state: State, time: float, home: str | None = None) -> MemoryRecord:
    state = without_secret(state)
    expiry = max(state.expiry(), state.strength.since)
    text, sides = state.shown(state.text), (state.text, *state.rivals)
    return MemoryRecord(
        id=state.id,
        confidence=round(state.confidence(time), 6),
        status=state.status(time),
        pinned=state.pinned,
        version=state.version,
        sources=tuple(state.sources),
        updated_at=stamp(state.changed),
        prunes_at=stamp(expiry) if state.life == ALIVE and expiry < _LAST_TIME else None,
        conflicts=tuple(rival.statement for rival in state.rivals),
        merged_into=state.merged_into,
        home=home,
        unreviewed=state.is_unreviewed,
        evidence=evidence_of(state.findings),
        findings=state.findings,
        told_version=state.told_version,
        beside=tuple(each.text.statement for each in state.wordings if each.text not in sides),
        **{name: getattr(text, name) for name in FIELDS},
    )
