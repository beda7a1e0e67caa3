"""Look after the ledger's files: `t2a repair`, `backup`, `restore` and `gc`."""

from functools import partial
from pathlib import Path

import click

from t2a.capsule.workflow.recheck import decision_checker
from t2a.cli.options import Call, command
from t2a.cli.output import finish, plural, say, say_list, warn
from t2a.purge.extending import erase_copies
from t2a.purge.propose import purge_tool
from t2a.store.ledger.gc import Sizes, compact
from t2a.store.recovery import repair as repairing
from t2a.store.recovery.backup import back_up
from t2a.store.recovery.sources import LedgerCopy, open_source, read_backup

_file_argument = click.argument("file", type=click.Path(path_type=Path, readable=False))


@command("t2a repair", "t2a repair git@example.com:team/memory.git", writes=True)
@click.argument("remote", required=False)
def repair(call: Call, remote: str | None) -> None:
    """Rebuild a damaged home from its intact objects, and from a remote or a backup file.

    What it replaces stays in the home's set-aside folder. Exits 1 if any event is still missing.
    """
    if remote is not None:
        call.refuse_personal("repair")
    _run(call, None if remote is None else open_source(call.home(), remote), takes_all=False)


@command("t2a backup ledger.bundle")
@_file_argument
def backup(call: Call, file: Path) -> None:
    """Write the whole ledger to one file. Other programs can keep writing."""
    made = back_up(call.workflow().ledger, file)
    say(f"Wrote {plural(made.events, 'event')} to {file}. `t2a restore` reads it back.")
    say("A later purge cannot reach this file: after one, make a new backup and delete the old.")
    finish({"file": str(file.absolute()), **made._asdict()})


@command("t2a restore ledger.bundle", "t2a restore ledger.bundle --home new-home", writes=True)
@_file_argument
def restore(call: Call, file: Path) -> None:
    """Add a backup's events to a home, which may be new or damaged.

    The home keeps its later events. Text that either side purged is erased. Exits 1 if any event is missing.
    """
    call.refuse_personal("restore into")
    _run(call, read_backup(file), takes_all=True)


def _run(call: Call, source: LedgerCopy | None, *, takes_all: bool) -> None:
    workflow = call.workflow()
    checker, erase = decision_checker(workflow), partial(erase_copies, purge_tool(workflow))
    done = repairing.repair(workflow.ledger, checker, workflow.actor, source, erase, takes_all=takes_all)
    _say(done, "Restored" if takes_all else "Repaired")
    report = {
        "ok": not done.missing,
        "changed": done.is_changed,
        "events": done.events,
        "missing": [{"id": name, "message": fault} for name, fault in done.missing.items()],
        "stranded": [{"event": e.id, "type": e.type, "task_id": e.task_id} for e in done.stranded],
        "set_aside": str(done.set_aside) if done.set_aside and done.set_aside.exists() else None,
    }
    finish(report, 1 if done.missing else 0)


def _say(done: repairing.Outcome, verb: str) -> None:
    lead = verb if done.is_changed else "Nothing was changed"
    say(f"{lead}: the ledger holds {plural(done.events, 'event')}, and passes `t2a verify`.")
    say_list("Missing or unsound", [f"{name[:12]}  {fault}" for name, fault in done.missing.items()])
    stranded = [f"{e.id[:12]}  {e.type} {e.task_id or ''}" for e in done.stranded]
    say_list("Left out, because they follow those", stranded)
    if done.set_aside and not done.set_aside.exists():
        say("Nothing stays set aside: a purge was carried out, which removes that folder.")
    elif done.set_aside:
        say(f"The ledger as it was is in {done.set_aside}, until you or a purge remove it.")
    if done.missing:
        say("`t2a repair REMOTE`, with a remote or a backup that has what is missing, brings it back.")


@command("t2a gc")
def gc(call: Call) -> None:
    """Compact the ledger and the cache, and remove the folders of committed tasks. No event changes."""
    result = compact(call.workflow().ledger)
    for name, before, after in zip(Sizes._fields, result.before, result.after, strict=True):
        say(f"{name.capitalize() + ':':<8}{_in_units(before):>10} -> {_in_units(after)}")
    each = f", {result.after.ledger // result.events:,} bytes each" if result.events else ""
    folders = plural(result.folders_removed, "folder")
    say(f"{plural(result.events, 'event')}{each}. Removed {folders} of committed tasks.")
    if not (result.used_git or call.as_json):
        warn("With the `git` program on PATH, the ledger compacts further.")
    finish({**result._asdict(), "before": result.before._asdict(), "after": result.after._asdict()})


def _in_units(size: int) -> str:
    return f"{size / 2**20:,.1f} MiB" if size >= 2**20 else f"{size / 2**10:,.1f} KiB"
