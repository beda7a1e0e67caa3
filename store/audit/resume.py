"""Audit only the newest events, leaning on the cache for what came before."""

import json
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import closing, suppress

from t2a.store import disk
from t2a.store.audit.ancestry import Ancestry
from t2a.store.audit.auditors import Checker, EventAuditor
from t2a.store.audit.commits import CommitAudit
from t2a.store.audit.known import beyond, commits_of, event_of
from t2a.store.audit.report import AuditReport, Problem
from t2a.store.cache.projection import Projection
from t2a.store.cache.tables import Cache
from t2a.store.cache.view import View
from t2a.store.errors import ProjectionFailed, StoreError
from t2a.store.format.event import StoredEvent
from t2a.store.git import history
from t2a.store.git.objects import Objects
from t2a.store.home import Home
from t2a.store.ledger.ledger import Ledger

Rules = Callable[[Collection[str]], str]
"""A fingerprint of today's rules for some tools."""
_MARK = "audited"


def remember(home: Home, rules: Rules, report: AuditReport) -> None:
    """Note where an audit ended. One that failed leaves nothing to resume from."""
    with suppress(OSError):  # It only saves time.
        if report.problems or not report.commit:
            disk.remove(home.cache / _MARK)
        else:
            tools = sorted(report.tools)
            mark = [rules(report.tools), tools, report.commit, report.outdated, report.acknowledged]
            disk.replace_file(home.cache / _MARK, json.dumps(mark).encode())


def resume(ledger: Ledger, rules: Rules, checker: Checker, wanted: Iterable[str] = ()) -> AuditReport | None:
    """Audit what came after the last audit, or return None if only a whole audit can tell.

    The report's `event_ids` has only those of `wanted` that are here.
    """
    report = AuditReport()
    try:
        rules_then, tools, commit, *differences = json.loads((ledger.home.cache / _MARK).read_bytes())
        report.outdated, report.acknowledged = ([Problem(*each) for each in listed] for listed in differences)
        commit, report.tools = bytes.fromhex(commit).hex(), set(tools)
    except (OSError, ValueError, TypeError):
        return None

    def look(view: View) -> AuditReport | None:
        if not (last := event_of(view, objects, commit)):  # A purge or a repair has rebuilt the commits.
            return None
        due = commits_of(view, beyond(view, [last]))
        found = audit_in_place(view, objects, ledger.projections, checker, due.values())
        if not found:
            return None
        report.include(found)
        report.head = view.head_id()
        report.commit = view.git_commit(report.head)
        report.events, report.new_events = view.count(), len(due)
        report.roots = [root.id for root in view.events(types=["genesis"])]
        report.event_ids = set(commits_of(view, list(wanted)))
        return report

    with suppress(StoreError), closing(Objects(ledger.home.git_dir)) as objects:
        return ledger.read(look) if rules_then == rules(report.tools) else None
    return None


def audit_in_place(
    view: View, objects: Objects, projections: Sequence[Projection], checker: Checker, due: Collection[str]
) -> AuditReport | None:
    """Audit commits that the cache holds already. Returns None on any fault, which may be the cache's."""
    report, cache = AuditReport(), Cache(view.db, projections)
    if not due:
        return report
    new = sorted(history.read_link(objects, commit) for commit in due)
    links = {link.commit: link for link in new}
    links |= {p: history.read_link(objects, p) for link in new for p in link.parents if p not in links}
    commits = CommitAudit(objects, links, new[-1].tree)
    auditor = EventAuditor(report, checker, Ancestry.before(new, links, view.db))
    try:
        for projection in projections:
            view.tables_of(projection.name)
    except ProjectionFailed:
        return None
    for link in new:
        record, faults = commits.inspect(link)
        if faults or record is None or not _is_cached(view, record):
            return None
        auditor.saw(cache, record.event)
    auditor.finish(cache)
    return None if report.problems else report


def _is_cached(view: View, record: StoredEvent) -> bool:
    event = record.event
    return view.event(event.id) == event and all(
        view.stored_text(event.id, name) == record.texts.get(name) for name in event.texts
    )
