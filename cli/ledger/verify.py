"""`t2a replay`, `t2a verify` and `t2a checkpoint`."""

import os
from typing import NoReturn

import click

from t2a.capsule.workflow.acknowledge import AcknowledgeTool
from t2a.cli import output
from t2a.cli.options import Call, at_option, command, read_bytes
from t2a.cli.output import finish, plural, say, warn
from t2a.memory.model.record import record_of
from t2a.memory.reading.recall import listed
from t2a.memory.tables import queries
from t2a.store import forks
from t2a.store.audit.checkpoint import Checkpoint, checkpoint_from, checkpoint_of
from t2a.store.audit.report import AuditReport
from t2a.store.cache.tables import state_digest
from t2a.store.cache.view import View
from t2a.store.errors import REPAIR_REMEDY, InputError
from t2a.store.format.event import Json
from t2a.store.remote import last_sync

_LARGEST_FILE = 1 << 20


@command("t2a replay", "t2a replay --at 2026-03-03 --json")
@at_option
@click.option("--accept-rollback", is_flag=True, help="Accept a ledger that has lost its latest events.")
def replay(call: Call, at: str | None, accept_rollback: bool) -> None:
    """Rebuild the cache from the ledger alone. Exits 1 if a commit is invalid."""
    workflow = call.workflow()
    with forks.allowed(), output.progress("Replaying events"):
        is_saved = workflow.ledger.rebuild(accept_rollback=accept_rollback)
    if not is_saved:
        warn(f"Replayed in memory only: {workflow.home.cache} cannot be written, and stays as it was.")

    def outcome(view: View) -> Json:
        head, states = view.head(), listed(view) if call.as_json or at else []
        return {
            "head": head.id if head else None,
            "events": view.count(),
            "state_digest": state_digest(view, workflow.ledger.projections),
            "as_of": view.label or None,
            "counts": queries.counts(view),
            "refused": [{"event": event, "message": reason} for event, reason in view.refused().items()],
            "memories": [record_of(state, view.time).to_json() for state in states],
        }

    state = workflow.read(outcome, at)
    _say_state(state)
    for refused in state["refused"]:
        warn(f"Refused commit {refused['event'][:12]}: {refused['message']}. {REPAIR_REMEDY}")
    finish(state, 1 if state["refused"] else 0)


def _say_state(state: Json) -> None:
    say(f"Replayed {plural(state['events'], 'event')}.")
    if state["as_of"]:
        say(f"As of:     {state['as_of']}")
    say(f"Head:      {state['head'] or 'none'}")
    say(f"State:     {state['state_digest']}")
    tally = [f"{count:,} {name}" for name, count in state["counts"].items() if count and name != "pinned"]
    say(f"Memories:  {', '.join(tally) or 'none'}")
    for memory in state["memories"]:
        for statement in (memory["statement"], *memory["conflicts"]):
            say(f"- {output.indented(statement)}  [{memory['id']}, {memory['confidence']:.2f}]")


@command("t2a verify", "t2a verify --checkpoint checkpoint.json --strict --json")
@click.option(
    "--checkpoint", metavar="FILE", help="Also require that history continues this `t2a checkpoint`."
)
@click.option(
    "--strict",
    is_flag=True,
    help="Also fail if today's checks would decide differently, or there is no ledger.",
)
@click.option(
    "--acknowledge",
    is_flag=True,
    help="Ask a person to accept the listed differences, up to the checkpoint or the head.",
)
@click.option("--new", is_flag=True, help="Audit only the events since the last clean audit.")
def verify(call: Call, checkpoint: str | None, strict: bool, acknowledge: bool, new: bool) -> None:
    """Audit the history, every decision in it, and the cache. Exits 1 on any problem."""
    from t2a.capsule.workflow.recheck import audit, audit_new

    if not (home := call.home()).has_ledger:
        # A mistyped --home must not leave an audit green unnoticed.
        absent = f"There is no ledger in {home.path}, so nothing was verified. Check --home and T2A_HOME."
        if strict:
            raise InputError(absent)
        warn(absent)
    proof = None if checkpoint is None else read_checkpoint(checkpoint)
    with forks.allowed(), output.progress("Verifying events"):
        wanted = [proof.head] if proof and proof.head else []
        report = audit_new(call.workflow(), wanted) if new else audit(call.workflow())
    if proof:
        proof.check(report)
    if acknowledge and report.is_ok():
        _acknowledge(call, report, proof.head if proof else report.head)
    is_ok = report.is_ok(strict=strict)
    _say_audit(report, is_ok)
    if not (proof and proof.head):
        say("Truncation was not checked: that takes a checkpoint kept elsewhere (--checkpoint).")
    elif is_ok:
        say(f"History continues the checkpoint of {proof.at} (event {proof.head[:12]}).")
    finish({**report.to_json(strict=strict), "truncation_checked": bool(wanted)}, 0 if is_ok else 1)


def _say_audit(report: AuditReport, is_ok: bool) -> None:
    for label, problems in (("problem", report.problems), ("other rules", report.outdated)):
        lines = [f"event {p.event}: {p.message}" if p.event else p.message for p in problems]
        output.say_first([f"{label}: {line}" for line in lines], indent="")
    if report.outdated and not report.problems:
        say(f"A person can accept these with `t2a verify --acknowledge{output.home_flag()}`.")
    verdict = output.styled("OK:" if is_ok else "FAILED:", fg="green" if is_ok else "red", bold=True)
    output.say_styled(verdict, _counts(report))
    if tally := report.signatures:
        say(
            f"Roster {tally['roster'][:12]}: {tally['signed']:,} events signed, {tally['vouched']:,} "
            f"vouched for, {tally['unsigned']:,} unsigned, {tally['void']:,} void."
        )
        output.say_first(
            [f"void: {c['task_id']}, by {c['signer'] or 'no key'}" for c in tally["void_changes"]]
        )
    unsigned = tally["unsigned"] if tally else 0
    if report.problems and unsigned:
        say("If a container wrote here, `t2a sync` on an enrolled device voids those events.")
    if len(report.problems) > unsigned:
        say(REPAIR_REMEDY)


def _counts(report: AuditReport) -> str:
    new = "" if report.new_events is None else f", of which {report.new_events:,} since the last audit"
    counts = [plural(report.events, "event") + new, plural(report.rechecked, "decision") + " made again"]
    others = {"acknowledged": len(report.acknowledged), "not re-checkable": report.not_recheckable}
    return "; ".join([*counts, *(f"{count:,} {what}" for what, count in others.items() if count)]) + "."


def _acknowledge(call: Call, report: AuditReport, head: str | None) -> NoReturn:
    workflow = call.workflow()
    listed = head and workflow.read(lambda v: [p for p in report.outdated if v.sees(p.event or "")], head)
    if not listed:
        raise InputError("There is no difference to acknowledge. `t2a verify --strict` would list any.")
    lines = [f"acknowledge differences up to {head}", *(f"event {p.event}: {p.message}" for p in listed)]
    proposal = {"head": head, "events": [problem.event for problem in listed]}
    tool = workflow.tools[AcknowledgeTool.name]
    output.finish_with(workflow.direct(tool, "\n".join(lines), lambda view, task: proposal))


@command("t2a checkpoint > checkpoint.json", "t2a verify --checkpoint checkpoint.json")
def checkpoint(call: Call) -> None:
    """Print JSON with which `verify` can detect a rewrite. Keep it where writers cannot change it."""
    proof = call.workflow().read(checkpoint_of)
    output.say_json(proof.to_json())
    if proof.head is None:
        warn("This home has no events yet, so its checkpoint proves nothing.")


def point_named(call: Call, name: str) -> str:
    """Turn a checkpoint file or `last-sync` into a point that `--at` takes. Other names pass unchanged."""
    if name == "last-sync":
        if (head := last_sync.read(call.home()).before) is None:
            raise InputError("No sync has brought this home anything yet. Give a time or a checkpoint file.")
    elif name == "-" or os.path.isfile(name):
        head = read_checkpoint(name).head or ""
        if head and not call.workflow().read(lambda view: view.event(head)):
            raise InputError(
                f"The head of the checkpoint {name} is not in this ledger. Run `t2a sync`; if it is still "
                "missing, `t2a verify --checkpoint FILE` says why."
            )
    else:
        return name
    return head or "1970-01-01T00:00:00Z"


def read_checkpoint(name: str) -> Checkpoint:
    """Read a checkpoint from a file, or from stdin for `-`."""
    from t2a.capsule.protocol.json_text import BadJson, parse_json

    data = read_bytes(name, _LARGEST_FILE)
    try:
        if len(data) > _LARGEST_FILE:
            raise ValueError("it is far too large")
        return checkpoint_from(parse_json(data))
    except ValueError as error:
        cause = error.cause if isinstance(error, BadJson) else str(error).rstrip(".")
        raise InputError(
            f"{name} is not a checkpoint: {cause}. "
            "Give a file that holds the output of `t2a checkpoint` or `t2a sync --json`."
        ) from None
