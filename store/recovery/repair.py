"""Make a home whole again, from what is left in it and from another copy.

The ledger changes in place, after all of it is set aside, so a repair that is killed can be run again.
"""

import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from t2a.store import disk
from t2a.store.audit.auditors import Checker
from t2a.store.audit.verify import Audit, verify
from t2a.store.errors import Damage, InputError, StoreError, T2AError
from t2a.store.format.event import Event
from t2a.store.git import refs
from t2a.store.git.objects import Objects
from t2a.store.git.quarantine import quarantine
from t2a.store.git.salvage import intact_in
from t2a.store.git.variants import has_sound_skeleton, refuse_variant, variant_of
from t2a.store.home import Home
from t2a.store.ledger import erasure
from t2a.store.ledger.ledger import Ledger
from t2a.store.recovery import set_aside
from t2a.store.recovery.pool import Pool
from t2a.store.recovery.rebuild import Rebuild, RebuildPlan
from t2a.store.recovery.sources import LedgerCopy
from t2a.store.remote.project_remote import agreement_for
from t2a.store.remote.sharing import project_sharing


class Outcome(NamedTuple):
    is_changed: bool
    events: int
    missing: dict[str, str]
    """What is wrong with each event, or with a Git commit whose event nothing names."""
    stranded: list[Event]
    set_aside: Path | None
    """Gone already, if a purge was among the events that came back."""


class _Remains(NamedTuple):
    pool: Pool
    commit: str | None
    """What the branch names, if it can be read."""
    last_seen: str | None
    is_sound: bool


def repair(
    ledger: Ledger,
    checker: Checker,
    actor: str,
    source: LedgerCopy | None,
    erase_copies: Callable[[Rebuild, list[set[str]]], None],
    *,
    takes_all: bool = False,
) -> Outcome:
    """Rebuild a home. `source` fills the gaps; with `takes_all`, its further events come in as well.

    `erase_copies` is given the new history before it is installed, and the events of each of the two sides.
    """
    home = ledger.home
    if not (home.has_ledger or home.cache.exists() or source):
        raise InputError(f"There is no ledger in {home.path}. Check --home, or name a remote or a backup.")
    if (variant := variant_of(home.git_dir)) and not variant.is_only_incomplete:
        refuse_variant(home.git_dir)
    with ledger.exclusive(), quarantine(home) as scratch_dir:
        own = _remains(ledger, checker)
        if not (own.is_sound or source):
            refuse_variant(home.git_dir)
        pool, sought = set_aside.read_all(home)
        signers = {event.signer for each in (pool, own.pool) for event in each.events.values()}
        for other in (own, source) if source else (own,):
            pool.add(other.pool)
        current = _across_gaps(pool.past_of(_heads(own, pool)), own.pool, pool)
        ours = current | pool.past_of(sought)
        wanted = ours | _taken_from(source, own, pool, ours, takes_all) if source else ours
        if own.is_sound and wanted == current:
            return Outcome(_renew_cache(ledger), len(current), {}, [], None)
        is_own = all(event.signer in signers for event in pool.in_order(wanted))
        plan = RebuildPlan(pool, wanted, erased=pool.purged(own.pool.events.keys() | wanted), is_own=is_own)
        rebuild = Rebuild(ledger, checker, actor, plan, scratch_dir)
        if source and rebuild.kept.keys() - ours:
            _require_pinned_roster(home, source, rebuild)
        kept, missing = {record.event.id for record in rebuild.records}, dict(rebuild.faults)
        stranded = [event for event in rebuild.left_out if event.id not in missing]
        if source and takes_all and not source.head:
            missing["backup"] = "the file is cut short or damaged, and its last commit is gone"
        is_unexplained = own.commit not in pool.event_of
        if own.commit and is_unexplained and not ledger.objects.contains(bytes.fromhex(own.commit)):
            missing[own.commit] = "the branch named this Git commit, which is gone with any later events"
        if not kept or (own.is_sound and not kept >= current):
            raise _nothing_to_build_on(home.path, missing, source)
        if own.is_sound and kept == current:
            return Outcome(_renew_cache(ledger), len(kept), missing, stranded, None)
        if source:
            erase_copies(rebuild, [pool.past_of(own.pool.events), source.events])
        folder = None if own.is_sound else _set_aside(ledger, plan, rebuild)
        _install(ledger, rebuild, own)
        return Outcome(True, len(rebuild.records), missing, stranded, folder)


def _remains(ledger: Ledger, checker: Checker | None) -> _Remains:
    git_dir, pool, commit, is_sound = ledger.home.git_dir, Pool(), None, False
    with suppress(OSError, sqlite3.Error, StoreError):  # Damage may stop it; it then follows the repair.
        ledger.finish_purge()
    pool.take(intact_in(git_dir))
    with ledger.follower() as follower, follower.cache_as_found() as db:
        last_seen = follower.last_seen()
        if db:
            pool.take_cache(db)
            with suppress(sqlite3.Error):
                cached = dict(db.execute("SELECT git_commit, id FROM events"))
                pool.event_of = {c: e for c, e in cached.items() if e in pool.events} | pool.event_of
    with suppress(Damage, NotADirectoryError, IsADirectoryError), closing(Objects(git_dir)) as objects:
        commit = refs.read_head(git_dir)
        audit = Audit(objects, ledger.projections, checker, is_own=True)
        audit.run(commit, last_seen)
        audit.check_packs()
        is_damaged = audit.report.problems or refs.has_lost_branch(git_dir)
        is_sound = not is_damaged and has_sound_skeleton(git_dir)
    return _Remains(pool, commit, last_seen, is_sound)


def _heads(own: _Remains, pool: Pool) -> set[str]:
    """Events that the branch does not reach stay out: they were never acknowledged, or were given up."""
    seen = {own.last_seen} if own.last_seen else set()
    if head := pool.event_of.get(own.commit or ""):
        return seen | {head}
    if own.is_sound:
        return set()
    if not seen:
        return _largest_ledger(own.pool, pool)
    for event in own.pool.in_order(own.pool.events):  # The cache may trail the branch.
        if not seen.isdisjoint(event.parents):
            seen.add(event.id)
    return seen


def _across_gaps(events: set[str], own: Pool, pool: Pool) -> set[str]:
    """Add all events of lesser depth than a lost one, since it hides which of them came before it."""
    cut_off = [e.depth for e in pool.in_order(events) if not all(p in pool.events for p in e.parents)]
    if not cut_off and events <= pool.events.keys():
        return events
    earlier = pool.in_order(_largest_ledger(own, pool))
    is_head_lost = not events <= pool.events.keys() | {p for e in pool.in_order(events) for p in e.parents}
    return events | pool.past_of(e.id for e in earlier if is_head_lost or e.depth < max(cut_off))


def _largest_ledger(own: Pool, pool: Pool) -> set[str]:
    """Choose the events to keep when there is no branch: all but a failed first write, with its own root."""
    found = own.events.keys() | own.event_of.values()
    parents = {parent for event in own.events.values() for parent in event.parents}
    pasts = sorted((pool.past_of([leaf]) for leaf in sorted(found - parents)), key=len, reverse=True)
    roots = [{event.id for event in pool.in_order(past) if not event.parents} for past in pasts]
    first = next(filter(None, roots), set())
    return {e for past, root in zip(pasts, roots, strict=True) if root <= first for e in past}


def _taken_from(source: LedgerCopy, own: _Remains, pool: Pool, wanted: set[str], takes_all: bool) -> set[str]:
    theirs = source.events
    ours_has_root = any(not event.parents for event in pool.in_order(wanted))
    if theirs and ours_has_root and wanted.isdisjoint(theirs):
        raise InputError(
            f"{source.name} holds another ledger, with no event in common with this home. Nothing was "
            "changed. To open it, name a new home with --home."
        )
    if takes_all:
        return theirs
    # A purge that one side has not heard of is for `sync`, which asks a person and looks for copies.
    is_held = any(map(own.pool.holds, pool.purged(theirs - wanted)))
    is_whole = own.is_sound and wanted
    return set() if is_whole or is_held or pool.purges(wanted - theirs) else theirs


def _require_pinned_roster(home: Home, source: LedgerCopy, rebuild: Rebuild) -> None:
    """Refuse a source's events unless the roster that the project pins governs them, as a sync would."""
    project = project_sharing(home)
    agreement = project and agreement_for(project)
    if agreement and (pinned := agreement.share.roster) and pinned not in rebuild.kept:
        raise T2AError(
            f"The project pins the roster {pinned[:12]}, but {source.name} lacks it. Nothing was changed. "
            "Name the team's remote or a later backup. To read this one, name a new home with --home."
        )


def _nothing_to_build_on(home: Path, missing: dict[str, str], source: LedgerCopy | None) -> StoreError:
    faults = "".join(f" {name[:12]}: {fault}." for name, fault in list(missing.items())[:5])
    places = f"{home} and {source.name}" if source else home
    return StoreError(
        f"No whole history can be built from {places}, so nothing was changed.{faults} Give `t2a repair` a "
        "remote or a backup that has the first events, or move the home away to begin anew."
    )


def _renew_cache(ledger: Ledger) -> bool:
    """Rebuild the cache of a sound history if it is wrong, and tell whether it was."""
    if is_wrong := bool(verify(ledger).problems):
        ledger.rebuild()
    return is_wrong


def _set_aside(ledger: Ledger, plan: RebuildPlan, rebuild: Rebuild) -> Path:
    """Keep the old repository, and the events that are left out: some may be only in the cache."""
    pool, hopeless = plan.pool, set[str]()
    for event in rebuild.left_out:  # No later copy can mend an event that is whole and fails its checks.
        if (event.id in rebuild.faults and pool.has_files_of(event)) or hopeless.intersection(event.parents):
            hopeless.add(event.id)
    erased, folder = pool.purged(pool.events), erasure.new_set_aside(ledger.home, "repair")
    files = set_aside.files_of(pool.record_of(event, erased) for event in rebuild.left_out)
    set_aside.write(folder, files, plan.wanted - rebuild.kept.keys() - hopeless, ledger.home.git_dir)
    return folder


def _install(ledger: Ledger, rebuild: Rebuild, own: _Remains) -> None:
    home, git_dir = ledger.home, ledger.home.git_dir
    events = (record.event for record in rebuild.records)
    new_purges = [event.id for event in events if event.type == "purge" and event.id not in own.pool.events]
    if new_purges and (own.pool.events or home.tasks.exists() or home.set_aside.exists()):
        erasure.announce(home, new_purges)
    if not has_sound_skeleton(git_dir):
        for name in ("HEAD", "config"):
            disk.remove_tree(git_dir / name)
    refs.complete_repository(git_dir)
    if (git_dir / refs.BRANCH).is_dir():
        disk.remove_tree(git_dir / refs.BRANCH)
    rebuild.install(drops_old_objects=not own.is_sound)
    disk.remove(git_dir / "shallow")
    ledger.finish_purge()
