"""Audit a ledger: its commits, its files, its decisions and its cache."""

import sqlite3
from collections.abc import Container, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import cast

from t2a.store.audit.ancestry import Ancestry
from t2a.store.audit.auditors import Checker, EventAuditor
from t2a.store.audit.cache import CacheAuditor, CacheFingerprint, fingerprint_of
from t2a.store.audit.commits import CommitAudit
from t2a.store.audit.report import AuditReport
from t2a.store.cache.file import explained
from t2a.store.cache.projection import Projection
from t2a.store.cache.replay import Auditor, follow
from t2a.store.cache.tables import Cache, empty_cache
from t2a.store.errors import Damage, MissingObject, Rollback, StoreError, UnfinishedPurge
from t2a.store.git import history, refs, shield
from t2a.store.git.history import Link
from t2a.store.git.objects import Objects, broken_packs
from t2a.store.git.variants import refuse_variant
from t2a.store.ledger.ledger import Ledger


def verify(ledger: Ledger, checker: Checker | None = None) -> AuditReport:
    """Audit a home. It trusts nothing in the cache, and writes only to shield it or end a purge."""
    unfinished = None
    if ledger.home.has_ledger and not refs.is_unmade(ledger.home.git_dir):
        shield.protect(ledger.home)
    try:
        ledger.finish_purge()
    except UnfinishedPurge as error:
        unfinished = error
    except (OSError, sqlite3.Error, StoreError):
        pass  # What stopped it is reported below.
    with explained(ledger.home), closing(Objects(ledger.home.git_dir)) as objects:
        audit = Audit(objects, ledger.projections, checker)
        # The cache is read first: it may trail the branch, but never leads it.
        with ledger.follower() as follower, follower.cache_as_found() as db:
            cached = fingerprint_of(db, ledger.projections) if db else None
            last_seen = follower.last_seen()
        try:
            audit.run(ledger.git_head(), last_seen, cached)
        except Rollback:
            audit.run(None, last_seen)
        except Damage as damage:
            damage.event = damage.event or _event_cached_for(ledger, damage)
            audit.report.note(damage)
        audit.check_packs()
        if audit.report.problems:
            refuse_variant(ledger.home.git_dir)
        if unfinished:
            audit.report.fail(None, str(unfinished))
        return audit.report


def _event_cached_for(ledger: Ledger, damage: Damage) -> str | None:
    """When the newest commit is lost, only the cache remembers its event."""
    with ledger.follower() as follower, follower.cache_as_found() as db, suppress(sqlite3.Error):
        if db and isinstance(damage, MissingObject):
            query = "SELECT max(id) FROM events WHERE git_commit = ?"
            return cast("str | None", db.execute(query, (damage.git_id,)).fetchone()[0])
    return None


@dataclass
class Audit:
    """The audit of one commit's history, which need not be a home's: sync checks what comes in with it."""

    objects: Objects
    projections: Sequence[Projection]
    checker: Checker | None = None
    is_own: bool = False
    """Whether it is a home's own history, in which unenrolled keys wait for a sync to carry them."""
    settled: Container[str] = ()
    """The events whose decisions are not made again. Their hashes and signatures are still checked."""
    well_built: Container[str] = ()
    """Likewise, the events whose Git commits are not built again."""
    report: AuditReport = field(default_factory=AuditReport)

    def run(
        self, head: str | None, last_seen: str | None = None, cached: CacheFingerprint | None = None
    ) -> None:
        links = history.walk(self.objects, head)[0] if head else {}
        ours = sorted(link for link in links.values() if link.event_id)
        self.report.commit, self.report.events = head, len(ours)
        self.report.event_ids = {link.event_id for link in ours}
        self.report.roots = [link.event_id for link in ours if not link.depth]
        self.report.head = ours[-1].event_id if ours else None
        if last_seen and all(link.event_id != last_seen for link in ours):
            self.report.fail(
                last_seen, "the ledger was rolled back: this event was seen here, and is now gone"
            )
        if head is None:
            return
        commits = CommitAudit(self.objects, links, links[head].tree)
        for link in links.values():
            if not link.event_id:
                for damage in commits.harm_by(link, f"commit {link.commit[:12]}, made by another tool,"):
                    self.report.note(damage)
        with empty_cache(self.projections) as cache:
            more = [CacheAuditor(cached, self.report)] if cached else []
            self.extend(cache, ours, links, links[head].tree, *more)

    def extend(
        self, cache: Cache, new: list[Link], links: dict[str, Link], root: bytes, *more: Auditor
    ) -> None:
        """Audit only `new`, on top of the events in a scratch cache. `links` has their parents."""
        commits = CommitAudit(self.objects, links, root, self.well_built)
        ancestry = Ancestry.before(new, links, cache.db)
        events = EventAuditor(self.report, self.checker, ancestry, self.is_own, self.settled)
        follow(cache, new, commits.inspect, self.report.note, [events, *more])

    def check_packs(self) -> None:
        """Report packs that fail their checksum. A flipped byte that harms no event is still a bad disk."""
        for cause in broken_packs(self.objects.pack_folder):
            self.report.fail(None, cause)
