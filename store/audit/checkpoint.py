"""A small proof of the head, kept elsewhere, which shows that history has only grown since.

An event's id covers the ids of its parents, so one id vouches for its whole past. Git's ids are no part
of the proof: a purge changes them, and must not void it.
"""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from t2a.store.audit.report import AuditReport, Problem
from t2a.store.cache.view import View
from t2a.store.errors import T2AError
from t2a.store.format.event import Json

TYPE = "t2a.checkpoint"
FORMAT = 1


class Checkpoint(NamedTuple):
    genesis: str | None
    """Names the ledger by one of its roots. None, like `head`, if it was empty."""
    head: str | None
    events: int
    at: str | None
    """The time of the head event."""
    commit: str | None = None
    """The head's Git commit. A clone that is sent this very commit need not build its history again."""

    def to_json(self) -> Json:
        return {"type": TYPE, "format": FORMAT, **self._asdict()}

    def check(self, report: AuditReport) -> None:
        """Add a problem to an audit's report, ahead of the others, unless its history continues this."""
        if fault := self._fault(report.roots, report.event_ids, report.events):
            report.problems.insert(0, Problem(self.head, fault))

    def require_in(self, view: View) -> None:
        """Raise unless the view's history continues this checkpoint."""
        roots = [root.id for root in view.events(types=["genesis"], oldest_first=True)]
        if fault := self._fault(roots, view.types_of([self.head or ""]), view.count()):
            raise T2AError(f"The ledger does not continue the checkpoint: {fault}")

    def _fault(self, roots: Sequence[str], event_ids: Collection[str], events: int) -> str | None:
        if self.head is None:
            return None
        if roots and self.genesis not in roots:
            return (
                f"the checkpoint is of the ledger that begins with {str(self.genesis)[:12]}, and this one "
                f"begins with {roots[0][:12]}. Either it is another ledger's checkpoint, or all of "
                "history was replaced. Check --home and the file."
            )
        if self.head in event_ids:
            return None
        return (
            f"the checkpoint's head, event {self.events:,} at {self.at}, is not among the "
            f"{events:,} here: history was truncated or rewritten. If the checkpoint comes from "
            "another replica, run `t2a sync` first; otherwise restore ledger.git from a remote or a backup."
        )


_EMPTY = Checkpoint(None, None, 0, None)


def checkpoint_of(view: View) -> Checkpoint:
    head, genesis = view.head(), next(view.events(types=["genesis"]), None)
    if head is None or genesis is None:
        return _EMPTY
    return Checkpoint(genesis.id, head.id, view.count(), head.at, view.git_commit(head.id))


def checkpoint_from(value: object) -> Checkpoint:
    """Read what `t2a checkpoint` or `t2a sync --json` printed. Raises ValueError with the cause."""
    if isinstance(value, dict) and "checkpoint" in value:
        value = value["checkpoint"]
    if not isinstance(value, dict) or value.get("type") != TYPE:
        raise ValueError(f'it has no "type": "{TYPE}"')
    if value.get("format") != FORMAT:
        raise ValueError(f"its format is not {FORMAT}; if a newer t2a made it, upgrade t2a-ledger")
    if missing := [name for name in ("genesis", "head", "events", "at") if name not in value]:
        raise ValueError(f'it has no "{missing[0]}"')
    checkpoint = Checkpoint._make(map(value.get, Checkpoint._fields))
    if checkpoint == _EMPTY:
        return checkpoint
    for name in ("genesis", "head"):
        if not (isinstance(value[name], str) and re.fullmatch("[0-9a-f]{64}", value[name])):
            raise ValueError(f'its "{name}" is not an event id of 64 hexadecimal digits')
    if type(checkpoint.events) is not int or not isinstance(checkpoint.at, str):
        raise ValueError('its "events" is not a whole number, or its "at" is not a time')
    return checkpoint
