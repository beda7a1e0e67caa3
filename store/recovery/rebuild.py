"""The repair engine: find the largest part of some events that passes an audit, and make it a history.

`repair`, `restore` and `sync --repair` differ only in the `RebuildPlan` that they give it. An event is judged
apart from its commit, so any intact copy of it will do. Its id covers its parents' ids, so none can be kept
without all its ancestors.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from t2a.store.audit.auditors import Checker
from t2a.store.audit.report import Problem
from t2a.store.audit.signatures import NOT_VOUCHED
from t2a.store.audit.verify import Audit
from t2a.store.cache.roster import ancestry
from t2a.store.cache.tables import Cache, empty_cache
from t2a.store.cache.view import View
from t2a.store.errors import MissingText
from t2a.store.format.event import Event, StoredEvent
from t2a.store.format.roots import JOINED, has_unjoined_root
from t2a.store.git import history, refs
from t2a.store.git.history import TextName, without_texts
from t2a.store.git.objects import Objects
from t2a.store.git.publish import publish
from t2a.store.git.rewrite import rewrite
from t2a.store.ledger import erasure
from t2a.store.ledger.ledger import Ledger
from t2a.store.ledger.transaction import Transaction, new_merge
from t2a.store.recovery.pool import Pool, texts_of

Faults = dict[str, str]
"""What is wrong with each of some events."""


class RebuildPlan(NamedTuple):
    pool: Pool
    wanted: set[str]
    """The events to keep if they are sound, with all their ancestors."""
    refused: Mapping[str, str] = {}
    erased: Collection[TextName] = ()
    """Texts that must not come back, whatever becomes of their purge."""
    roster: str | None = None
    """The root of the roster that must govern, if that is not simply the events' own."""
    trusted: Collection[str] = ()
    """Events that need nobody to vouch for them, if no wanted event has that roster in its past."""
    repeat: Callable[[Sequence[Event], Transaction], None] | None = None
    """Records purges again that cannot be kept. Without it, an event that they erased from is left out."""
    other_purges: Sequence[Event] = ()
    """Purges from outside the wanted events, which `repeat` records if they explain an absent text."""
    is_own: bool = False
    """Whether every signer wrote in this home or reached it by sync, so that an unenrolled one may stay."""


class Rebuild:
    """The outcome of a plan. Nothing but `scratch_dir`, an empty repository, changes before `install`."""

    def __init__(
        self, ledger: Ledger, checker: Checker | None, actor: str, plan: RebuildPlan, scratch_dir: Path
    ) -> None:
        self._ledger, self._checker, self._plan, self._scratch_dir = ledger, checker, plan, scratch_dir
        self._actor = actor
        self._events = plan.pool.in_order(plan.wanted)
        self.faults = {**plan.pool.gaps_in(plan.wanted), **plan.refused}
        """Of the events that are left out on their own account."""
        self._readable = self._sound()
        self._purges = plan.pool.purges(plan.wanted)
        self._judge()
        self.kept = self._sound()
        self.left_out = [event for event in self._events if event.id not in self.kept]
        self.records = self._records(self.kept)
        """The new history, in order: what is kept, a merge of its loose ends, and repeated purges."""
        if len(heads := _heads(self.kept)) > 1:
            # It never vouches: a repair cannot tell its owner's unsigned work from a stranger's.
            is_signed = any(event.signer for event in self.kept.values())
            outcome = JOINED if has_unjoined_root(self.kept.values()) else ""
            self.records.append(new_merge(heads, actor, is_signed=is_signed, outcome=outcome))
        if plan.repeat and self.kept and (purges := self._purges_to_repeat()):
            self.append(partial(plan.repeat, purges))

    @property
    def purges(self) -> list[Event]:
        """List the purges that stand, even if they cannot be kept."""
        return [*self._purges, *(p for p in self._plan.other_purges if p.id not in self._plan.wanted)]

    @contextmanager
    def view_of(self, event_ids: Collection[str]) -> Iterator[View]:
        """Open a view of the readable ones among these events, refused or not. Only their purges apply."""
        pool, events = self._plan.pool, [event for event in self._readable.values() if event.id in event_ids]
        erased = texts_of([purge for purge in self._purges if purge.id in event_ids])
        with self._audited([pool.record_of(event, erased) for event in events], None) as (cache, _):
            yield View(cache.db, 0)

    def append(self, purging: Callable[[Transaction], object]) -> None:
        """Add a transaction that records a purge to the new history, and drop the texts that it lists."""
        with self._audited(self.records, None) as (cache, _):
            transaction = Transaction(cache, self._actor, screen=None, home=None)
            purging(transaction)
            added, erased = transaction.sealed(), erasure.purged_texts(transaction)
        self.records = [without_texts(record, erased) for record in self.records] + added

    def write_to(self, objects: Objects) -> str:
        """Make the new history a repository's branch, and return its head."""
        return publish(objects, self.records, {}, refs.ANYWHERE).head.commit

    def install(self, *, drops_old_objects: bool) -> None:
        """Make the new history the home's. Needs the writer lock."""
        self._ledger.close()
        with closing(Objects(self._ledger.home.git_dir)) as objects:
            head = self.write_to(objects)
            if drops_old_objects:
                rewrite(objects, head, ())
        self._ledger.rebuild(accept_rollback=True)

    def _judge(self) -> None:
        """Leave events out until the rest pass an audit. A forged purge erases nothing."""
        outsiders, failed = self._audit()
        if outsiders:  # A purge among them had no approver of ours.
            self.faults |= outsiders
            gone = self._readable.keys() - self._sound().keys()
            self._purges = [purge for purge in self._purges if purge.id not in gone]
            outsiders, failed = self._audit()
        grounds = {purge.id: {purge.id, str(purge.data.get("validation"))} for purge in self._purges}
        if forged := failed.keys() & set().union(*grounds.values()):
            self.faults |= {event_id: failed[event_id] for event_id in forged}
            self._purges = [purge for purge in self._purges if forged.isdisjoint(grounds[purge.id])]
            outsiders, failed = self._audit()
        # Dropping an event can take the signature, enrolment or vouching that earlier ones rested on.
        checked: set[str] = set()
        while outsiders or failed:
            self.faults |= outsiders or failed
            checked |= failed.keys() & self.faults.keys() - outsiders.keys()
            outsiders, failed = self._audit()
        # A check that fails after an earlier fault may only be following from it.
        pool, sound = self._plan.pool, self._sound()
        for event in pool.in_order(checked):
            if pool.has_files_of(event) and not all(parent in sound for parent in event.parents):
                del self.faults[event.id]

    def _sound(self) -> dict[str, Event]:
        """Find the events with no known fault in themselves or their past."""
        sound: dict[str, Event] = {}
        for event in self._events:
            if event.id not in self.faults and all(parent in sound for parent in event.parents):
                sound[event.id] = event
        return sound

    def _records(self, events: Mapping[str, Event]) -> list[StoredEvent]:
        erased = {*self._plan.erased, *texts_of(self._purges)}
        return [self._plan.pool.record_of(event, erased) for event in events.values()]

    def _audit(self) -> tuple[Faults, Faults]:
        """Audit the events that are sound so far. Returns those outside the roster, and those that fail."""
        events = self._sound()
        excused = texts_of(self.purges) if self._plan.repeat else set()
        with self._audited(self._records(events), self._checker) as (cache, problems):
            real = [p for p in problems if not (isinstance(p.fault, MissingText) and p.fault.text in excused)]
            failed = {p.event: p.message for p in reversed(real) if p.event and p.event in events}
            return self._outsiders(View(cache.db, 0), events), failed

    @contextmanager
    def _audited(
        self, records: list[StoredEvent], checker: Checker | None
    ) -> Iterator[tuple[Cache, list[Problem]]]:
        events = {record.event.id: record.event for record in records}
        if len(heads := _heads(events)) > 1:  # An audit reads from one tree, which this merge makes.
            records = [*records, new_merge(heads, "t2a", is_signed=False)]
        with empty_cache(self._ledger.projections) as cache, closing(Objects(self._scratch_dir)) as objects:
            audit = Audit(objects, self._ledger.projections, checker, is_own=self._plan.is_own)
            if records:
                head = publish(objects, records, {}, refs.ANYWHERE).head
                links = history.walk(objects, head.commit)[0]
                audit.extend(cache, [k for k in links.values() if k.event_id in events], links, head.tree)
            yield cache, audit.report.problems

    def _outsiders(self, view: View, events: Mapping[str, Event]) -> Faults:
        if not (root := self._plan.roster or (view.roster and view.roster.root)):
            return {}
        if others := view.roots_before(events) - {root}:
            return dict.fromkeys(others, "it starts a second roster")
        heads = [event_id for _, event_id in _heads(events) if view.roots_before([event_id])]
        inside = ancestry(view.db, heads) if heads else self._plan.trusted
        return {event_id: NOT_VOUCHED for event_id in events if event_id not in inside}

    def _purges_to_repeat(self) -> list[Event]:
        """List the purges that are left out, or that alone explain an absent text.

        Even a purge of nothing but dropped events must still reach the replicas that hold them.
        """
        absent = {(r.event.id, name) for r in self.records for name in r.event.texts if name not in r.texts}
        absent -= texts_of([purge for purge in self.purges if purge.id in self.kept])
        dropped = self._plan.wanted - self.kept.keys()
        return [purge for purge in self.purges if purge.id in dropped or absent & texts_of([purge])]


def _heads(events: Mapping[str, Event]) -> list[tuple[int, str]]:
    parents = {parent for event in events.values() for parent in event.parents}
    return [event.order for event in events.values() if event.id not in parents]
