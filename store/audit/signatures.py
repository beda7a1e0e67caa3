"""Hold events against their signatures and the roster. A ledger with neither costs nothing."""

import json
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache

from t2a.store import forks
from t2a.store.audit.report import AuditReport
from t2a.store.cache.view import View
from t2a.store.format.event import Json
from t2a.store.format.roster import WRITER

_BATCH = 500
NOT_VOUCHED = "no enrolled key signed it, or vouched for it"
_EVENTS = """SELECT id, parents, era, signer, continues, signature FROM events
    WHERE id IN (SELECT value FROM json_each(?)) ORDER BY seq DESC"""


def check_signatures(view: View, event_ids: Collection[str], report: AuditReport, *, is_own: bool) -> None:
    """Check who signed each of these events.

    A key that is not enrolled is no fault if it is this device's, or if `is_own` says that the history is
    the home's own. Sync sends such a key's events only once it is enrolled or carried.
    """
    if view.roster or view.db.execute("SELECT 1 FROM events WHERE signer IS NOT NULL").fetchone():
        for event_id, fault in _faults(view, event_ids, is_own):
            report.fail(event_id, fault)
        if len(event_ids) == view.count():
            report.signatures = tally(view)


def _faults(view: View, event_ids: Collection[str], is_own: bool) -> Iterator[tuple[str, str]]:
    faults = dict(_own_faults(view, event_ids, is_own))
    vouchers = dict(view.db.execute("SELECT id, by FROM roster WHERE op = 'vouch'"))
    for merge in vouchers:
        if not vouchers[merge] and merge in event_ids:
            faults.setdefault(merge, "it brings in events from outside the roster without vouching for them")
    # A repair that only dropped such a merge would tie the same events in with its own.
    query = """SELECT id, group_concat(other.voucher, ' ') FROM vouched own JOIN vouched other USING (id)
        WHERE own.voucher = ? GROUP BY id"""
    for merge in vouchers.keys() & faults.keys():
        for event_id, merges in view.db.execute(query, (merge,)).fetchall():
            if faults.keys() >= set(merges.split()):
                faults.setdefault(event_id, NOT_VOUCHED)
    yield from reversed(faults.items())


def _own_faults(view: View, event_ids: Collection[str], is_own: bool) -> Iterator[tuple[str, str]]:
    from t2a.store.keys.device import own_keys

    rows = view.db.execute(_EVENTS, (json.dumps(list(event_ids)),)).fetchall()
    signed = iter(_signed_in([row[-1] for row in rows if row[-1] is not None]))
    roots: dict[str, int] = {}
    covered: set[tuple[str, str]] = set()
    is_known = cache(lambda key: (view.roster and view.roster.knows(key, WRITER)) or key in own_keys())
    for event_id, parents, era, signer, continues, signature in rows:
        is_valid = signature is not None and next(signed) == (event_id, signer)
        if era not in roots:
            roots[era] = len(view.roots_before([event_id]))
        if roots[era] > 1:
            yield event_id, "its past has two rosters, but a ledger can trust only one list of keys"
        elif signer is None:
            if roots[era]:
                yield event_id, "it is not signed, though its past has a roster"
        elif signature is None and (event_id, signer) not in covered:
            yield event_id, f"it names the key {signer}, but no valid signature covers it"
        elif signature is not None and not is_valid:
            yield event_id, f"its signature is not one that {signer} made for it"
        else:
            if continues:
                covered.add((parents, signer))
            if not (is_known(signer) or (is_own and view.roster)):
                yield event_id, f"no enrolled key signed it: {signer} is not a writer's key"


def _signed_in(signatures: list[bytes]) -> list[tuple[str, str] | None]:
    from t2a.store.keys.device import signed_in

    with forks.spread(lambda batch: list(map(signed_in, batch)), signatures, _BATCH) as results:
        return [found for batch in results for found in batch]


def signed_by(view: View) -> Counter[str]:
    """Count how many events each device's key has signed."""
    query = "SELECT signer, count(*) FROM events WHERE signer IS NOT NULL GROUP BY signer"
    return Counter(dict(view.db.execute(query)))


def approved_by(view: View) -> Counter[str]:
    """Count how many commits each person's key has approved."""
    return Counter(key for (key,) in view.db.execute("SELECT key FROM approved"))


def awaiting_enrolment(view: View) -> list[str]:
    """List the public keys that have signed events here, and that the roster does not know."""
    if not (roster := view.roster):
        return []
    from t2a.store.keys.device import key_behind

    # One step of the index for each key, however long the history.
    query = "SELECT signer, signature FROM events WHERE signer > ? AND signature NOT NULL ORDER BY signer"
    keys, signer = [], ""
    while row := view.db.execute(f"{query} LIMIT 1", (signer,)).fetchone():
        signer, signature = row
        if not roster.knows(signer, WRITER) and (key := key_behind(signature)):
            keys.append(key.line)
    return keys


def tally(view: View) -> Json | None:
    """Count how many events are signed, vouched for, unsigned and void, and which changes are void."""
    if not view.roster:
        return None
    counts = dict.fromkeys(("signed", "vouched", "unsigned", "void"), 0)
    is_rostered: dict[str, bool] = {}
    for event_id, era, signer in view.db.execute("SELECT id, era, signer FROM events"):
        if era not in is_rostered:
            is_rostered[era] = bool(view.roots_before([event_id]))
        if event_id in view.withdrawn:
            counts["void"] += 1
        elif signer or is_rostered[era]:
            counts["signed" if view.roster.knows(signer, WRITER) else "unsigned"] += 1
        else:
            counts["vouched"] += 1
    void = [
        {"event": c.id, "task_id": c.task_id, "signer": view.signer_of(c)}
        for c in view.admitted(view.withdrawn)
    ]
    return {"roster": view.roster.root, **counts, "void_changes": void}
