"""Fill a cache from Git, for a replay, an audit and a sync alike."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing

from t2a.store import forks
from t2a.store.cache.tables import Cache, raise_if_corrupt
from t2a.store.cache.view import View
from t2a.store.errors import Damage, MissingText, ProjectionFailed, Rollback
from t2a.store.format.event import Event, StoredEvent
from t2a.store.format.roots import JOINED, has_unjoined_root
from t2a.store.git import history
from t2a.store.git.commits import Trees
from t2a.store.git.history import Link
from t2a.store.git.objects import Objects
from t2a.store.progress import READING, counted

Fault = Damage | ProjectionFailed
Reading = tuple[StoredEvent | None, Sequence[Damage]]
"""A commit's event, unless that is too damaged to go on with, and what is wrong with the commit."""

_BATCH = 128
"""Turning from Git to SQLite at every event would cost a fifth more, in processor caches."""
_READERS = 2
"""More would only wait for the one process that fills the cache."""


class Auditor:
    """Watches the loop, and keeps its own account of what it finds."""

    def saw(self, cache: Cache, event: Event) -> None:
        """Examine an event that has just been added, after its past and perhaps after concurrent events."""

    def finish(self, cache: Cache) -> None:
        """Conclude, once every event has been added."""


def follow(
    cache: Cache,
    links: Sequence[Link],
    read: Callable[[Link], Reading],
    on_fault: Callable[[Fault], None],
    auditors: Sequence[Auditor] = (),
) -> None:
    """Add commits, in order. The loop goes on for as long as `on_fault` does not raise."""
    absent: list[tuple[str, str]] = []
    has_new_root = False
    with closing(_read_ahead(read, sorted(links))) as readings:
        for link, (record, faults) in counted(READING, readings, len(links)):
            for fault in faults:
                on_fault(fault)
            if record is None:
                continue
            event = record.event
            if cache.has(event.id):
                on_fault(Damage("two commits claim to add it", event.id))
                continue
            has_new_root |= not event.parents
            for failure in cache.add(record, link.commit):
                on_fault(failure)
            absent += [(event.id, name) for name in event.texts if name not in record.texts]
            for auditor in auditors:
                auditor.saw(cache, event)
    view = View(cache.db, 0)
    if has_new_root and has_unjoined_root([*view.events(types=["genesis"]), *view.events(outcome=JOINED)]):
        on_fault(Damage("it has a second genesis: two unrelated ledgers were merged without a join"))
    for text in absent:
        if not cache.db.execute("SELECT 1 FROM purged WHERE id = ? AND name = ?", text).fetchone():
            on_fault(MissingText(*text))
    for auditor in auditors:
        auditor.finish(cache)


def _read_ahead(read: Callable[[Link], Reading], links: list[Link]) -> Generator[tuple[Link, Reading]]:
    def read_batch(batch: Sequence[Link]) -> list[tuple[Link, Reading | None]]:
        """Leave out a reading that has faults, since those do not survive the way from a fork."""
        readings = zip(batch, map(read, batch), strict=True)
        return [(link, None if reading[1] else reading) for link, reading in readings]

    with forks.spread(read_batch, links, _BATCH, _READERS) as batches:
        for batch in batches:
            yield from ((link, reading or read(link)) for link, reading in batch)


def extend(cache: Cache, objects: Objects, head: str) -> bool:
    """Add the commits after the cached head. False if history does not simply continue from there."""
    view = View(cache.db, 0)
    links, known = history.walk(objects, head, lambda link: view.git_commit(link.event_id) == link.commit)
    if cache.meta().get("head") not in known:
        return False
    _load(cache, objects, head, links, known)
    return True


def load_all(cache: Cache, objects: Objects, head: str, last_seen: str | None = None) -> None:
    """Fill an empty cache. `last_seen` is an event that the history must hold."""
    links, _ = history.walk(objects, head)
    if last_seen and all(link.event_id != last_seen for link in links.values()):
        history.refuse_foreign(objects, links)
        raise Rollback(last_seen)
    _load(cache, objects, head, links, {})


def _load(cache: Cache, objects: Objects, head: str, links: dict[str, Link], known: dict[str, Link]) -> None:
    history.refuse_foreign(objects, links)
    reader = history.RecordReader(Trees(objects.read), links[head].tree)

    def read(link: Link) -> Reading:
        record = reader.read(link.depth, link.event_id)
        history.check_parents(record.event, [known.get(parent) or links[parent] for parent in link.parents])
        return record, ()

    def on_fault(fault: Fault) -> None:
        if isinstance(fault, Damage):
            raise fault
        if known:
            raise_if_corrupt(fault)
        cache.set_aside(fault)

    follow(cache, list(links.values()), read, on_fault)
    cache.mark(head, links[head].event_id)
