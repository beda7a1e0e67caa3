"""What an audit looks at as history goes by, beyond what a replay does."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field

from t2a.store import forks
from t2a.store.audit.ancestry import Ancestry
from t2a.store.audit.report import AuditReport
from t2a.store.audit.signatures import check_signatures
from t2a.store.cache.file import home_behind
from t2a.store.cache.replay import Auditor
from t2a.store.cache.tables import Cache
from t2a.store.cache.view import View
from t2a.store.format import admission
from t2a.store.format.event import Event
from t2a.store.ledger.erasure import purged_texts
from t2a.store.progress import DECIDING, announce

Checker = Callable[[View, Event, AuditReport], None]
"""Audits one event, given a view of that event's own past. In a fork, only the report comes back."""

_BATCH = 200
_DECIDING = ("handoff", "validation", "commit")


@dataclass
class EventAuditor(Auditor):
    """Holds each event against its own past, its signature and its effect."""

    report: AuditReport
    checker: Checker | None
    ancestry: Ancestry
    is_own: bool = False
    """Whether it is a home's own history, in which unenrolled keys wait for a sync to carry them."""
    settled: Container[str] = ()
    """The events whose decisions an earlier audit or a checkpoint answers for."""
    _seen: set[str] = field(default_factory=set)
    _due: list[str] = field(default_factory=list)

    def saw(self, cache: Cache, event: Event) -> None:
        self._seen.add(event.id)
        try:
            self.ancestry.add(event.id, event.depth, event.parents)
        except KeyError:  # An ancestor is lost, which has been reported. It would fail for that alone.
            self.report.not_recheckable += event.type == "validation"
            return
        if event.id in self.settled:
            return
        if event.type in admission.DECISIVE:
            self._admit(cache, event)
        if self.checker and event.type in _DECIDING:
            self._due.append(event.id)

    def finish(self, cache: Cache) -> None:
        self._decide_again(cache)
        check_signatures(View(cache.db, 0), self._seen, self.report, is_own=self.is_own)
        _check_effects(View(cache.db, 0), self.report)

    def _decide_again(self, cache: Cache) -> None:
        def check(event_ids: Sequence[str]) -> AuditReport:
            found = AuditReport()
            for event in filter(None, map(View(cache.db, 0).event, event_ids)):
                assert self.checker
                self.checker(View(cache.db, event.time, self.ancestry.past_of(event.id)), event, found)
            return found

        # Only a scratch database has no locks, and so can be read by a fork.
        cores = 1 if home_behind(cache.db) else forks.cores_for(len(self._due))
        if cores > 1:
            cache.db.commit()
            cache.db.execute("PRAGMA cache_spill = OFF")  # No fork may write to the file that all share.
        with forks.spread(check, self._due, _BATCH, cores) as reports:
            for done, found in enumerate(reports, 1):
                announce(DECIDING, min(done * _BATCH, len(self._due)), len(self._due))
                self.report.include(found)

    def _admit(self, cache: Cache, event: Event) -> None:
        past = View(cache.db, event.time, self.ancestry.past_of(event.id))
        if not past.refusal_of(event.id):
            if reason := admission.refusal(event, lambda id_: cache.event(id_) if past.sees(id_) else None):
                self.report.fail(event.id, f"in its own past, {reason}")
            if past.commit_of(event.task_id or ""):
                self.report.fail(event.id, "its task was already committed")


def _check_effects(view: View, report: AuditReport) -> None:
    """Check that every purge was carried out, and that every commit applies."""
    for event_id, name in sorted(purged_texts(view)):
        if view.stored_text(event_id, name) is not None:
            report.fail(event_id, f"its text {name} was purged, but is still there")
    for event_id, reason in view.refused().items():
        report.fail(event_id, f"it changes nothing, since {reason}")
