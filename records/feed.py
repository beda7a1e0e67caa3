"""Committed changes: those of one record, or those after a cursor.

A cursor is the id of an event, and stands for it and its ancestors. A position in the order would not do:
a sync brings events that sort before ones already read.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, Generic, NamedTuple, TypeVar

from t2a.capsule.tools.credit import credit_of
from t2a.records import queries
from t2a.records.model import RECORDS_TOOL, text_name
from t2a.records.unreviewed import not_kept
from t2a.store.cache.points import after_event
from t2a.store.cache.view import View
from t2a.store.errors import InputError
from t2a.store.format.admission import purged_texts
from t2a.store.format.event import Event

S = TypeVar("S")


class Change(NamedTuple):
    """One committed version of one record."""

    collection: str
    key: str | None
    """None once it is purged."""
    op: str
    """`put` or `delete`; in a feed also `purged` or `void`, for a version that was given before."""
    value: Any
    version: int
    definition: int
    """The version of the collection's definition that it was checked against."""
    record_id: str
    """Names the record without its key, so it outlasts a purge."""
    event_id: str
    task_id: str
    at: str
    actor: str
    """Who proposed it."""
    signer: str | None = None
    approved_by: str | None = None
    conflicts: tuple[Any, ...] = ()
    """In a feed, on the last change to a key: the other sides, as `Record` has them."""
    person: str | None = None
    """The proposer's Git identity, which is a claim."""
    unreviewed: bool = False
    """Whether it escaped `review all`, and no person has approved it since."""


class Feed(NamedTuple):
    changes: list[Change]
    cursor: str | None
    """Give it as `after` to go on. It holds on every replica that has its event."""
    is_continuation: bool = True
    """False if these changes do not simply follow those before: some sort earlier, or undo earlier ones."""


class Snapshot(NamedTuple, Generic[S]):
    state: S
    cursor: str | None


def history(view: View, collection: str, key: str) -> list[Change]:
    """List a record's versions that are not void, oldest first."""
    return list(_changes(view, queries.valid_versions(view, collection, key)))


def read(view: View, after: str | None, collection: str | None) -> Feed:
    """List the changes since a cursor. One that is now purged, void or otherwise reviewed comes again."""

    def changes_of(commits: Iterable[Event]) -> list[Change]:
        written = (v for c in commits if c.data["tool"] == RECORDS_TOOL for v in queries.written_by(view, c))
        return list(_changes(view, (v for v in written if collection in (None, v.collection))))

    if after is None:
        return Feed(_ending_in_what_holds(view, changes_of(view.commits(RECORDS_TOOL))), view.head_id())
    last = view.find(after)
    if last is None:
        raise InputError(f"The cursor {after!r:.80} is no event of this ledger. Sync, or read without it.")
    before = after_event(view, last)
    altered = (before.void ^ view.void) | ((not_kept(before) ^ not_kept(view)) - view.void)
    again = changes_of(view.admitted(filter(before.sees, altered)))
    found = [c._replace(op="void", value=None) if c.event_id in view.void else c for c in again]
    follows = before.void == view.void and not again
    for new in view.admitted(before.hidden):
        if new.type == "purge":
            # The reader was given these versions, and can now erase its own copies.
            follows, erased = False, set(purged_texts(new))
            given = changes_of(view.admitted({event_id for event_id, _ in erased if before.sees(event_id)}))
            found += [change for change in given if (change.event_id, text_name(change.record_id)) in erased]
        elif new.data["tool"] == RECORDS_TOOL and new.id not in view.void:
            follows = follows and new.order > last.order
            found += changes_of([new])
    changes_in_order = _ending_in_what_holds(view, found)
    # A conflict moves or repeats a change, so a fold cannot simply go on from one that ended in a conflict.
    had_conflict = (queries.heads(before, c.collection, c.key or "")[1:] for c in found)
    follows = follows and len(changes_in_order) == len(found) and not any(had_conflict)
    return Feed(changes_in_order, view.head_id(), follows)


def _changes(view: View, versions: Iterable[queries.RecordVersion]) -> Iterator[Change]:
    escaped = not_kept(view)
    for event_id, written in groupby(versions, lambda version: version.event_id):
        commit = view.event(event_id)
        assert commit
        credit = credit_of(view, commit)._asdict()
        for version in written:
            value = version.value
            op = "delete" if value is None else "put"
            what = version.collection, version.key, op if version.text else "purged", value, version.number
            origin = version.definition, version.record_id, event_id, commit.task_id or "", commit.at
            yield Change(*what, *origin, **credit, unreviewed=event_id in escaped)


def _ending_in_what_holds(view: View, changes: list[Change]) -> list[Change]:
    """Make the last change to each key say what `get` says.

    The version that holds need not be the last in order: an edit outlives a concurrent deletion, and a void
    version uncovers an earlier one. It is moved to the end of its key's changes, or given again there.
    """
    last = {(change.collection, change.key): place for place, change in enumerate(changes)}
    closing: dict[int, Change] = {}
    for (collection, key), place in last.items():
        latest, final = queries.heads(view, collection, key or ""), changes[place]
        if not latest or ([final.event_id] == [v.event_id for v in latest] and final.op != "purged"):
            continue
        sides = list(_changes(view, latest))
        holding = sides[latest.index(queries.shown_of(latest))]
        holding = holding._replace(unreviewed=any(side.unreviewed for side in sides))
        if record := queries.record_of(latest):
            closing[place] = holding._replace(version=record.version, conflicts=record.conflicts)
        else:
            closing[place] = holding._replace(op="delete")
    moved = {(change.event_id, change.record_id) for change in closing.values()}
    ordered = []
    for place, change in enumerate(changes):
        if change.op == "purged" or (change.event_id, change.record_id) not in moved:
            ordered.append(change)
        if place in closing:
            ordered.append(closing[place])
    return ordered
