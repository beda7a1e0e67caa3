"""Take refused events out of a history, at home or at a remote, and keep their files for a person to read."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from t2a.capsule.reading.describe import readable, summary
from t2a.capsule.workflow.recheck import decision_checker
from t2a.capsule.workflow.workflow import Workflow
from t2a.purge.extending import extend
from t2a.purge.propose import purge_tool
from t2a.purge.request import request_behind
from t2a.store import disk
from t2a.store.audit.verify import Audit
from t2a.store.cache.file import explained
from t2a.store.errors import Damage, Rollback, T2AError
from t2a.store.format.admission import DECISIVE
from t2a.store.format.event import Event
from t2a.store.format.roots import has_unjoined_root, is_join
from t2a.store.git import history
from t2a.store.git.commits import FOLDER_MODE, parse_tree
from t2a.store.git.objects import Objects
from t2a.store.git.quarantine import quarantine
from t2a.store.git.salvage import intact_in
from t2a.store.ledger.transaction import Transaction
from t2a.store.recovery import set_aside
from t2a.store.recovery.pool import Pool, texts_of
from t2a.store.recovery.rebuild import Rebuild, RebuildPlan
from t2a.store.recovery.set_aside import Files
from t2a.sync.report import Dropped, Repaired


class Side(NamedTuple):
    objects: Objects
    head: str


class Repair:
    """The repair of one side's history. The `other` side lends its copies of the same events."""

    def __init__(
        self,
        workflow: Workflow,
        scratch_dir: Path,
        side: Side,
        other: Side | None,
        our_purges: Sequence[Event] = (),
        roster: str | None = None,
        *,
        is_own: bool = False,
    ) -> None:
        self._workflow, self._side, self._pool = workflow, side, Pool()
        self._links = history.walk(*side)[0]
        for each in filter(None, (side, other)):
            self._pool.take(intact_in(each.objects.git_dir))
        named = (link.event_id for link in self._links.values() if link.event_id)
        wanted = self._wanted = self._pool.past_of(named)
        shared = wanted & {link.event_id for link in history.walk(*other)[0].values()} if other else set()
        plan = RebuildPlan(
            self._pool,
            wanted,
            refused=_other_ledgers(self._pool, wanted, shared),
            roster=roster,
            trusted=shared,
            repeat=self._repeat,
            other_purges=our_purges,
            is_own=is_own,
        )
        self.repeated: dict[str, list[str]] = {}
        """The dropped purges that a new one stands for."""
        self.rebuild = Rebuild(workflow.ledger, decision_checker(workflow), workflow.actor, plan, scratch_dir)

    def set_aside(self, where: str, *, dry_run: bool) -> Repaired:
        """Save the files that the new history lacks, except any that holds purged text."""
        workflow, rebuild, files = self._workflow, self.rebuild, self._leftovers()
        with rebuild.view_of(self._wanted) as view:
            request = request_behind(rebuild.purges)
            copies = purge_tool(workflow).find(view, request)
            erased = texts_of(rebuild.purges) | copies.texts.keys()

            def is_purged(path: tuple[str, ...]) -> bool:
                is_listed = len(path) > 1 and (path[-2][-64:], path[-1]) in erased
                return (
                    is_listed
                    or path[-1].partition(".")[0] in request.record_ids
                    or copies.quotes.found_in(readable(set_aside.split_salt(files[path])[1]))
                )

            purged = set(filter(is_purged, files))
            silent = {path[-2][-64:] for path in purged if len(path) > 1}
            unread = {id_: fault for id_, fault in rebuild.faults.items() if id_ not in self._pool.events}
            dropped = [Dropped(event_id, None, None, "", fault) for event_id, fault in unread.items()]
            for event in rebuild.left_out:
                has_words = event.type in DECISIVE and event.id not in silent and view.event(event.id)
                words = summary(workflow, view, event) if has_words else event.outcome
                dropped.append(
                    Dropped(event.id, event.type, event.task_id, words, rebuild.faults.get(event.id))
                )
        folder = None
        if (kept := {path: files[path] for path in files.keys() - purged}) and not dry_run:
            folder = workflow.home.set_aside / f"{where}-{self._side.head[:12]}"
            with workflow.ledger.exclusive():
                set_aside.write(folder, kept)
        foreign = [link.commit for link in self._links.values() if not link.event_id]
        return Repaired(where, str(folder) if folder else None, dropped, foreign, len(purged))

    def _leftovers(self) -> Files:
        """Gather the files of the events that are left out, and any at the old head that no event has."""
        erased = texts_of(self.rebuild.purges)
        dropped = set_aside.files_of(self._pool.record_of(event, erased) for event in self.rebuild.left_out)
        known = {*dropped.values(), *set_aside.files_of(self.rebuild.records).values()}
        at_head = _files_under(self._side.objects, self._links[self._side.head].tree, ())
        return {path: content for path, content in at_head if content not in known} | dropped

    def _repeat(self, purges: Sequence[Event], transaction: Transaction) -> None:
        tool, fields = purge_tool(self._workflow), request_behind(purges).to_json()
        purge_id = extend(tool, purges, fields, transaction, "purge again after a repair")
        self.repeated[purge_id] = sorted(purge.id for purge in purges)


def _other_ledgers(pool: Pool, wanted: set[str], shared: set[str]) -> dict[str, str]:
    """Refuse each root that no join brought in, unless the other side has it too."""
    events = pool.in_order(wanted)
    if not has_unjoined_root(events):
        return {}
    roots = [event.id for event in events if not event.parents]
    joined = pool.past_of(event.id for event in events if is_join(event))
    ours = (shared | joined).intersection(roots) or {roots[0]}
    return dict.fromkeys(set(roots) - ours, "it begins another ledger")


def _files_under(
    objects: Objects, tree: bytes, path: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], bytes]]:
    for name, (mode, sha) in parse_tree(objects.read(tree)).items():
        below = (*path, name.decode(errors="replace"))
        with suppress(Damage):  # A submodule's commit, say, is not here.
            if mode == FOLDER_MODE:
                yield from _files_under(objects, sha, below)
            else:
                yield below, objects.read(sha)


def home_has_refused_events(workflow: Workflow) -> bool:
    """Lost objects are no such fault: a remote may still have them, so their events must not be dropped."""
    ledger = workflow.ledger
    ledger.finish_purge()
    with explained(ledger.home), closing(Objects(ledger.home.git_dir)) as objects:
        audit = Audit(objects, ledger.projections, decision_checker(workflow), is_own=True)
        try:
            audit.run(ledger.git_head())
        except Damage:
            return False
    if not audit.report.problems or audit.report.lost_object():
        return False
    with ledger.follower() as follower:
        if (last_seen := follower.last_seen()) and last_seen not in audit.report.event_ids:
            raise Rollback(last_seen)
    return True


def repair_home(workflow: Workflow, remote: Side | None, *, dry_run: bool) -> Repaired:
    ledger, home = workflow.ledger, workflow.home
    with ledger.exclusive(), quarantine(home) as scratch_dir:
        ours = Side(ledger.objects, str(ledger.git_head()))
        repair = Repair(workflow, scratch_dir, ours, remote, is_own=True)
        if not repair.rebuild.kept:
            raise T2AError(
                f"No event of {home.path} is sound, so nothing was changed. Sync a new home (--home DIR)."
            )
        repaired = repair.set_aside("home", dry_run=dry_run)
        if not dry_run:
            # A purge would no longer find the folder of a task that the ledger does not know.
            for event in repaired.events:
                if repaired.folder and event.type == "input" and event.task_id:
                    with suppress(FileNotFoundError):
                        os.replace(home.tasks / event.task_id, Path(repaired.folder, f"task-{event.task_id}"))
            repair.rebuild.install(drops_old_objects=True)
        return repaired


def clear_set_aside(workflow: Workflow, repairs: Iterable[Repaired]) -> bool:
    """Remove what earlier repairs set aside, as a purge arrives. This sync's own was searched, and stays."""
    folder, spared = workflow.home.set_aside, {repaired.folder for repaired in repairs}
    going = [child for child in folder.glob("*") if str(child) not in spared]
    if going:
        with workflow.ledger.exclusive(), suppress(FileNotFoundError):
            for child in going:
                disk.remove_tree(child)
            disk.sync_folder(folder)
    return bool(going)
