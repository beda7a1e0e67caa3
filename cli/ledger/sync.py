"""`t2a sync`."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import NoReturn

import click

from t2a.capsule.workflow.workflow import Workflow
from t2a.cli.options import Call, command
from t2a.cli.output import finish, finish_with, home_flag, indented, plural, progress, say
from t2a.purge.request import OLD_OBJECTS
from t2a.store import forks
from t2a.store.audit.checkpoint import checkpoint_of
from t2a.store.errors import InputError, shell_words
from t2a.store.format.admission import DECISIVE
from t2a.store.format.event import Json
from t2a.store.home import Home
from t2a.store.remote import last_sync
from t2a.store.remote.address import Address
from t2a.store.remote.project_remote import agreement_for, chosen_address, shared_address
from t2a.store.remote.sharing import Agreement, project_sharing
from t2a.sync import run as syncing
from t2a.sync.background import run_alone
from t2a.sync.report import Exchange, Movement, Repaired

_FAILED = "The last sync failed, so team memory may be out of date. `t2a-memory doctor` says why."
_NEWS = (
    "secrets",
    "trusted_roster",
    "vouched",
    "lost_by_remote",
    "outdated",
    "not_recheckable",
    "copies_erased",
    "cleared_set_aside",
    "rewrote_remote",
)
"""The fields of the report that `_warnings` tells of, besides those that record types add."""


@command("t2a sync", "t2a sync --join --dry-run", "t2a sync git@example.com:team/memory.git", writes=True)
@click.argument("remote", required=False)
@click.option("--join", is_flag=True, help="Unite this home's ledger with one that was begun apart.")
@click.option("--dry-run", is_flag=True, help="Verify the remote and say what would move; change nothing.")
@click.option("--ask-again", is_flag=True, help="Ask again about an arriving purge that you denied.")
@click.option(
    "--repair", is_flag=True, help="Remove events that fail verification from both sides, keeping a copy."
)
@click.option("--vouch", is_flag=True, help="Accept the remote's unsigned events by signing for them.")
@click.option("--background", is_flag=True, hidden=True)
def sync(call: Call, remote: str | None, background: bool, **flags: bool) -> None:
    """Exchange events with the project's shared remote, or a Git URL or path, and print a checkpoint.

    The whole ledger is sent, with its inputs and rejected proposals. Both sides are verified first.
    Exits 3 if a purge or a roster needs approval, or this device needs to be enrolled.
    """
    home, options = call.home(), syncing.SyncOptions()._replace(**flags)  # type: ignore[arg-type]
    call.refuse_personal("sync", anywhere=options.join)

    def unwatched() -> None:
        with suppress(Exception):  # It is on record for the brief.
            _sync(call, remote, options, is_watched=False)

    if background:
        run_alone(home, unwatched)
    else:
        with forks.allowed():
            _sync(call, remote, options)


def run_sync(
    call: Call, remote: str | None, options: syncing.SyncOptions
) -> tuple[Workflow, Address, Exchange]:
    """Sync, and keep the outcome for the brief and `doctor` if the remote is the project's."""
    home, is_shared = call.home(), remote is None
    try:
        workflow, address = call.workflow(), _address(home, remote)
        is_shared = bool(address.named)
        project = project_sharing(home) if is_shared else None
        if agreement := project and agreement_for(project):
            options = options._replace(roster=agreement.share.roster, agreed_address=agreement.address)
        say(f"Home:    {home.path}\nRemote:  {address}" + (f" ({address.ref})" if project else ""))
        with progress("Verifying incoming events"):
            exchange = syncing.sync(workflow, address, options)
    except Exception as error:
        if is_shared and not options.dry_run:
            last_sync.record_stop(home, _FAILED, f"The last sync failed. {error}")
        raise
    if project and agreement and not options.dry_run:
        project.agree(following(agreement, address, exchange))
        last_sync.record_stop(home, _reason_to_wait(exchange))
    return workflow, address, exchange


def following(agreement: Agreement, address: Address, exchange: Exchange) -> Agreement:
    """Move an agreement to the remote's present address, if that has proved to hold the same ledger."""
    is_proved = exchange.is_whole and address.destination == str(address)
    return agreement._replace(address=address.destination) if is_proved else agreement


def _reason_to_wait(exchange: Exchange) -> str:
    if exchange.not_enrolled:
        return "The last sync sent nothing: this device is not enrolled. `t2a sync` says what to do."
    if exchange.arriving or exchange.waiting_purges or exchange.arriving_roster:
        what = "a roster" if exchange.arriving_roster else "a purge"
        return f"The last sync stopped for a person to approve {what}. See `t2a approvals`, then `t2a sync`."
    return ""


def _sync(call: Call, remote: str | None, options: syncing.SyncOptions, *, is_watched: bool = True) -> None:
    workflow, address, exchange = run_sync(call, remote, options)
    dry_run = options.dry_run
    findings = workflow.read(exchange.findings)
    repairs = [repaired.to_json() for repaired in exchange.repairs.values()]
    for repaired in exchange.repairs.values():
        say(*_repair(repaired, dry_run))
    if dry_run and "home" in exchange.repairs:  # What would move depends on that repair.
        say("This was a dry run: nothing was changed.")
        finish({"status": "dry_run", "dry_run": True, "set_aside": repairs})
    report: Json = {
        "home": str(workflow.home.path),
        "remote": str(address),
        "dry_run": dry_run,
        "sent": exchange.sent.events,
        "received": exchange.received.events,
        "sent_by_type": exchange.sent.types,
        "received_by_type": exchange.received.types,
        "sent_changes": exchange.sent.changes,
        "received_changes": exchange.received.changes,
        "secrets": [secret._asdict() for secret in exchange.secrets],
        "merged": exchange.merged,
        "joined": exchange.joined,
        "rewrote_remote": exchange.rewrites,
        "lost_by_remote": exchange.lost_by_remote,
        "copies_erased": exchange.copies_erased,
        "not_recheckable": exchange.not_recheckable,
        "outdated": [problem.to_json() for problem in exchange.outdated],
        "arriving_purges": exchange.arriving,
        "waiting_purges": exchange.waiting_purges,
        "set_aside": repairs,
        "cleared_set_aside": exchange.cleared_set_aside,
        **exchange.roster_fields(),
        **findings,
        "checkpoint": workflow.read(checkpoint_of).to_json(),
    }
    if dry_run:
        report |= {"sent_inputs": exchange.sent.inputs, "received_inputs": exchange.received.inputs}
        report["sent_texts"] = list(dict.fromkeys(exchange.sent.texts))
    if not is_watched:
        if kinds := [name.replace("_", " ") for name in (*_NEWS, *findings) if report.get(name)]:
            last_sync.record_unread(workflow.home, kinds, list(_warnings(exchange, report, address)))
        return
    if not dry_run and (unread := last_sync.take_unread(workflow.home)):
        report["background_warnings"] = unread
        say(*(f"From a background sync: {line}" for line in unread))
    if exchange.arriving or exchange.arriving_roster:
        _wait(exchange, report)
    say(*_movements(exchange, dry_run), *_warnings(exchange, report, address))
    if dry_run:
        say("This was a dry run: nothing was changed.")
        finish({"status": "dry_run", **report})
    if report["checkpoint"]["head"]:
        say("Checkpoint, to keep elsewhere for `t2a verify --checkpoint`:", json.dumps(report["checkpoint"]))
    status = "not_enrolled" if exchange.not_enrolled else "synced"
    status = "needs_approval" if exchange.waiting_purges else status
    finish({"status": status, **report}, 3 if _reason_to_wait(exchange) else 0)


def _address(home: Home, remote: str | None) -> Address:
    if remote is not None:
        return chosen_address(home, remote)
    if shared := shared_address(home):
        return shared[2]
    raise InputError(
        f"{home.path} is not shared through a project's remote. Give a Git URL or path, or run "
        "`t2a init --share REMOTE` in the project."
    )


def _wait(exchange: Exchange, report: Json) -> NoReturn:
    if roster := exchange.arriving_roster:
        say(f"The remote has a roster that nothing here pins: {_introduced(roster)}")
    else:
        who = " and ".join(exchange.purgers) or "another replica"
        say(f"A purge by {who} names text that this home holds.")
    say("Nothing is sent or received until a person approves it here.")
    if exchange.held:
        finish_with(exchange.held, **report)
    say("This was a dry run: sync without --dry-run to ask for that approval.")
    finish({"status": "dry_run", **report})


def _repair(repaired: Repaired, dry_run: bool) -> Iterator[str]:
    events = repaired.events
    verb = "Would repair" if dry_run else "Repaired"
    kept = f"all but {plural(len(events), 'event')}" if events else "every event"
    yield f"{verb} the {repaired.where}, keeping {kept}."
    yield from (f"  commit {commit[:12]}: another tool made it" for commit in repaired.foreign_commits)
    yield from (f"  event {event.event[:12]} is refused: {event.fault}" for event in events if event.fault)
    if after := [event for event in events if not event.fault]:
        yield "These came after a refused event, and an event's past cannot change:"
        for event in after:
            words = f": {event.summary}" if event.type in DECISIVE else ""
            yield f"  {event.event[:12]} {event.type} {event.task_id or ''}".rstrip() + words
    if any(event.type is None for event in events):
        yield "A replica with an intact copy of an unreadable event puts it back, and those after it."
    if repaired.folder:
        yield f"The files are in {repaired.folder}."
        if any(event.type == "commit" for event in events):
            yield (
                "Each statement is a file m-*.json in its commit's folder there. To get one back, read it "
                f"and run `t2a-memory import FILE{home_flag()}`. Make other changes again."
            )
    if repaired.purged_files:
        yield f"Left out for holding purged text: {plural(repaired.purged_files, 'file')}."


def _movements(exchange: Exchange, dry_run: bool) -> Iterator[str]:
    if not (exchange.sent.events or exchange.received.events):
        yield "Nothing to receive." if _reason_to_wait(exchange) else "Nothing to send or receive."
        return
    yield f"{'Would receive' if dry_run else 'Received'} {_tally(exchange.received)}."
    yield from _listing(exchange.received)
    if exchange.joined or exchange.merged:
        cause = "The ledgers were begun apart" if exchange.joined else "Both sides had new events"
        yield f"{cause}, so a merge event {'would join' if dry_run else 'joins'} them."
    texts = ", with all their texts" if exchange.sent.events else ""
    yield f"{'Would send' if dry_run else 'Sent'} {_tally(exchange.sent)}{texts}."
    if dry_run:
        yield from _listing(exchange.sent)


def _listing(summary: Movement) -> Iterator[str]:
    yield from (f"  {indented(line, '    ')}" for line in summary.changes)
    if summary.unlisted:
        yield f"  and {plural(summary.unlisted, 'commit')} not listed"
    yield from (f"  {label}: {indented(text, '    ')}" for label, text in dict.fromkeys(summary.texts))


def secret_warnings(exchange: Exchange) -> Iterator[str]:
    for event, name, kind in exchange.secrets:
        yield (
            f"Warning: {name} of the remote's event {event[:12]} holds what looks like a secret ({kind}). "
            f"Change the secret; `t2a purge {event[:12]}{home_flag()}` erases the text."
        )


def roster_notes(exchange: Exchange) -> Iterator[str]:
    if roster := exchange.trusted_roster:
        yield f"Trusted the roster {_introduced(roster)}"
        if not exchange.is_pinned:
            yield "Nothing pins it. Ask its admin whether `t2a trust list` prints the same root there."
    if exchange.vouched:
        yield f"This device's signature vouches for {plural(exchange.vouched, 'unsigned event')}."
    for key in exchange.carried:
        yield (
            "A key that is not enrolled wrote in this home, perhaps from a container. Its events go along "
            "as void. To make them count, ask an admin to save the key as FILE and run "
            f"`t2a trust add NAME FILE --role writer`.\n{key}"
        )
    for key in exchange.not_enrolled:
        yield (
            "Nothing was sent, and nothing is lost: this device is not enrolled. Ask an admin to save this "
            f"key as FILE, run `t2a trust add NAME FILE --role writer` and sync. Then sync again.\n{key}"
        )


def _introduced(roster: Json) -> str:
    return "\n  admin: ".join([roster["root"], *roster["admins"]])


def _tally(summary: Movement) -> str:
    kinds = ", ".join(plural(count, name) for name, count in summary.types.items())
    return f"{plural(summary.events, 'event')} ({kinds})" if kinds else "nothing"


def _warnings(exchange: Exchange, report: Json, address: Address) -> Iterator[str]:
    yield from secret_warnings(exchange)
    yield from roster_notes(exchange)
    for task_id in exchange.waiting_purges:
        yield (
            f"Nothing was sent: {task_id} waits to erase text that the remote has not seen. A person "
            f"decides with `t2a approve {task_id}{home_flag()}` or `t2a deny`. Then sync again."
        )
    if lost := exchange.lost_by_remote:
        yield (
            f"Warning: the remote was rolled back. It lacked {plural(lost, 'event')} that it had at "
            "the last sync, which a sync puts back. Unless someone ran `sync --repair`, find out who "
            "rewrote it."
        )
    if exchange.outdated:
        count = plural(len(exchange.outdated), "incoming proposal")
        yield (
            f"Warning: today's checks would decide {count} differently than the ruleset on record did. "
            "`t2a verify --strict` lists them."
        )
    if exchange.not_recheckable:
        count = plural(exchange.not_recheckable, "incoming decision")
        yield f"{count} could not be made again: a text was purged or withheld, or the tool is not here."
    if exchange.copies_erased:
        copies = plural(exchange.copies_erased, "copy", "copies")
        yield f"Other replicas had made {copies} of purged text. The purge now covers those too."
    if exchange.cleared_set_aside:
        yield "A purge arrived, so what earlier repairs had put in the home's set-aside folder was removed."
    if exchange.rewrites:
        yield f"Passing the purge on replaces the remote's commits. {OLD_OBJECTS}"
        if address.path:
            prune = shell_words("git", "--git-dir", address.path, "gc", "--prune=now")
            yield f"To drop them from this remote, run `{prune}`."
    for watch in exchange.watches:
        yield from watch.notes(report, home_flag())
