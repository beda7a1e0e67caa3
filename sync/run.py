"""Two-way sync with a Git remote: verify what it holds, take the union, and compare-and-swap its branch."""

import random
import time
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from t2a.capsule.tools.credit import claimed
from t2a.capsule.workflow.policy import policy_at
from t2a.capsule.workflow.recheck import decision_checker
from t2a.capsule.workflow.workflow import Workflow
from t2a.purge import propose
from t2a.purge.extending import extend
from t2a.purge.request import Request, request_behind
from t2a.store import clock
from t2a.store.audit.checkpoint import Checkpoint
from t2a.store.audit.known import Known, beyond, event_of, known_in
from t2a.store.audit.signatures import awaiting_enrolment
from t2a.store.cache.view import View
from t2a.store.errors import Damage, HeadMoved, T2AError
from t2a.store.format.event import Event
from t2a.store.git.objects import Objects
from t2a.store.git.quarantine import quarantine
from t2a.store.ledger.erasure import purged_texts
from t2a.store.ledger.transaction import Transaction
from t2a.store.remote import causes, last_sync
from t2a.store.remote.address import Address, Named, RemoteError
from t2a.store.remote.incoming import (
    BadRemote,
    Incoming,
    Inspector,
    Repairable,
    require_identity,
)
from t2a.store.remote.outgoing import OwnAudit
from t2a.store.remote.transport import FolderRemote, GitRemote, PushRefused, adopt_default_branch, open_remote
from t2a.store.remote.union import unite
from t2a.sync.refusals import (
    DefersToRemote,
    RosterCheck,
    refuse_outside_purges,
    refuse_unreviewed_records,
    refuse_unsigned_rule_purges,
)
from t2a.sync.repair import Repair, Side, clear_set_aside, home_has_refused_events, repair_home
from t2a.sync.report import Exchange, Movement, holds_work, secrets_in, summarise
from t2a.trust import in_sync

_ATTEMPTS = 12
_LOCK_PATIENCE = 5.0
"""Git holds a ref lock for milliseconds."""


class SyncOptions(NamedTuple):
    dry_run: bool = False
    ask_again: bool = False
    """Hold an arriving purge for approval again, although it was denied."""
    repair: bool = False
    """Set refused events aside, here and at the remote."""
    join: bool = False
    """Unite with a ledger that was begun apart."""
    sends: bool = True
    agreed_address: str = ""
    """The one address at which a project's remote may be given the ledger although it lacks it."""
    roster: str = ""
    """The root of the roster that the project pins."""
    vouch: bool = False
    """Sign for the remote's events from outside the roster."""
    checkpoint: Checkpoint | None = None
    """One that the team has checked in. The decisions up to it are taken on trust."""


class NoLedgerThere(BadRemote):
    """The project's remote lacks the ledger, and this home is not the one to put it there."""


def sync(workflow: Workflow, address: Address, options: SyncOptions | None = None) -> Exchange:
    """Exchange events with a remote. The writer lock is never held during a transfer."""
    options = options or SyncOptions()
    own = OwnAudit(workflow.ledger, address, decision_checker(workflow))
    if not (options.repair and home_has_refused_events(workflow)):
        return _Sync(workflow, address, options, own).run()
    # Whatever would stop the sync, such as a purge or a newer format, must do so before the home is changed.
    with suppress(Damage):  # A home with another tool's commit cannot be read.
        trial = _Sync(workflow, address, options._replace(dry_run=True), None).run()
        if trial.arriving or trial.arriving_roster:
            return _Sync(workflow, address, options, None).run()
    with quarantine(workflow.home) as git_dir:
        remote = open_remote(address, workflow.home.git_dir, git_dir)
        head, objects = remote.fetch() if address.ref in remote.branches() else (None, Objects(git_dir))
        with closing(objects):
            repaired = repair_home(workflow, Side(objects, head) if head else None, dry_run=options.dry_run)
    exchange = Exchange(repairs={"home": repaired})
    if options.dry_run:
        return exchange
    try:
        return _Sync(workflow, address, options, own, exchange).run()
    except T2AError as error:
        kept = f", and what it set aside is in {repaired.folder}" if repaired.folder else ""
        error.args = (f"{error}\nThis home was repaired first{kept}.",)
        raise


def _purger(view: View, purge: Event) -> str:
    """Name who is behind a purge, and say if no approver signed it or the approver is now revoked."""
    approval, actor = view.event(purge.data["approval"]), claimed(purge.actor)
    if not (view.roster and approval):
        return actor
    if view.key_of(approval) == approval.signer:
        return f"{actor} (signed by {view.signer_of(purge) or 'nobody'}, and by no approver)"
    is_revoked = not view.roster.allows(view.key_of(approval), "approver")
    return f"{actor} (approved by {view.signer_of(approval)}{', who is revoked' * is_revoked})"


class _Theirs(NamedTuple):
    commit: str | None
    event: str | None
    events: set[str]
    """With their ancestors, those that we have, or would have but for a dry run."""
    needs_repair: bool = False
    """If so, `event` and `events` are of its sound part."""


@dataclass
class _Sync:
    workflow: Workflow
    address: Address
    options: SyncOptions
    own: OwnAudit | None
    """Without it, the sync goes no further than to hold an arriving purge."""
    exchange: Exchange = field(default_factory=Exchange)
    remote: GitRemote | FolderRemote = field(init=False)
    """Each attempt opens it anew."""

    def run(self) -> Exchange:
        """Sync, and try again after a lost race."""
        workflow, address, exchange = self.workflow, self.address, self.exchange
        watches = workflow.read(lambda view: [t.presenter.watch_sync(view) for t in workflow.tools.values()])
        exchange.watches = list(filter(None, watches))
        # Until then the text must reach no remote, not even one that has yet to hear of the purge.
        if waiting := propose.waiting_arrival(workflow):
            with suppress(propose.Overtaken):
                self._hold(*waiting)
                return exchange
        started = time.monotonic()
        for attempt in range(_ATTEMPTS):
            with quarantine(workflow.home) as git_dir:
                self.remote = open_remote(address, workflow.home.git_dir, git_dir)
                try:
                    self._attempt()
                except (HeadMoved, propose.Overtaken) as race:
                    if not (lock := causes.lock_in(str(race))):
                        started = time.monotonic()
                    elif time.monotonic() - started > _LOCK_PATIENCE or attempt == _ATTEMPTS - 1:
                        raise causes.locked(address, lock) from None
                    # Replicas that lost the same race should not all come back at once.
                    time.sleep(random.uniform(0, min(2.0, 0.05 * 2**attempt)))
                else:
                    if address.named and exchange.is_whole and not self.options.dry_run:
                        last_sync.update(workflow.home, shared_at=clock.now().timestamp())
                    return exchange
        raise RemoteError(
            f"Another writer came first {_ATTEMPTS} times at {address}. Nothing was lost; sync again."
        )

    def _hold(self, request: Request, arriving: list[str]) -> None:
        if not self.options.dry_run:
            self.exchange.held = propose.propose(self.workflow, request, arriving)
        self.exchange.arriving = arriving

    def _attempt(self) -> None:
        """Make one pass, which raises HeadMoved if it loses a race at either end."""
        known = self.workflow.read(known_in)
        if self.own:  # First, so that a fault of ours is never put down to the remote.
            self.own.check_packs(known)
            self.own.check_events(known)
        head = self._remote_head()
        with closing(Objects(self.workflow.home.git_dir)) as objects:
            event = self.workflow.read(lambda view: event_of(view, objects, head))
        if event:
            theirs = _Theirs(head, event, {event})
            ahead = self.workflow.read(lambda view: beyond(view, [event]))
            require_identity(self.address, lambda root: self._have(root) and root not in ahead)
        elif head is None:
            theirs = _Theirs(None, None, set())
            self._require_leave_to_found()
        elif (pulled := self._pull_unless_overtaken(known, head)) is None:
            if self.exchange.arriving_roster and not self.options.dry_run:
                self.exchange.held = in_sync.hold(self.workflow, self.exchange.arriving_roster)
            return
        else:
            theirs = pulled
        rosters = self._roster_check()
        rosters.require_pin(rosters.ours)
        seen = last_sync.seen_at(self.workflow.home, self.address.key)
        if self._have(seen):
            lost = self.workflow.read(lambda view: beyond(view, theirs.events) - beyond(view, [seen]))
            self.exchange.lost_by_remote = len(lost) or self.exchange.lost_by_remote
        self.exchange.is_whole = head is not None or self.options.sends
        if self.own and self.options.sends:
            self._push(theirs, self.own)
        elif self.own and theirs.commit and not self.options.dry_run:  # Or the next sync audits it all again.
            self.own.remember(theirs.commit)

    def _roster_check(self) -> RosterCheck:
        seen = last_sync.seen_at(self.workflow.home, self.address.key)
        roster, roots = self.workflow.read(lambda view: (view.roster, view.roots_before([seen])))
        ours = roster.root if roster else None
        return RosterCheck(self.address, ours, self.options.roster, self.options.vouch, ours in roots)

    def _have(self, event_id: str | None) -> bool:
        return bool(event_id and self.workflow.read(lambda view: view.git_commit(event_id)))

    def _require_leave_to_found(self) -> None:
        named = self.address.named
        if named is None:
            return
        if not self._have(named.ledger):
            raise NoLedgerThere(
                f"{named.name} ({self.address}) has no {self.address.ref}, so nothing was exchanged. Whoever "
                "shared the memory may have yet to run `t2a sync`. A fork does not copy that ref: add the "
                "original with `git remote add upstream URL`, and run `t2a init --share upstream`."
            )
        if self.address.destination != self.options.agreed_address:
            raise self._not_agreed(named)

    def _not_agreed(self, named: Named) -> NoLedgerThere:
        return NoLedgerThere(
            f"{named.name} leads to {self.address.destination}, which does not hold the team's memory, and "
            "this clone has not agreed to put it there. Nothing was sent. If the team's memory is elsewhere, "
            "run `git remote add upstream URL` and `t2a init --share upstream`. If all who can read that "
            f"address may read the whole ledger, a person can agree with `t2a init --share {named.name}`."
        )

    def _remote_head(self) -> str | None:
        branches = self.remote.branches()
        if branches and self.address.ref not in branches and not self.address.named:
            raise BadRemote(
                f"{self.address} has branches but no `main`, so it is not a t2a ledger. Nothing was changed. "
                "Give the ledger an empty repository of its own."
            )
        return branches.get(self.address.ref)

    def _pull_unless_overtaken(self, known: Known, head: str) -> _Theirs | None:
        """Pull, and blame the remote for a failure only if both ends stood still.

        A purge at either end takes away objects that the fetch counted on, which looks like damage.
        """
        was_purging = self.workflow.home.purge_marker.exists()
        try:
            return self._pull(known)
        except (RemoteError, Repairable, Damage):
            if was_purging or self.workflow.ledger.git_head() != known.commit or self._remote_head() != head:
                raise HeadMoved from None
            raise

    def _pull(self, known: Known) -> _Theirs | None:
        """Fetch and add the remote's events. Returns None if a purge or a roster has to be approved first."""
        head, objects = self.remote.fetch()
        with closing(objects):
            if head is None:
                raise HeadMoved
            try:
                return self._receive(objects, head, known)
            except Repairable:
                if not self.options.repair:
                    raise
            if other := self.address.home:
                raise RemoteError(
                    f"{other.path} is a home that fails verification, and is repaired from there: run "
                    f"`t2a sync {self.workflow.home.path} --repair --home {other.path}`."
                )
            return self._receive_repaired(Side(objects, head), known)

    def _receive_repaired(self, remote: Side, known: Known) -> _Theirs | None:
        with quarantine(self.workflow.home) as scratch_dir, closing(Objects(scratch_dir)) as rebuilt:
            with closing(Objects(self.workflow.home.git_dir)) as ours:
                home = Side(ours, known.commit) if known.commit else None
                roster = self._roster_check().ours
                repair = Repair(self.workflow, scratch_dir, remote, home, known.purges, roster)
            if not repair.rebuild.kept:
                raise BadRemote(
                    f"No event at {self.address} is sound, so nothing was changed. Repair it from a replica "
                    "that holds the ledger."
                )
            theirs = self._receive(rebuilt, repair.rebuild.write_to(rebuilt), known, repair)
        return theirs and theirs._replace(commit=remote.head, needs_repair=True)

    def _receive(
        self, objects: Objects, head: str, known: Known, repair: Repair | None = None
    ) -> _Theirs | None:
        ledger, checker, options = self.workflow.ledger, decision_checker(self.workflow), self.options
        inspector = Inspector(ledger, self.address, checker, options.join, options.checkpoint)
        rosters = self._roster_check()
        with inspector.verified(objects, head) as incoming:
            if root := rosters._replace(vouches=rosters.vouches or not incoming.shared).check(incoming):
                introduced = in_sync.introduction(incoming.view)
                if known.head and not (rosters.pinned or in_sync.is_accepted(ledger.home, root)):
                    self.exchange.arriving_roster = introduced
                    return None
                self.exchange.trusted_roster, self.exchange.is_pinned = introduced, bool(rosters.pinned)
            is_vouched = bool(rosters.ours and not incoming.roster)
            unheard = [purge for purge in known.purges if purge.id in incoming.ahead]
            enters = bool(root or not incoming.shared)
            self._refuse_outside_purges(incoming, unheard if enters else [], vouches=is_vouched)
            if incoming.ahead and not incoming.shared and policy_at(incoming.view).review == "all":
                self.workflow.read(partial(refuse_unreviewed_records, self.address))
            if self._waits_for_purge(incoming, repair.repeated if repair else {}) or self.own is None:
                return None
            new = set(incoming.new)
            if root and new:
                self.exchange.vouched = len(incoming.ahead)
            elif is_vouched:
                self.exchange.vouched = len(new)
            self.own.passed |= new
            if repair:
                self.exchange.repairs["remote"] = repair.set_aside("remote", dry_run=self.options.dry_run)
            theirs = new & repair.rebuild.kept.keys() if repair else new
            is_clean = not unheard  # Their events may quote what we have purged.
            dry_run = self.options.dry_run
            received = summarise(self.workflow, incoming.view, theirs, whole=dry_run, with_words=is_clean)
            unscanned = sorted(theirs - incoming.on_trust, key=incoming.new.__getitem__)
            self.exchange.secrets += secrets_in(incoming.view, unscanned)
            self.exchange.joined |= bool(incoming.ahead and not incoming.shared)
            if dry_run:
                self.exchange.merged = bool(new and incoming.ahead)
            elif new:
                if incoming.purges and clear_set_aside(self.workflow, self.exchange.repairs.values()):
                    self.exchange.cleared_set_aside = True
                purge_ids = {purge.id for purge in known.purges}
                if unheard and (extension := self._cover_copies(incoming, unheard)):
                    purge_ids.add(extension)
                actor, joins = self.workflow.actor, self.options.join
                self.exchange.merged |= unite(ledger, incoming, purge_ids, actor, joins=joins)
                if not self.exchange.received.events:  # An attempt that lost a race may have brought some.
                    last_sync.update(ledger.home, before=known.head or "")
                if not is_clean:
                    received = self.workflow.read(lambda view: summarise(self.workflow, view, theirs))
            self.exchange.received += received
            self.exchange.moved(incoming.view, theirs, is_sent=False)
            self.exchange.not_recheckable += incoming.report.not_recheckable
            self.exchange.outdated += incoming.report.outdated
            tip = incoming.head.event_id
            return _Theirs(head, tip, incoming.shared | (theirs if repair else {tip}))

    def _refuse_outside_purges(self, incoming: Incoming, entering: list[Event], *, vouches: bool) -> None:
        """`entering`: our purges that join their ledger or roster. `vouches`: theirs join our roster."""
        tool = propose.purge_tool(self.workflow)
        self.workflow.read(partial(refuse_unsigned_rule_purges, tool, incoming))
        if entering:
            refuse_outside_purges(tool, entering, incoming.view, str(self.address))
        if vouches and (theirs := incoming.purges):
            self.workflow.read(lambda view: refuse_outside_purges(tool, theirs, view, "this home"))

    def _waits_for_purge(self, incoming: Incoming, repeated: dict[str, list[str]]) -> bool:
        """Tell whether the remote brings a purge of text that we hold, which only a person here may erase."""
        if not (purges := incoming.purges):
            return False
        # A repair's purge has a new id each time, so a decision goes by the purges that it repeats.
        arriving = sorted(id_ for purge in purges for id_ in repeated.get(purge.id, [purge.id]))
        request = request_behind(purges)
        tool = propose.purge_tool(self.workflow)
        if not self.workflow.read(lambda view: bool(tool.find(view, request).texts)):
            return False
        denial = self.workflow.read(lambda view: propose.denial_of(view, arriving))
        if denial and not self.options.ask_again:
            raise T2AError(
                f"{self.address} holds a purge that {claimed(denial.actor)} denied here on {denial.at[:10]} "
                f"(task {denial.task_id}). Syncing would erase the text here or bring it back there, so "
                "nothing was exchanged. To decide again, add --ask-again; to keep the text, use another "
                "remote."
            )
        self.exchange.purgers = sorted({_purger(incoming.view, purge) for purge in purges})
        self._hold(request, arriving)
        return True

    def _cover_copies(self, incoming: Incoming, unheard: list[Event]) -> str | None:
        """Extend the purges that the remote lacks to its new events. Returns the id of the new purge."""
        tool = propose.purge_tool(self.workflow)
        found = tool.find(incoming.view, request_behind(unheard))
        covered = self.workflow.read(purged_texts)
        if not (copies := [text for text in found.texts if text[0] in incoming.new and text not in covered]):
            return None

        def record(transaction: Transaction) -> str:
            if any(transaction.stored_text(*text) is not None for text in copies):
                raise propose.Overtaken("Another sync of this home has brought them meanwhile.")
            return extend(tool, unheard, {"texts": sorted(copies)}, transaction)

        purge_id = self.workflow.write(record)
        self.exchange.copies_erased += len(copies)
        return purge_id

    def _push(self, theirs: _Theirs, own: OwnAudit) -> None:
        def outgoing(view: View) -> tuple[Known, set[str], Movement, bool]:
            lacking = beyond(view, theirs.events)
            self.exchange.waiting_purges = propose.waiting_to_erase(self.workflow, view, lacking)
            if self.exchange.waiting_purges:
                return known_in(view), set(), Movement(), False
            self.exchange.moved(view, lacking, is_sent=True)
            is_rebuilt = view.git_commit(theirs.event) not in (None, theirs.commit)
            sent = summarise(self.workflow, view, lacking, whole=self.options.dry_run)
            return known_in(view), lacking, sent, is_rebuilt

        keys = self.workflow.read(awaiting_enrolment)
        if keys and not self.workflow.read(in_sync.can_carry):  # Other replicas would refuse their events.
            if self.workflow.read(lambda view: holds_work(view, beyond(view, theirs.events))):
                self.exchange.not_enrolled = keys
            return
        self.exchange.carried += keys
        if not self.options.dry_run:
            if keys:
                self.workflow.write(partial(in_sync.carry, keys))
            for tool in self.workflow.tools.values():
                if isinstance(tool, DefersToRemote):
                    tool.defer_to_remote(self.workflow, theirs.events)
        known, lacking, sent, is_rebuilt = self.workflow.read(outgoing)
        if self.exchange.waiting_purges:  # History has no gaps, so the other events wait too.
            return
        own.check_events(known, lacking)
        self.exchange.sent = sent
        self.exchange.rewrites = is_rebuilt and not theirs.needs_repair
        if self.options.dry_run or known.head is None or known.commit is None:
            return
        if self.workflow.read(awaiting_enrolment):  # Another key has written here meanwhile.
            raise HeadMoved
        if sent.events or theirs.needs_repair:
            self._send(theirs, known.head, known.commit)
        last_sync.record_seen(self.workflow.home, self.address.key, known.head)
        own.remember(known.commit)

    def _send(self, theirs: _Theirs, event_id: str, new: str) -> None:
        old = theirs.commit
        address, rewrites = self.address, self.exchange.rewrites
        if rewrites and (other := address.home):
            raise RemoteError(
                f"{other.path} is a home, and a purge needs approval there, so nothing was sent. Run "
                f"`t2a sync {self.workflow.home.path} --home {other.path}`."
            )
        try:
            self.remote.push(old, new, rewrites=rewrites or theirs.needs_repair)
        except PushRefused as refusal:
            now = self._remote_head()
            if now != new:  # Otherwise only the answer was lost.
                was_purged = self.workflow.read(lambda view: view.git_commit(event_id)) != new
                if now != old or was_purged:
                    raise HeadMoved from None
                if causes.lock_in(str(refusal)):
                    raise HeadMoved(str(refusal)) from None
                # The lease has kept the ledger from a push address that lacks it.
                is_elsewhere = address.destination not in (str(address), self.options.agreed_address)
                if address.named and is_elsewhere and causes.is_stale(str(refusal)):
                    raise self._not_agreed(address.named) from None
                raise causes.refused(
                    address, str(refusal), purges=rewrites, repairs=theirs.needs_repair
                ) from None
        if old is None and address.path and not address.named:
            adopt_default_branch(address.path)
