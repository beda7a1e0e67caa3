"""Look up a home's receipts, together with what its open sessions have yet to put on record."""

import json
from collections.abc import Iterable, Iterator

from t2a.memory.sessions.contents import Firing, Receipt, stored
from t2a.memory.sessions.journal import key_of, open_journals
from t2a.memory.sessions.pending import session_so_far, unreceipted
from t2a.store.cache.view import View
from t2a.store.format.event import Json, unsalted

_LABELLED = """SELECT session FROM receipt_labels(?) CROSS JOIN receipts ON number = receipt_labels.rowid
    WHERE receipt_labels.rowid >= ? AND at >= ? ORDER BY """
_BY_ARRIVAL, _BY_CLOCK = "receipt_labels.rowid DESC", "at DESC, session"


class Receipts:
    """The receipts from a time on, which is in its stored form."""

    def __init__(self, view: View, since: str = "") -> None:
        self.view, self._since, self._db = view, since, view.tables_of("receipts")
        query = "SELECT min(number) FROM receipts INDEXED BY receipts_by_time WHERE at >= ?"
        self._first = self._db.execute(query, (since,)).fetchone()[0] if since else 0
        self._open = {each.session: each for each in _open_sessions(view) if each.at >= since}
        self._open_labels = {session: set(each.labels()) for session, each in self._open.items()}

    def sessions(self, *labels: str, by_clock: bool = False) -> Iterator[str]:
        """Yield the sessions that have any of these `Receipt.labels`, latest first. One may come again.

        The order is that of arrival here. `by_clock` sorts them instead, so that all replicas agree.
        """
        query = _LABELLED + (_BY_CLOCK if by_clock else _BY_ARRIVAL)
        for label in labels:
            yield from (session for session, own in self._open_labels.items() if label in own)
            rows = self._db.execute(query, (key_of(label), self._first, self._since))
            yield from (session for (session,) in rows)

    def of(self, sessions: Iterable[str]) -> Iterator[Receipt]:
        """Yield the receipts of these sessions. Each session's oldest comes first."""
        for session in dict.fromkeys(sessions):
            yield from stored(self.view, session, self._since)
            if session in self._open:
                yield self._open[session]

    def sizes(self) -> Iterator[tuple[str, str, int]]:
        """Yield each receipt's `session`, `at` and `sent`, oldest first."""
        query = "SELECT session, at, sent FROM receipts WHERE at >= ? ORDER BY at"
        yield from self._db.execute(query, (self._since,))
        yield from ((each.session, each.at, each.sent) for each in self._open.values())

    def firings(self, sessions: Iterable[str] | None = None) -> list[Firing]:
        """List what rules did in these sessions, or else in all, oldest first."""
        receipts = self.of(self.sessions("fired") if sessions is None else sessions)
        found = (firing for receipt in receipts for firing in receipt.firings)
        # A session that went on after its receipt has a later row, which counts from its start.
        latest = {each[:5]: each for each in sorted(found, key=lambda each: (each.stopped, each.retried))}
        return sorted((each for each in latest.values() if each.at >= self._since), key=lambda each: each.at)


def _open_sessions(view: View) -> Iterator[Receipt]:
    if (home := view.home) and not view.is_past:
        for journal in open_journals(home):
            if journal.has_read(home) and (whole := session_so_far(view, journal)):
                yield unreceipted(view, journal, whole)


def rule_of(view: View, firing: Firing) -> Json:
    """Give the `name` and `reason` that the agent was told, and the `fate` of that version of the rule."""
    text = view.stored_text(firing.commit, f"{firing.rule}.json")
    if text is None:
        return {"name": None, "reason": None, "fate": "purged"}
    record = json.loads(unsalted(text))
    changes = view.events(types=["commit"], naming=firing.rule)
    latest = next((each.id for each in changes if each.id not in view.void), None)
    fate = None if latest == firing.commit else "changed"
    return {"name": record.get("key"), "reason": (record.get("value") or {}).get("reason"), "fate": fate}
