"""The part of `t2a init` that shares a home with a team, or fetches what a team shares."""

from collections.abc import Iterator

from t2a.capsule.workflow.workflow import Workflow
from t2a.cli.ledger.sync import following, roster_notes, secret_warnings
from t2a.cli.ledger.verify import read_checkpoint
from t2a.cli.options import Call
from t2a.cli.output import plural, progress, say, warn
from t2a.store import forks
from t2a.store.audit.checkpoint import Checkpoint
from t2a.store.errors import InputError
from t2a.store.format.event import Json
from t2a.store.ledger.transaction import Transaction
from t2a.store.remote.address import Address, RemoteError
from t2a.store.remote.incoming import OtherLedger
from t2a.store.remote.project_remote import address_in, agreement_for, name_for
from t2a.store.remote.sharing import DEFAULT_REF, FILE, Agreement, Share, SharedProject, fault_in
from t2a.sync import run as syncing
from t2a.sync.report import Exchange

CHECKPOINT_FILE = "memory-checkpoint.json"


def set_up(
    call: Call,
    project: SharedProject,
    remote: str | None,
    ref: str | None,
    auto_sync: bool | None,
    checkpoint: Checkpoint | None,
) -> Json:
    """Share the home or fetch the team's, and return fields for the JSON report."""
    workflow, offered, agreed = call.workflow(), project.share(), project.agreement()
    checked = checkpoint or _checked_in(project)
    checked_head = (checked and checked.head) or ""
    had_checked = workflow.read(lambda view: view.event(checked_head))
    if agreed and auto_sync is not None:  # At once, so that it can be switched offline.
        project.agree(agreed := agreed._replace(auto_sync=auto_sync))
    if remote is None:
        agreement = agreement_for(project)
        assert agreement
        address = address_in(project, agreement.remote, agreement.share.ref, agreement.share.ledger)
        is_only_switch = agreed and auto_sync is not None
        exchange, other_root = (
            (Exchange(), None) if is_only_switch else _fetch(workflow, address, agreement.share, checked)
        )
        agreement = following(agreement, address, exchange)
    else:
        usual_ref = offered.ref if offered else DEFAULT_REF
        ref = usual_ref if ref is None else _full_ref(ref)
        remote = name_for(project, remote)
        address = address_in(project, remote, ref, offered.ledger if offered else None)
        exchange, other_root, is_there = _look(workflow, address, offered, checked)
        root = offered.ledger if offered else other_root or workflow.write(_root)
        # A fork's clone reaches the same ledger under another name, which is nothing to check in.
        share = offered if offered and offered.ref == ref and is_there else Share(remote, ref, root)
        roster = None if other_root else workflow.read(lambda view: view.roster)
        share = share._replace(roster=(offered and offered.roster) or (roster.root if roster else ""))
        if share != offered:
            project.write(share)
        agreement = Agreement(share, remote, auto_sync=bool(auto_sync or (agreed and agreed.auto_sync)))
        agreement = agreement._replace(address=address.destination)
    agreement = agreement._replace(
        home=None if project.is_own(workflow.home) else str(workflow.home.path),
        auto_sync=agreement.auto_sync if auto_sync is None else auto_sync,
    )
    project.agree(agreement)
    if checkpoint:
        workflow.read(checkpoint.require_in)
    trusted = None if had_checked else workflow.read(lambda view: view.event(checked_head))
    readers = (
        f"Everyone who can read {agreement.remote} ({address.destination}) can read all that this home "
        f"syncs to {address.ref}: every memory, even a forgotten one, the raw inputs behind them, capsules "
        "and rejected proposals. If that repository is public, so is all of this. "
        "Personal memory (--user) stays here."
    )
    say(readers)
    if events := exchange.received.events:
        say(f"Fetched and verified {plural(events, 'event')} of the team's memory.")
    if trusted:
        say(
            f"Taken on trust: the decisions up to the checkpoint of {trusted.at} (event "
            f"{trusted.id[:12]}). Every hash and signature was checked. `t2a verify` checks the rest."
        )
    is_written = remote is not None and agreement.share != offered
    say(*_next_steps(exchange, agreement, bool(other_root), is_written))
    return {
        **agreement.share._asdict(),
        "remote": agreement.remote,
        "readers": readers,
        "received": exchange.received.events,
        "trusted_up_to": trusted and trusted.id,
        "secrets": [secret._asdict() for secret in exchange.secrets],
        "needs_join": bool(other_root),
        "arriving_purges": exchange.arriving,
        "auto_sync": agreement.auto_sync,
        **exchange.roster_fields(),
    }


def _checked_in(project: SharedProject) -> Checkpoint | None:
    try:
        return read_checkpoint(str(file)) if (file := project.top / CHECKPOINT_FILE).is_file() else None
    except InputError as error:
        warn(f"Every decision is made again, since {error}")
        return None


def _fetch(
    workflow: Workflow, address: Address, share: Share | None, checked: Checkpoint | None
) -> tuple[Exchange, str | None]:
    """Fetch the team's ledger. If it was begun apart from this home's, return its root instead."""
    try:
        with forks.allowed(), progress("Verifying incoming events"):
            roster = share.roster if share else ""
            options = syncing.SyncOptions(sends=False, roster=roster, checkpoint=checked)
            return syncing.sync(workflow, address, options), None
    except OtherLedger as other:
        return Exchange(), other.root


def _look(
    workflow: Workflow, address: Address, offered: Share | None, checked: Checkpoint | None
) -> tuple[Exchange, str | None, bool]:
    """Fetch, and tell whether a ledger is there. A failure is fatal only if this home lacks the ledger."""
    try:
        return *_fetch(workflow, address, offered, checked), True
    except (syncing.NoLedgerThere, RemoteError) as error:
        if offered and not workflow.read(lambda view: view.event(offered.ledger)):
            raise
        if isinstance(error, RemoteError):
            warn(f"Could not see whether {address} holds a ledger already. {error}")
        return Exchange(), None, False


def _root(transaction: Transaction) -> str:
    """Return the ledger's identity, for which an empty home is begun now."""
    transaction.begin_ledger()
    return next(transaction.events(types=["genesis"])).id


def _full_ref(given: str) -> str:
    ref = given if given.startswith("refs/") else f"refs/heads/{given}"
    if fault := fault_in("ref", ref):
        raise InputError(f"--ref {given!r} will not do: {fault}.")
    return ref


def _next_steps(exchange: Exchange, agreement: Agreement, is_apart: bool, is_written: bool) -> Iterator[str]:
    yield from secret_warnings(exchange)
    yield from roster_notes(exchange)
    if is_written:
        yield f"Wrote {FILE}. Check it in, so that `t2a init` gives every clone this memory."
    if exchange.arriving:
        yield "A purge there names text that this home holds. `t2a approvals` lists it."
    if exchange.arriving_roster:
        yield "Nothing was fetched: the team's roster needs your approval first. `t2a approvals` lists it."
    elif is_apart:
        yield (
            "This home was begun apart from the team's memory, so nothing was fetched. `t2a sync --join` "
            "unites the two, and with --dry-run lists what you would share."
        )
    else:
        yield "Nothing was sent. `t2a sync` sends and receives, and with --dry-run lists what would move."
    if agreement.auto_sync:
        yield "This clone syncs in the background when an agent starts and ends its work."
