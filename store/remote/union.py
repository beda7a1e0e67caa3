"""Add a remote's verified events to ours, with a `merge` event if the two heads have diverged."""

import sqlite3
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from t2a.store.audit.known import commits_of, known_in
from t2a.store.cache.view import View
from t2a.store.errors import HeadMoved
from t2a.store.format import admission
from t2a.store.format.event import StoredEvent
from t2a.store.format.roots import JOINED
from t2a.store.git import history, pack_tiers, pack_writer
from t2a.store.git.commits import Tip
from t2a.store.git.history import Link
from t2a.store.git.publish import adopt, publish
from t2a.store.git.quarantine import FetchedObjects
from t2a.store.ledger.erasure import purged_texts
from t2a.store.ledger.ledger import Ledger
from t2a.store.ledger.transaction import new_merge
from t2a.store.remote.incoming import Incoming


def unite(ledger: Ledger, incoming: Incoming, purge_ids: set[str], actor: str, *, joins: bool) -> bool:
    """Returns whether a merge was written. `purge_ids` are our purges that the caller has allowed for.

    Raises HeadMoved if another program has meanwhile changed what a purge would have to cover.
    """
    arriving = [text for purge in incoming.purges for text in admission.purged_texts(purge)]

    def look(view: View) -> _Footing | None:
        known = known_in(view)
        if {purge.id for purge in known.purges} != purge_ids or any(view.stored_text(*t) for t in arriving):
            return None  # A read would take HeadMoved as a reason to try again.
        ours = commits_of(view, [known.head or "", *incoming.shared, *incoming.new])
        return _Footing(known.head, ours, purged_texts(view), bool(view.roster))

    with ledger.exclusive():
        base = incoming.on_top_of
        is_on_top = bool(base and ledger.git_head() == base.commit)
        if base and is_on_top:
            ours = commits_of(incoming.view, [base.head or "", *incoming.shared])
            has_roster = bool(incoming.view.roots_before([base.head or ""]))
            footing = _Footing(base.head, ours, purged_texts(incoming.view), has_roster)
        # An audit in the home's own cache holds its lock, so then stock Git has moved the branch.
        elif not incoming.view.home and (now := ledger.read(look)):
            footing = now
        else:
            raise HeadMoved
        if footing.head and not (incoming.shared or joins):  # A first write here began a ledger of its own.
            raise HeadMoved
        new = [link for link in incoming.new.values() if link.event_id not in footing.commits]
        if not new:
            return False
        theirs, tip, merge = _publish(ledger, incoming, new, footing, actor)
        # The events are durable. If the cache cannot follow now, the next read catches it up.
        with suppress(sqlite3.Error):
            if is_on_top and theirs.commit == incoming.head.commit:
                _keep_cache(ledger, incoming, tip, merge)
        if incoming.view.home:
            incoming.cache.db.rollback()
        pack_tiers.merge_small_packs(ledger.objects)
        ledger.read(View.count)
    return merge is not None


class _Footing(NamedTuple):
    head: str | None
    commits: dict[str, str]
    """Of our head, and of those of the remote's events that we have."""
    purged: set[tuple[str, str]]
    has_roster: bool


def _publish(
    ledger: Ledger, incoming: Incoming, new: list[Link], footing: _Footing, actor: str
) -> tuple[Tip, Tip, StoredEvent | None]:
    """No object of the remote's is taken on trust: each is built again, here or by the audit.

    Returns our commit of the remote's head, our new head, and the merge between the two.
    """
    objects, theirs = ledger.objects, incoming.head
    pack_writer.recover(objects.git_dir)
    fetched = incoming.objects
    if not footing.head and isinstance(fetched, FetchedObjects) and (pack := fetched.exact_pack()):
        adopt(objects, pack, theirs.commit)
        return theirs.tip, theirs.tip, None
    parents = {incoming.links[commit].event_id for link in new for commit in link.parents}
    joints = (parents | {footing.head}) & footing.commits.keys()
    links = {
        event_id: history.read_link(objects, footing.commits[event_id]) for event_id in joints if event_id
    }
    ours, merge = links.get(footing.head or ""), None
    if ours and ours.event_id not in parents:
        is_apart = not incoming.shared and len(new) == len(incoming.new)
        has_roster = {footing.has_roster, bool(incoming.roster)}
        merge = new_merge(
            [ours[:2], theirs[:2]],
            actor,
            is_signed=any(has_roster),
            outcome=JOINED if is_apart else "",
            remote=is_apart and theirs.event_id,
            vouches=len(has_roster) > 1,
        )
    records = history.records_of(incoming.objects, theirs.tree, new, footing.purged)
    tips = {event_id: link.tip for event_id, link in links.items()}
    old_head = ours.commit if ours else None
    published = publish(objects, chain(records, [merge] if merge else []), tips, old_head)
    return published.tips[theirs.event_id], published.head, merge


def _keep_cache(ledger: Ledger, incoming: Incoming, tip: Tip, merge: StoredEvent | None) -> None:
    """Make the audit's cache the home's, since it holds just what a replay would build."""
    cache = incoming.cache
    for failure in cache.add(merge, tip.commit) if merge else ():
        cache.set_aside(failure)
    cache.mark(tip.commit, merge.event.id if merge else incoming.head.event_id)
    cache.db.commit()
    if not incoming.view.home:
        with ledger.follower() as follower:
            follower.replace_with(cache.db)
